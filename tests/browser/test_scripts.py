"""The checks of the scripts can fail, and the server sends the types that they rely on."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.browser.driver import Server, free_port

ROOT = Path(__file__).parents[2]
SCRIPTS = Path("assets/couplinglab_assets/scripts")
# Keeps all the news that a tab gets, as TypeScript: an array of numbers by its type alone.
RECORD = """() => {
  const show = couplingLab.show.bind(couplingLab);
  const typed = (_, value) => ArrayBuffer.isView(value) ? `@${value.constructor.name}@` : value;
  window.heard = [];
  couplingLab.show = (name, data) => {
    heard.push([name.split(" ")[0], JSON.stringify(data, typed)]);
    show(name, data);
  };
  for (const [name, data] of Object.entries(couplingLab.channels)) {
    heard.push([name, JSON.stringify(data, typed)]);
  }
}"""


@pytest.fixture
def copy(tmp_path):
    """The scripts and the settings of their checks."""
    assert (ROOT / "node_modules").exists(), "Install the checks with: make test-scripts"
    shutil.copytree(ROOT / SCRIPTS, tmp_path / SCRIPTS)
    for name in ("package.json", "tsconfig.json", "biome.jsonc"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "node_modules").symlink_to(ROOT / "node_modules")
    return tmp_path


def run(folder, *words):
    return subprocess.run(
        words, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("couplinglab/film.js", "couplinglab/flim.js", "Cannot find module"),
        ("couplinglab/film.js", "./film.js", "noRestrictedImports"),
        ("{ Brush }", "{ Bush as Brush }", "no exported member"),
        ("film.lost_at", "film.lostAt", "'lostAt' does not exist"),
        ("server.drag(", "server.darg(", "'darg' does not exist"),
        ("film.axes === 1", "film.axes == 1", "noDoubleEquals"),
    ],
)
def test_a_slip_is_caught(copy, right, wrong, complaint):
    script = copy / SCRIPTS / "stage.js"
    script.write_text(script.read_text(encoding="utf-8").replace(right, wrong), encoding="utf-8")
    checked = run(copy, "npm", "run", "check")
    assert checked.returncode != 0
    assert complaint in checked.stdout


def test_the_server_sends_exactly_what_the_scripts_declare(copy, new_tab):
    port = free_port()
    with Server("--public-url", f"http://127.0.0.1:{port}/", port=port) as server:
        tab = new_tab(reduced_motion="reduce").open(server.presenter_address)
        tab.page.evaluate(RECORD)
        for command in [
            "server.send('open_link', {link: '?sampler=bps&pairs=64&view=drift-condition'})",
            "stage.step()",
            "server.send('open_link', {link: '?potential=quartic&step_size=0.5&pairs=64'})",
            "server.send('pin')",
            "server.send('export', {format: 'csv', chart: 'run'})",
            "server.send('enter', {key: 'metric.lyapunov_function', text: 'x^'})",
            "server.send('gallery')",
            "server.send('turn', {by: 'back'})",
        ]:
            tab.read(command)
            tab.settle()
        for channel in ("moment", "download", "clock"):
            tab.until(f"channels.{channel}")
        heard, setup = tab.page.evaluate("heard"), tab.read("setup")
        tab.page.close()
    assert {"state", "film", "proof", "decay", "view", "lesson", "role"} <= dict(heard).keys()

    sent = [f'({data}) satisfies Payload.Channels["{name}"];' for name, data in heard]
    source = "\n".join([*sent, f"({json.dumps(setup)}) satisfies Payload.Setup;"])
    (copy / SCRIPTS / "sent.ts").write_text(re.sub(r'"@(\w+)@"', r"new \1()", source), "utf-8")
    checked = run(copy, "node_modules/.bin/tsc", "--noImplicitAny", "false")
    assert checked.returncode == 0, checked.stdout
