"""How long each command takes to end after Ctrl-C or SIGTERM, as it starts, compiles or works."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

from benchmarks.rows import Row

LONG = "--set pairs=1 --set duration=4e6"
COMMANDS = {
    "run": f"run {LONG}",
    "run --mixing": f"run {LONG} --set lag=1e5 --mixing",
    "tune": "tune --over step_size --set dimension=1000 --effort 100",
    "export": f"export {LONG} -o out.gif",
    "serve": "serve --no-browser --port 0",
    # These two find their cache empty.
    "certify": "certify --set sampler=mala --set dimension=1",
    "compile": "compile",
}


def _seconds_to_end(name: str, number: int, after: float) -> float | None:
    """None if it had finished already."""
    with tempfile.TemporaryDirectory() as folder:
        cold = {"COUPLINGLAB_CACHE": folder} if name in ("certify", "compile") else {}
        with subprocess.Popen(
            [sys.executable, "-m", "couplinglab_app", *COMMANDS[name].split()],
            cwd=folder,
            env=os.environ | cold,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            time.sleep(after)
            if process.poll() is not None:
                assert process.returncode == 0, name
                return None
            start = time.perf_counter()
            process.send_signal(number)
            process.wait()
            return time.perf_counter() - start


def rows() -> Iterator[Row]:
    for number, delays in ((signal.SIGINT, (0.4, 3.0)), (signal.SIGTERM, (1.2, 2.0))):
        found = {(name, t): _seconds_to_end(name, number, t) for name in COMMANDS for t in delays}
        times = {case: seconds for case, seconds in found.items() if seconds is not None}
        worst = max(times, key=times.__getitem__)
        detail = f"the slowest of {len(times)}, which was `{worst[0]}`"
        yield Row(f"Ending on {number.name}", times[worst], "s", at_most=1, detail=detail)
