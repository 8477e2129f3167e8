"""What is advised, on problems away from the defaults."""

import math

import pytest

from couplinglab import InputError, Scenario, tune
from couplinglab.tuning.trial import Effort, trial
from tests.estimates.targets import CENTRED, line, mala

BPS = Scenario(sampler="bps", dimension=1, pairs=256)
BRIEF = Effort(per_pair=1e5, total=1e8)


def advice(scenario, over="step_size", values=None, **options):
    return tune(scenario, over, values, rates=False, effort=BRIEF, **options)


def test_the_refresh_rate_suits_the_sampler_and_not_the_coupling():
    # The true gap is 0.13 at rates 0.25 and 0.5, 0.092 at 2 and 0.064 at 4.
    rates = [0.25, 0.5, 2, 4]
    assert advice(BPS, "refresh_rate", rates).recommended <= 0.5
    assert advice(BPS, "refresh_rate", rates, objective="mixing").recommended >= 2


def test_the_burn_in_decides_where_the_cost_is_level():
    # Slow particles cap the gap at the refresh rate, which samples of x hardly show.
    sweep = advice(BPS.replace(dimension=2, pairs=512), "refresh_rate", [0.04, 0.08, 0.16, 0.32])
    assert sweep.recommended == 0.32


def test_effective_samples_need_no_meetings():
    sweep = advice(BPS.replace(coupling="synchronous"), "refresh_rate", [0.5, 8], objective="ess")
    assert sweep.recommended == 0.5 and "does not bound its burn-in" in sweep.recommendation.reason


def test_u_keeps_the_refresh_rate_from_vanishing_in_many_dimensions():
    gaussian = {"name": "gaussian", "stiffness": 1, "correlation": 0.5}
    scenario = Scenario(sampler="bps", dimension=50, potential=gaussian, pairs=128)
    sweep = tune(scenario, "refresh_rate", [0.3, 1.5, 12], rates=False, effort=0.3)
    low, middle, _ = sweep.points
    assert sweep.recommended == 1.5
    assert low["energy_ess_per_gradient"].high < middle["energy_ess_per_gradient"].low


def test_the_slowest_coordinate_is_watched():
    scenario = mala(
        "x1^2 + x2^2 + x3^2 + x4^2 + x5^2/50 + x6^2", dimension=6, lag=200, duration=800
    )
    assert trial(scenario.replace(step_size=0.5), "x1", range(128))["watched"][0] == 4


@pytest.mark.parametrize("width", [1e-5, 1.0, 300.0])
def test_the_advice_scales_with_the_target(width):
    start = {"x0": [3 * width], "y0": 0, "pairs": 128}
    scenario = mala(f"|x|^2/{2 * width**2:g}", dimension=5, **start)
    sweep = advice(scenario)
    assert 0.7 < sweep.recommended / width**2 < 2.5 and not sweep.recommendation.edges
    # Euler's bias on a Gaussian is h/(4·width² − h), which is 5% at h = 0.19·width².
    assert 0.13 < advice(scenario.replace(sampler="euler")).recommended / width**2 < 0.195


@pytest.mark.parametrize("scenario", [mala(potential="funnel"), mala("abs(x) + abs(y)")], ids=str)
def test_the_range_holds_the_best(scenario):
    sweep = advice(scenario.replace(pairs=256))
    least = sweep.goal.cost(sweep.recommendation.best).value
    assert all(
        sweep.goal.cost(end).value > 2 * least for end in sweep.points[:: len(sweep.points) - 1]
    )
    assert all(sweep.goal.cost(p).value <= 1.3 * least for p in sweep.recommendation.as_good)


def test_a_hierarchical_model_gets_a_range_in_which_it_moves():
    sweep = advice(mala(CENTRED, dimension=10, pairs=128), points=6)
    accepted = [point["acceptance"].value for point in sweep.points]
    assert min(accepted) < 0.4 and 0.6 < max(accepted) < 0.999


def test_the_range_can_be_given_by_its_ends():
    (axis,) = advice(line(pairs=128), between=("0.1", 0.8), points=4).axes
    assert axis.values == (0.1, 0.2, 0.4, 0.8)
    assert advice(line(pairs=128), between=(50, None), points=2).axes[0].values == (50, 400)
    for between, message in (((2, 1), "Swap"), ((1,), "two ends"), (("some", 1), "'some'")):
        with pytest.raises(InputError, match=message):
            advice(line(), between=between)


def test_steps_that_are_never_accepted_are_named():
    sweep = advice(line(x0=0.5), values=[1e3, 1e4])
    assert sweep.recommended is None and "ever accepted" in sweep.recommendation.reason
    assert all(math.isinf(point["mixing_time"].value) for point in sweep.points)


def test_a_step_that_keeps_to_one_mode_is_not_advised():
    far = line("-log(exp(-x^2/2)+exp(-(x-12)^2/2))", pairs=128)
    for objective in ("mixing", "ess"):
        sweep = advice(far, values=[1, 12], objective=objective)
        assert sweep.verdict(sweep.points[0]) == "trapped" and sweep.recommended == 12


def test_a_sweep_over_the_target_is_a_study():
    sweep = advice(Scenario(sampler="langevin", pairs=128), "barrier", [0.5, 2])
    assert sweep.recommended is None and [row["verdict"] for row in sweep.rows()] == 2 * [
        "measured"
    ]
