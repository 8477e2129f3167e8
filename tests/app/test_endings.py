"""Commands that are stopped, or whose output cannot be written."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

COMMAND = [sys.executable, "-m", "couplinglab_app"]
SMALL_RUN = [*COMMAND, "run", "--set", "pairs=50", "--set", "duration=1"]
# Neither hands Python's signal handlers a place from which an exception would get out.
DEAF = {
    "finaliser": "weakref.finalize(Thing(), lambda: (ready(), time.sleep(600))); time.sleep(600)",
    "compiled": "spin(0); ready(); spin(2**62)",
}
SCRIPT = """
import sys, time, weakref
import numba
from couplinglab.files import replacing
from couplinglab_app import cli
from couplinglab_app.commands import certify

class Thing: ...

def ready():
    print("ready", flush=True)

@numba.njit(nogil=True)
def spin(count):
    x = 0.5
    for _ in range(count):
        x = 3.9 * x * (1 - x)
    return x

def main(_):
    with replacing("result.txt") as draft:
        draft.write_text("half")
        {}

certify.main = main
sys.exit(cli.main(["certify"]))
"""


@pytest.mark.parametrize(
    ("where", "number", "status"),
    [("finaliser", signal.SIGTERM, 143), ("compiled", signal.SIGINT, 130)],
)
def test_a_signal_ends_a_command_anywhere_and_leaves_no_draft(where, number, status, tmp_path):
    (tmp_path / "result.txt").write_text("earlier")
    with subprocess.Popen(
        [sys.executable, "-c", SCRIPT.format(DEAF[where])],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert process.stdout.readline() == b"ready\n"
            process.send_signal(number)
            assert b"Traceback" not in process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode == status
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_output_in_a_narrow_encoding_is_spelt_out(encoding):
    narrow = os.environ | {"PYTHONIOENCODING": encoding}
    printed = subprocess.check_output(SMALL_RUN, env=narrow).decode(encoding)
    assert "E rho" in printed
    assert "proven rate" in printed
    assert "\\u" not in printed
    assert b"--values" in subprocess.check_output([*COMMAND, "tune", "--help"], env=narrow)


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    ended = subprocess.run([*SMALL_RUN, "--json"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (141, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("words", [SMALL_RUN, [*COMMAND, "--version"]], ids=["run", "version"])
def test_a_full_disk_is_named(words):
    with Path("/dev/full").open("w") as full:
        ended = subprocess.run(words, stdout=full, stderr=subprocess.PIPE, text=True)
    assert ended.returncode == 1
    assert ended.stderr == "couplinglab: Cannot finish: No space left on device.\n"


def test_the_dashboard_can_be_made_without_an_event_loop():
    script = "import asyncio; asyncio.set_event_loop(None); import couplinglab_app as app;"
    made = subprocess.check_output(
        [sys.executable, "-c", f"{script} print(app.dashboard().height)"]
    )
    assert made.split()[-1] == b"720"
