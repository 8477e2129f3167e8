import errno
import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from couplinglab import Scenario, decay, simulate
from couplinglab_app import plot
from couplinglab_app.cli import main
from couplinglab_app.exports import formats
from couplinglab_app.views.base import VIEWS

SCENARIO = Scenario(pairs=300, duration=0.6, seed=5)


@pytest.fixture
def export(tmp_path):
    def export(name, *more, status=0):
        assert main(["export", SCENARIO.to_link(), "-o", str(tmp_path / name), *more]) == status
        return tmp_path / name

    return export


def test_csv_holds_the_curves_and_the_scenario(export):
    path = export("a.CSV")
    table = pd.read_csv(path, comment="#")
    assert table["mean_rho"].tolist() == pytest.approx(
        decay(simulate(SCENARIO)).mean_rho, rel=1e-12
    )
    comments = [line[2:] for line in path.read_text().splitlines() if line.startswith("#")]
    assert Scenario.from_toml("\n".join(comments)) == SCENARIO


def test_npz_opens_without_pickle(export):
    arrays = dict(np.load(export("a.npz")))
    assert Scenario.from_toml(str(arrays["scenario"])) == SCENARIO
    assert arrays["meeting_times"].shape == (300,)


def test_png_and_gif_carry_their_scenario(export):
    with Image.open(export("a.png")) as picture, Image.open(export("a.gif")) as animation:
        assert picture.width > 1200
        assert Scenario.from_toml(picture.text["Description"]) == SCENARIO
        assert Scenario.from_toml(animation.info["comment"].decode()) == SCENARIO
        assert animation.n_frames > 50


@pytest.mark.parametrize(
    ("name", "mark", "more"),
    [("a.svg", b"<svg", []), ("a.pdf", b"%PDF", []), ("a.mp4", b"ftyp", ["--set", "dimension=1"])],
)
def test_other_formats(export, name, mark, more):
    content = export(name, *more).read_bytes()
    assert mark in content[:400]
    assert b"seed = 5" in content


def test_a_view_exports_its_plots_and_numbers(export):
    assert b"<svg" in export("a.svg", "--view", "curvature", "--chart", "1").read_bytes()
    assert len(pd.read_csv(export("a.csv", "--view", "one-step"), comment="#")) > 10


def test_a_full_disk_leaves_the_old_file_whole(export, monkeypatch, capsys):
    def run_out(subject, path):
        path.write_text("half a")
        raise OSError(errno.ENOSPC, "No space left on device")

    path = export("a.csv")
    good = path.read_bytes()
    monkeypatch.setitem(formats.WRITERS, "csv", run_out)
    export("a.csv", status=2)
    assert "No space left on device" in capsys.readouterr().err
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == good


@pytest.mark.parametrize("view", VIEWS)
def test_every_view_is_a_holoviews_plot_in_both_backends(view):
    import holoviews as hv
    from matplotlib import pyplot

    candidates = (
        Scenario(sampler=name, pairs=128) for name in ("euler", "mala", "bps", "mean-field")
    )
    scenario = next(filter(VIEWS[view].applies, candidates))
    frame = next(
        frame
        for frame in VIEWS[view].draw(scenario, VIEWS[view].options())
        if frame and frame.charts
    )
    assert hv.render(plot(frame), backend="bokeh").select_one is not None
    figure = hv.render(plot(frame, backend="matplotlib"), backend="matplotlib")
    assert sum(bool(axes.get_title()) for axes in figure.axes) == len(frame.charts)
    figure.savefig(io.BytesIO(), format="svg")
    pyplot.close(figure)
