import ast
import subprocess
import sys
from pathlib import Path

import couplinglab
import couplinglab_app
from couplinglab.samplers.base import SAMPLERS

ABOVE = ("couplinglab_app", "couplinglab_assets", "panel", "bokeh", "holoviews", "matplotlib")


def test_only_samplers_know_a_sampler_by_its_name():
    folders = [Path(package.__file__).parent for package in (couplinglab, couplinglab_app)]
    paths = [p for folder in folders for p in folder.rglob("*.py") if "samplers" not in p.parts]
    assert len(paths) > 100
    classes = {kind.__name__ for sampler in SAMPLERS.values() for kind in sampler.__mro__}
    for path in paths:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            is_call = isinstance(node, ast.Call) and ast.unparse(node.func) == "isinstance"
            if is_call or isinstance(node, ast.Compare):
                parts = list(ast.walk(node))
                named = {part.value for part in parts if isinstance(part, ast.Constant)}
                typed = {part.id for part in parts if isinstance(part, ast.Name)}
                assert not named & set(SAMPLERS) and not typed & classes - {"object"}, (
                    path,
                    node.lineno,
                )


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
