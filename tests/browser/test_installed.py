"""The package as users get it, outside the checkout. Only its dependencies are borrowed."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from tests.browser.driver import Server

ROOT = Path(__file__).parents[2]


def run(*words, **options):
    return subprocess.run(list(map(str, words)), check=True, capture_output=True, **options)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A git repository of the present files."""
    folder = tmp_path_factory.mktemp("source")
    for name in ("sim", "app", "assets"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    who = ("-c", "user.name=test", "-c", "user.email=test@localhost")
    for words in (("init",), ("add", "."), (*who, "commit", "-m", "Test")):
        run("git", *words, cwd=folder)
    return folder


def wheel_of(source):
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", source)
    (wheel,) = (source / "dist").iterdir()
    tops = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert all(top.startswith("couplinglab") for top in tops)
    return wheel


@pytest.mark.parametrize(
    "route", [wheel_of, lambda source: f"git+{source.as_uri()}"], ids=["wheel", "git"]
)
def test_an_installed_copy_opens_playing(source, route, tmp_path, new_tab, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    venv.create(tmp_path / "env")
    (packages,) = (tmp_path / "env").glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = tmp_path / "env/bin/python"
    run(
        python,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--ignore-installed",
        route(source),
    )
    found = run(python, "-c", "import couplinglab_assets as a; print(a.__file__)", cwd=tmp_path)
    assert found.stdout.decode().startswith(str(packages))
    with Server(command=[tmp_path / "env/bin/couplinglab"], cwd=tmp_path) as server:
        tab = new_tab().open(server.address)
        assert tab.is_moving()
        tab.page.close()
        check = re.search(r"HEALTHCHECK CMD (.*)", (ROOT / "Dockerfile").read_text())[1]
        run(python, *json.loads(check.replace("http://127.0.0.1:5006/", server.address))[1:])
