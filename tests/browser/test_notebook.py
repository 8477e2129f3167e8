"""A real Jupyter notebook on loopback."""

import json
import os
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress

from tests.browser.driver import free_port

CELLS = [
    "from couplinglab import *; simulate(Scenario(pairs=200))",
    "from couplinglab_app import dashboard; dashboard(Scenario(pairs=300))",
]


def test_results_draw_themselves_and_the_page_runs_inline(new_tab, tmp_path):
    blank = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    kernel = {"name": "python3", "display_name": "Python"}
    cells = [blank | {"source": source} for source in CELLS]
    notebook = {
        "nbformat": 4,
        "nbformat_minor": 4,
        "metadata": {"kernelspec": kernel},
        "cells": cells,
    }
    (tmp_path / "a.ipynb").write_text(json.dumps(notebook))
    port = free_port()
    options = [
        f"--port={port}",
        "--ip=127.0.0.1",
        "--no-browser",
        "--allow-root",
        "--IdentityProvider.token=t",
    ]
    private = {
        f"JUPYTER_{kind}_DIR": str(tmp_path / kind) for kind in ("CONFIG", "DATA", "RUNTIME")
    }
    command = [sys.executable, "-m", "notebook", "--expose-app-in-browser", *options]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | private) as jupyter:
        tab = new_tab(viewport={"width": 1400, "height": 1500})
        try:
            for _ in range(600):
                with suppress(OSError):
                    urllib.request.urlopen(f"http://127.0.0.1:{port}/api")
                    break
                time.sleep(0.1)
            tab.page.goto(f"http://127.0.0.1:{port}/notebooks/a.ipynb?token=t")
            session = "window.jupyterapp?.shell.currentWidget?.sessionContext"
            tab.page.wait_for_function(f"{session}?.session?.kernel?.status === 'idle'")
            tab.page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
            tab.page.locator(".bk-Figure").first.wait_for()
            tab.page.wait_for_function("window.couplingLab?.channels.decay?.progress === 1")
            assert tab.is_moving()
            tab.page.get_by_role("button", name="Linear").click()
            tab.page.wait_for_function("couplingLab.channels.proof.status === 'none'")
            tab.page.locator(".formula svg").first.wait_for()
        finally:
            tab.page.close()
            jupyter.terminate()
            # Jupyter's own scripts are not ours to judge.
            tab.errors[:] = [error for error in tab.errors if "/static/notebook/" not in error]
