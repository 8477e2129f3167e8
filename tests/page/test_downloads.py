"""A download holds what is on screen."""

import base64
import io
import re
import subprocess

import numpy as np
import pandas as pd
import pytest
from imageio_ffmpeg import get_ffmpeg_exe

from couplinglab import Scenario, decay, simulate


def fetch(me, format, chart):
    me.channels.pop("download", None)
    me.send("export", format=format, chart=chart).until(lambda: "download" in me.channels)
    return base64.b64decode(me.channels["download"]["data"])


def table(content):
    return pd.read_csv(io.BytesIO(content), comment="#")


def test_each_plot_has_a_csv_of_its_own_beside_the_tabs(guest):
    me = guest(link="?pairs=64&view=one-step").settle()
    frame = me.visit.lab.store.frame
    assert list(table(fetch(me, "csv", "table"))) == list(frame.table)
    for index, chart in enumerate(frame.charts):
        rows = table(fetch(me, "csv", index))
        assert me.channels["download"]["name"] == f"one-step-{index + 1}.csv"
        assert set(rows["chart"]) == {chart.title} and rows["layer"].max() == len(chart.layers)


@pytest.mark.parametrize("chart", [0, "table"])
def test_a_tab_that_is_being_worked_out_gives_no_other_file(guest, chart):
    me = guest(link="?pairs=64").settle().send("open_view", view="one-step")
    assert me.visit.lab.store.frame is None
    me.send("export", format="csv", chart=chart).settle()
    assert "download" not in me.channels
    assert "still being worked out" in me.channels["complaint"]["text"]


def test_pins_are_in_every_download_of_the_run(guest):
    me = guest(link="?pairs=64&duration=1&barrier=1").settle()
    earlier = decay(simulate(me.scenario))
    me.send("pin").change(duration=0.5, barrier=3).settle()
    (label,) = (pin["label"] for pin in me.channels["decay"]["pins"])

    curves = table(fetch(me, "csv", "run"))
    assert curves["time"].max() == 0.5
    assert curves["pin1_time"].dropna().tolist() == pytest.approx(earlier.time)
    assert curves["pin1_mean_rho"].dropna().tolist() == pytest.approx(earlier.mean_rho)
    layers = table(fetch(me, "csv", "decay")).query("series == @label and kind == 'line'")
    assert layers["y"].tolist() == pytest.approx(earlier.mean_rho)
    arrays = np.load(io.BytesIO(fetch(me, "npz", "run")))
    assert np.array_equal(arrays["pin1_mean_rho_high"], earlier.band[1])
    assert Scenario.from_toml(str(arrays["pin1_scenario"])) == earlier.certificate.scenario
    assert Scenario.from_toml(str(arrays["scenario"])) == me.scenario
    assert f'"{label}"'.encode() in fetch(me, "html", "run")
    assert f">{label}<".encode() in fetch(me, "svg", "decay")


def test_a_video_carries_a_scenario_too_long_for_a_command_line(guest, tmp_path, monkeypatch):
    start = np.random.default_rng(0).normal(size=1000).tolist()
    scenario = Scenario(dimension=1000, x0=start, y0=start[::-1], pairs=1, duration=0.05)
    me = guest(link=scenario.replace(formula=r"\frac{x^2}{2}\;", x0=start, y0=start).to_link())
    lengths, popen = [], subprocess.Popen

    def measured(command, **options):
        lengths.append(len(" ".join(command)))
        return popen(command, **options)

    monkeypatch.setattr(subprocess, "Popen", measured)
    (tmp_path / "a.mp4").write_bytes(fetch(me.settle(), "mp4", "run"))
    assert max(lengths) < 2000
    words = [get_ffmpeg_exe(), "-i", str(tmp_path / "a.mp4"), "-f", "ffmetadata", "-"]
    written = subprocess.run(words, capture_output=True, check=True).stdout.decode()
    comment = re.search(r"comment=((?:\\.|[^\n])*)", written, re.DOTALL)[1]
    assert Scenario.from_toml(re.sub(r"(?s)\\(.)", r"\1", comment)) == me.scenario
