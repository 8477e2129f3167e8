"""Whole commands, from the shell's point of view."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial

from benchmarks.rows import Row, best_seconds
from tests.browser.driver import Server, Tab, chromium


def command(*words: str) -> None:
    subprocess.run(
        [sys.executable, "-m", "couplinglab_app", *words], check=True, capture_output=True
    )


def _to_moving_picture(browser: object, **environment: str) -> float:
    tab, start = Tab(browser), time.perf_counter()
    with Server(env=os.environ | environment) as server:
        tab.page.goto(server.address)
        tab.page.wait_for_function("window.couplingLab?.stage.player.time > 0")
        elapsed = time.perf_counter() - start
        tab.context.close()
    return elapsed


def rows() -> Iterator[Row]:
    command("compile")
    for words, most in (("--help", 0.3), ("run --set pairs=1000", 1.5), ("certify", 1.5)):
        took = best_seconds(partial(command, *words.split()))
        yield Row(f"`couplinglab {words}`", took, "s", at_most=most)
    with chromium() as browser, tempfile.TemporaryDirectory() as empty:
        yield Row("Command to moving picture", _to_moving_picture(browser), "s", at_most=5)
        first = _to_moving_picture(browser, COUPLINGLAB_CACHE=empty)
        yield Row("The same, the first time", first, "s", at_most=20)
