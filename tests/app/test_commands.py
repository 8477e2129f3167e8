import json
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request

import psutil
import pytest

from couplinglab import Scenario, simulate
from couplinglab_app.cli import main
from tests.browser.driver import Server

COMMAND = [sys.executable, "-m", "couplinglab_app"]


def refuse(word):
    raise AssertionError(f"{word} is not JSON")


@pytest.fixture
def ask(capsys):
    def ask(command, *settings):
        assert main([command, "--json", *(f"--set={setting}" for setting in settings)]) == 0
        return json.loads(capsys.readouterr().out, parse_constant=refuse)

    return ask


def test_run_as_json(ask):
    result = ask("run", "pairs=500", "duration=3", "dimension=3", "x0=1,2")
    lists = [result[key] for key in ("time", "unmet", "mean_distance", "mean_rho", "bound")]
    assert {len(values) for values in lists} == {201}
    assert (result["time"][0], result["time"][-1], result["diverged"]) == (0, 3, 0)
    assert result["mean_distance"][0] == pytest.approx(2.4)
    assert {key: len(values) for key, values in result["final"].items()} == dict.fromkeys(
        ("x_mean", "x_var", "y_mean", "y_var"), 3
    )


def test_a_blow_up_is_still_strict_json(ask):
    result = ask("run", "pairs=200", "step_size=1")
    assert result["diverged"] == simulate(Scenario(pairs=200, step_size=1)).diverged > 100
    assert (result["bound"], result["mean_rho"][-1]) == (None, None)


def test_mala_reports_its_acceptance(ask):
    assert 0.8 < ask("run", "sampler=MALA", "pairs=200", "step_size=0.1")["acceptance"] < 0.95


def test_certify_as_json(ask):
    result = ask(
        "certify", "sampler=langevin", "dimension=1", "potential.barrier=1", "metric.f=eberle"
    )
    assert result["status"] == "certified"
    assert [result[key] for key in ("rate", "R0", "R1")] == pytest.approx([0.13827, 2, 3], rel=1e-3)


def test_summaries_are_readable(tmp_path, capsys):
    Scenario(pairs=300, potential="quartic").save(tmp_path / "a.toml")
    assert main(["run", str(tmp_path / "a.toml"), "--set", "step_size=0.3"]) == 0
    assert main(["certify", Scenario().to_link("http://localhost/")]) == 0
    printed = capsys.readouterr().out
    for words in ("of 300 pairs blew up", "Try step_size", "censored", "0.1508 (certified)"):
        assert words in printed


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run --set step_size=-1", "step_size = '-1' is not allowed"),
        ("run --set step_size", "KEY=VALUE"),
        ("run --threads 0", "threads = 0"),
        ("certify missing.toml", "Cannot read missing.toml"),
        ("export -o a.docx", "Allowed: html, png"),
        ("export -o nowhere/a.csv", "no folder"),
        ("export -o a.png --view thin-box", "does not apply"),
        ("serve --port 70000", "--port = 70000"),
        ("serve --lesson missing.toml", "Cannot read"),
    ],
)
def test_bad_input_exits_with_2(words, message, capsys):
    assert main(words.split()) == 2
    printed = capsys.readouterr()
    assert message in printed.err
    assert not printed.out


def test_a_port_in_use():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        ended = subprocess.run(
            [*COMMAND, "--port", port, "--no-browser"], capture_output=True, text=True, timeout=120
        )
    assert ended.returncode == 2
    assert f"--port {port} is in use" in ended.stderr


def as_from_a_terminal():
    """A background job's children would inherit its deafness to Ctrl-C."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_ctrl_c_ends_a_run_tidily():
    words = [*COMMAND, "run", "--set", "pairs=1e7", "--set", "duration=1000"]
    process = subprocess.Popen(
        words, stderr=subprocess.PIPE, text=True, preexec_fn=as_from_a_terminal
    )
    try:
        while process.poll() is None and psutil.Process(process.pid).cpu_times().user < 3:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1].strip() == "couplinglab: interrupted."
        assert process.returncode == 130
    finally:
        process.kill()


def test_ctrl_c_ends_the_server_tidily():
    with Server(preexec_fn=as_from_a_terminal) as server:
        assert urllib.request.urlopen(server.address + "health").read() == b"ok"
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(60) in (0, 130)
        assert "Traceback" not in server.log


def test_it_runs_where_no_cache_can_be_kept(tmp_path):
    # Nobody, not even root, can make a folder inside a file.
    (tmp_path / "home").touch()
    places = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "COUPLINGLAB_CACHE"), str(tmp_path / "home"))
    printed = subprocess.check_output([*COMMAND, "certify"], env=os.environ | places, text=True)
    assert "0.1508 (certified)" in printed
