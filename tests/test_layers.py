import ast
import subprocess
import sys
from pathlib import Path

import couplinglab

ABOVE = ("couplinglab_app", "couplinglab_assets", "panel", "bokeh", "holoviews", "matplotlib")


def test_the_library_imports_nothing_from_the_app():
    paths = list(Path(couplinglab.__file__).parent.rglob("*.py"))
    assert len(paths) > 20
    for path in paths:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            names += [node.module] if isinstance(node, ast.ImportFrom) else []
            assert not [name for name in names if name.split(".")[0] in ABOVE], path


def loaded_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_using_the_library_loads_no_ui_package():
    loaded = loaded_by("from couplinglab import *; decay(simulate(Scenario(pairs=9)))")
    assert "numba" in loaded
    assert not loaded & set(ABOVE)


def test_help_loads_nothing_heavy():
    loaded = loaded_by("from couplinglab_app.cli import build_parser; build_parser()")
    assert "couplinglab_app.commands.run" in loaded
    assert not loaded & {"numpy", "numba", "panel", "couplinglab"}
