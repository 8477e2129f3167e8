"""The Mixing and Tune views, and the commands that match them."""

import json
import socket

import numpy as np
import pytest

from couplinglab import InputError, Scenario, simulate, tune
from couplinglab.tuning import sweep as sweep_module
from couplinglab_app.charts.chart import Heat, Rule
from couplinglab_app.charts.shapes import shapes
from couplinglab_app.charts.tuning import sweep_charts
from couplinglab_app.cli import main
from couplinglab_app.views.base import VIEWS
from couplinglab_app.views.controls import option_fields
from couplinglab_app.views.meeting import ways_to_meet

SWEEP = ["tune", "--set", "sampler=mala", "--set", "pairs=256", "--set", "dimension=3"]
SWEEP += ["--over", "step_size", "--values", "0.05,0.4,1.2"]
AWKWARD = [
    {"pairs": 1},
    {"dimension": 1000, "sampler": "mala"},
    {"step_size": 1e-8, "duration": 1e7, "lag": 1e7},
    {"potential": "quartic", "step_size": 1.0},
    {"coupling": "independent", "sampler": "langevin"},
    {"formula": "x", "dimension": 1},
    {"sampler": "bps", "refresh_rate": 0},
    {"sampler": "zig-zag", "potential": "box"},
]


def printed_json(capsys, *words):
    assert main([*words, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_the_mixing_view_on_the_line():
    facts = VIEWS["mixing"].final(Scenario(dimension=1, step_size=0.1), observable="x^2").facts
    assert facts["exact_mean"] == pytest.approx(0.89491, abs=1e-4)
    assert facts["target_mean"] == pytest.approx(0.92105, abs=1e-4)
    assert abs(facts["estimate"] - 0.89491) < 3.5 * facts["standard_error"]
    assert facts["mixing_time_low"] <= facts["mixing_time"] < facts["lag"]


def test_mixing_tells_how_many_flights_diverge(capsys):
    keys = {"sampler": "hmc", "step_size": 0.4, "leapfrog_steps": 4, "potential": "quartic"}
    scenario = Scenario.from_keys(keys | {"dimension": 1, "pairs": 1024})
    frame = VIEWS["mixing"].final(scenario)
    # The same flights in NumPy, from the target itself.
    random, grid, count = np.random.default_rng(0), np.linspace(-3, 3, 6001)[:, None], 100_000
    weights = np.exp(-scenario.potential.evaluate(grid)[0])
    x, v = random.choice(grid, count, p=weights / weights.sum()), random.normal(size=(count, 1))
    step, (energy, slope) = random.uniform(0.32, 0.48, (count, 1)), scenario.potential.evaluate(x)
    before = energy + v[:, 0] ** 2 / 2
    with np.errstate(all="ignore"):
        for _ in range(4):
            v = v - step * slope / 2
            energy, slope = scenario.potential.evaluate(x := x + step * v)
            v = v - step * slope / 2
        share = np.mean(~(energy + v[:, 0] ** 2 / 2 - before < 1000))
    # A pair's flights are at least 32 independent ones.
    error = np.sqrt(share / count + share / (32 * 1024))
    assert share > 0.01 and abs(frame.facts["divergent"] - share) < 3.5 * error
    assert "of flights diverge" in frame.text
    assert main(["run", scenario.to_link(), "--mixing"]) == 0
    assert "caution" in capsys.readouterr().out
    assert "diverge" not in VIEWS["mixing"].final(scenario.replace(step_size=0.1)).text


@pytest.mark.parametrize(
    "keys",
    [
        {"sampler": "hmc", "coupling": "synchronous"},
        {"sampler": "zig-zag", "velocity": "signs"},
        {"sampler": "zig-zag", "velocity": "signs", "coupling": "independent"},
        {"sampler": "bps", "velocity": "sphere", "dimension": 1, "coupling": "synchronous"},
    ],
    ids=str,
)
def test_the_way_to_meet_that_is_offered_works(keys):
    scenario = Scenario(pairs=64, **keys)
    (way,) = ways_to_meet(scenario)
    mended = scenario.replace(way.changes)
    assert simulate(scenario).unmet[-1] == 1 > simulate(mended).unmet[-1]
    assert not ways_to_meet(mended)


def test_the_slowest_samples_hide_no_others():
    sweep = tune(Scenario(sampler="mala", pairs=128), "step_size", [0.1, 0.3], rates=False)
    chart = sweep_charts(sweep)[2]
    ring, first, second = (each for each in shapes(chart) if each.kind == "points")
    assert ring.label == "slowest" and np.array_equal(ring.y, first.y)
    assert ring.width > first.width + 3 and not first.hollow and not second.hollow


def test_the_tune_view_recommends_and_is_not_run_again_by_a_pick():
    view, scenario = VIEWS["tune"], Scenario(sampler="mala", pairs=256)
    frame = view.final(scenario)
    assert frame.facts["points"] == 24 and all(c.picks == ("step_size",) for c in frame.charts)
    assert any(isinstance(layer, Rule) and layer.at == 0.574 for layer in frame.charts[1].layers)
    assert "product target" in frame.text and len(frame.table["scenario"]) == 24
    picked = scenario.replace(frame.actions[0].changes)
    assert picked.step_size == frame.facts["recommended"]
    (again,) = view.draw(picked, view.options(show="details"))
    assert again.facts["recommended"] == picked.step_size


def test_the_menus_follow_the_scenario():
    view, scenario = VIEWS["tune"], Scenario(sampler="bps", potential={"formula": "a x^2"})
    fields = {f["key"]: f for f in option_fields(view.options(over="seed"), view.menus(scenario))}
    choices = fields["over"]["choices"]
    assert choices["auto"] == "refresh rate" and {"potential.a", "seed"} <= set(choices)
    assert "step_size" not in choices and "bias_tolerance" not in fields


def test_two_keys_give_heat_maps():
    frame = VIEWS["tune"].final(Scenario(sampler="mala", pairs=128), against="stiffness")
    heat = frame.charts[0].layers[0]
    assert isinstance(heat, Heat) and heat.values.shape == (6, 6)
    assert frame.charts[0].picks == ("step_size", "potential.stiffness")
    with pytest.raises(InputError, match="Did you mean"):
        VIEWS["tune"].final(Scenario(), over="barier")


@pytest.mark.parametrize("changes", AWKWARD, ids=str)
def test_awkward_scenarios_end_with_charts(changes):
    scenario = Scenario.from_keys({"pairs": 16} | changes)
    frame = VIEWS["mixing"].final(scenario)
    assert frame.progress == 1 and frame.charts
    if frame.facts["diverged"] or frame.facts["censored"] == frame.facts["pairs"]:
        assert frame.facts["mixing_time"] is None
    assert next(filter(None, VIEWS["tune"].draw(scenario, VIEWS["tune"].options()))).charts


def test_run_reports_the_bound_and_an_estimate(capsys):
    words = "run", "--set", "step_size=0.1", "--set", "dimension=1", "--set", "pairs=2000"
    assert "tv_bound" not in printed_json(capsys, *words)
    result = printed_json(capsys, *words, "--set", "lag=10")
    assert len(result["tv_bound"]) == len(result["time"]) and result["censored"] == 0
    below = [t for t, tv in zip(result["time"], result["tv_bound"], strict=True) if tv < 0.25]
    assert result["mixing_time"] == pytest.approx(below[0])
    estimate = printed_json(capsys, *words, "--observable", "x^2")["estimate"]
    assert abs(estimate["value"] - 0.89491) < 3.5 * estimate["standard_error"]
    result = printed_json(capsys, *words, "--set", "lag=1", "--set", "coupling=synchronous")
    assert result["mixing_time"] is None and "never meet" in result["mixing_warning"]
    assert not result["trusted"] and len(result["doubts"]) == 1


def test_tune_prints_a_table_and_writes_csv(capsys, tmp_path):
    assert main([*SWEEP, "-o", str(tmp_path / "out.csv")]) == 0
    assert "Use step_size = 0.4" in capsys.readouterr().out
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 4


def test_an_interrupted_command_resumes(capsys, monkeypatch):
    whole = printed_json(capsys, *SWEEP)
    assert [row["value"] for row in whole["rows"]] == [0.05, 0.4, 1.2]

    def interrupted(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(sweep_module, "trial", interrupted)
        main(SWEEP)
    capsys.readouterr()
    assert main([*SWEEP, "--json"]) == 0
    output = capsys.readouterr()
    assert json.loads(output.out) == whole and "3 tasks done" in output.err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--values", "1"], "more --values than --over"),
        (["-o", "out.png"], "must end in .csv"),
        (["--bias-tolerance", "some"], "bias_tolerance = 'some'"),
        (["--set", "sampler=mean-field"], "no lagged coupling"),
    ],
)
def test_bad_arguments_exit_with_status_2(capsys, words, message):
    assert main(SWEEP + words) == 2 and message in capsys.readouterr().err


def test_a_scheduler_that_is_not_there_is_named(capsys):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        assert main([*SWEEP, "--scheduler", f"127.0.0.1:{silent.getsockname()[1]}"]) == 2
    assert "cannot be reached" in capsys.readouterr().err
