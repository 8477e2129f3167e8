"""Sweeps against published and exact values."""

import numpy as np
import pytest
from scipy.signal import lfilter

from couplinglab import Scenario, mixing, tune
from couplinglab.tuning.correlation import correlation_lengths

GAUSSIAN = Scenario(potential={"name": "gaussian", "stiffness": 1}, x0=0, y0=0, start_spread=1)
# Biswas and Jacob's 2022 erratum to Figure 5 of Biswas, Jacob and Vanetti (2019).
SCALES = (0.75, 1, 1.25, 1.5)
ACCEPTANCE = (0.872, 0.717, 0.47, 0.219)
MIXING_STEPS = {"mala": (83, 63, 58, 79), "euler": (95, 46, 28, 18)}


def covers(estimate, value, slack=0.0):
    """Within 3.5 standard errors."""
    return abs(estimate.value - value) < 0.9 * (estimate.high - estimate.low) + slack * value


@pytest.mark.parametrize("sampler", MIXING_STEPS)
def test_the_published_table(sampler):
    for scale, acceptance, steps in zip(SCALES, ACCEPTANCE, MIXING_STEPS[sampler], strict=True):
        h = scale**2 * 50 ** (-1 / 3)
        scenario = GAUSSIAN.replace(sampler=sampler, dimension=50, correlation=0.5, x0=1)
        # The slowest case lies 22% above the figure, so it needs the most pairs to stay within 30%.
        pairs = 2048 if steps == 79 else 512
        result = mixing(scenario.replace(step_size=h, lag=1000 * h, duration=400 * h, pairs=pairs))
        assert result.mixing_time.value / h == pytest.approx(steps, rel=0.3)
        if sampler == "mala":
            (point,) = tune(scenario.replace(pairs=128), "step_size", [h], rates=False).points
            assert point["acceptance"].value == pytest.approx(acceptance, abs=0.02)


def test_mala_samples_best_near_acceptance_0_574():
    scenario = GAUSSIAN.replace(sampler="mala", dimension=100, pairs=512)
    steps = [0.3, 0.4, 0.49, 0.59, 0.7, 0.82]
    sweep = tune(scenario, "step_size", steps, objective="ess", rates=False)
    assert sweep.recommendation.best["acceptance"].value == pytest.approx(0.574, abs=0.03)
    assert [landmark.value for landmark in sweep.landmarks] == [0.574]


def test_bps_mixes_the_energy_best_near_refresh_rate_1_42():
    scenario = GAUSSIAN.replace(sampler="bps", velocity="sphere", dimension=30, lag=300, pairs=256)
    sweep = tune(scenario, "refresh_rate", [0.35, 1.42, 5.7], rates=False)
    slow, middle, fast = (point["energy_ess_per_time"] for point in sweep.points)
    assert middle.low > max(slow.high, fast.high)
    assert sweep.peak("energy_ess_per_time").value == 1.42


def test_eulers_measures_on_a_gaussian():
    scenario = GAUSSIAN.replace(dimension=1, pairs=1024, lag=40)
    for point in tune(scenario, "step_size", [0.1, 0.5, 2.0], bias_tolerance=9).points:
        h = point.value
        assert covers(point["bias"], 1 / (1 - h / 4) - 1)
        assert covers(point["ess_per_gradient"], h / (4 - h), slack=0.03)
        assert point.status == "certified" and point.rate == pytest.approx(0.5, rel=1e-3)


def test_eulers_bias_with_a_rotation():
    h, turn = 0.1, 1.0
    variance = h / (1 - (1 - h / 2) ** 2 - (h * turn) ** 2)
    (point,) = tune(GAUSSIAN.replace(rotation=turn), "step_size", [h], rates=False).points
    assert covers(point["bias"], variance - 1)


def test_acceptance_and_the_fitted_rate_on_the_well():
    line = Scenario(dimension=1, pairs=1024)
    sweep = tune(line.replace(sampler="mala"), "step_size", [0.1, 0.3, 0.5], rates=False)
    for point, exact in zip(sweep.points, (0.89118, 0.60865, 0.43528), strict=True):
        assert covers(point["acceptance"], exact)
    (point,) = tune(line.replace(x0=0), "step_size", [0.01], rates=False).points
    assert covers(point["fitted_rate"], 0.21299, slack=0.2)


def test_the_share_of_refreshments():
    scenario = Scenario(sampler="bps", dimension=1, pairs=256)
    (point,) = tune(scenario, "refresh_rate", [2.0], rates=False).points
    assert covers(point["refresh_share"], 2 / (2 + 0.99231))


@pytest.mark.parametrize("weights", [[0.9], [-0.3], [1.6, -0.8]])
def test_correlation_lengths_of_autoregressions(weights):
    noise = np.random.default_rng(0).normal(size=(600, 2000))
    series = lfilter([1], [1, *np.negative(weights)], noise, axis=0)[200:]
    exact = (1 - sum(weights)) ** -2 / series.var()
    assert correlation_lengths(series).mean() == pytest.approx(exact, rel=0.1)


def test_chains_that_stay_put_have_no_correlation_length():
    assert np.isnan(correlation_lengths(np.tile(np.arange(50.0), (100, 1)))).all()
