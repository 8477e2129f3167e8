"""Every sampler on one target."""

import json
from dataclasses import replace

import numpy as np
import pytest

from couplinglab import InputError, Scenario, compare
from couplinglab_app.cli import main

LINE = Scenario(potential={"name": "gaussian", "stiffness": 1}, dimension=1)


@pytest.fixture(scope="module")
def comparison():
    return compare(LINE.replace(sampler="bps", rate_cap=0.5, lag=3))


def long_run_cost(scenario):
    """Evaluations for an effective sample of x or of x², from the spread of long averages."""
    process = scenario.replace(coupling="independent", seed=99).process
    pairs, times = process.start(range(1024)), process.times(0, 2000 * process.step, 2000)
    x = pairs.advance(times, 1).positions[200:].reshape(1801, -1)
    return process.evaluations * max(len(g) * g.mean(axis=0).var() / g.var() for g in (x, x * x))


def test_costs_are_those_of_the_settings_that_a_row_applies(comparison):
    chains = [entry for entry in comparison.entries if entry.scenario.process.step]
    assert len(chains) == 5 and len(comparison.ranked) == 8
    for entry in chains:
        value, low, high = entry.gradients
        # The variance of 2,048 averages has a relative error of 3%.
        error = np.hypot((high - low) / 4, 0.031 * value)
        assert abs(long_run_cost(LINE.replace(entry.changes)) - value) < 3.5 * error, entry
        assert not entry["bias"].low > 0.05 and 0 < entry.seconds.low < entry.seconds.high


def test_the_cheapest_is_recommended(comparison):
    rows = comparison.rows()
    assert rows[0]["verdict"] == "recommended" and rows[-1]["verdict"] == "dearer"
    assert rows[0]["gradients"] == min(row["gradients"] for row in rows)
    assert LINE.replace(comparison.recommended).process == comparison.best.scenario.process
    assert all(entry.scenario.rate_cap == np.inf for entry in comparison.entries)


def test_a_wide_interval_does_not_make_a_dear_sampler_as_good(comparison):
    best, dear = comparison.best, comparison.ranked[-1]
    # As if it had been looked at too seldom, which leaves its cost with no low edge.
    blurred = tuple(trial | {"spacing": 1e9} for trial in dear.point.trials)
    dear = replace(dear, point=replace(dear.point, trials=blurred))
    two = replace(comparison, entries=(best, dear))
    assert dear.gradients.low == 0 and dear.gradients.value > 2 * best.gradients.value
    assert two.verdict(dear) == "dearer" and "as well" not in two.reason


def test_only_samplers_that_apply_are_tried(capsys, tmp_path):
    words = ["compare", "--set", "sampler=bps", "--set", "potential=box", "--threads", "1"]
    assert main([*words, "--json", "-o", str(tmp_path / "rows.csv")]) == 0
    report = json.loads(capsys.readouterr().out)
    assert {row["sampler"] for row in report["rows"]} == {"bps", "zig-zag", "random-bounce"}
    assert (tmp_path / "rows.csv").read_text(encoding="utf-8").count("\n") == 4
    again = compare(Scenario(sampler="bps", potential="box"), threads=2)
    assert report["recommended"] == again.recommended
    assert report["rows"][0]["gradients"] == again.best.gradients.value


def test_samplers_that_miss_a_basin_are_not_recommended():
    far = LINE.replace(formula="-log(exp(-x^2/2) + exp(-(x - 400)^2/2))")
    comparison = compare(far, effort=0.02)
    assert comparison.recommended is None and "missed a basin" in comparison.reason
    assert all(np.isnan(row["gradients"]) for row in comparison.rows())


def test_a_target_with_no_equilibrium_is_refused():
    with pytest.raises(InputError, match="does not confine"):
        compare(LINE.replace(formula="-x^2"))
