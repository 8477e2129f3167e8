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


def acceptance_at_the_peak(points, costs):
    """The vertex of a parabola through the logarithms of the costs."""
    curve = np.polyfit([point["acceptance"].value for point in points], np.log(costs), 2)
    assert curve[0] > 0
    return -curve[1] / (2 * curve[0])


def test_the_random_walk_samples_best_near_acceptance_0_234():
    scenario = GAUSSIAN.replace(sampler="rwm", dimension=100, pairs=512)
    steps = [0.028, 0.04, 0.057, 0.075, 0.095]
    sweep = tune(scenario, "step_size", steps, objective="ess", effort=8, rates=False)
    costs = [sweep.goal.cost(point).value for point in sweep.points]
    assert acceptance_at_the_peak(sweep.points, costs) == pytest.approx(0.234, abs=0.04)
    assert [landmark.value for landmark in sweep.landmarks] == [0.234]
    assert "evaluations of U" in sweep.recommendation.reason


def test_hmc_moves_most_for_each_leapfrog_step_near_acceptance_0_651():
    scenario = GAUSSIAN.replace(sampler="hmc", dimension=100, pairs=512)
    # The landmark is for flights of one length, and counts accepted flights.
    flights = [(4.5 / leaps, leaps) for leaps in (11, 9, 8, 7, 6)]
    sweeps = (tune(scenario, None, [[e], [n]], rates=False) for e, n in flights)
    points = [sweep.points[0] for sweep in sweeps]
    costs = [point.value[1] / point["acceptance"].value for point in points]
    assert acceptance_at_the_peak(points, costs) == pytest.approx(0.651, abs=0.04)


def test_hmc_is_charged_every_gradient():
    scenario = Scenario(sampler="hmc", pairs=256)
    (point,) = tune(scenario, None, [[0.2], [9]], objective="mixing", rates=False).points
    assert point["mixing_gradients"].value == 10 * point["mixing_steps"].value
    assert point["mixing_time"].value == pytest.approx(2 * point["mixing_steps"].value)


@pytest.mark.parametrize("friction", [0.3, 3])
def test_the_bias_of_kinetic_langevin(friction):
    scenario = GAUSSIAN.replace(sampler="kinetic", dimension=1, friction=friction, pairs=1024)
    for point in tune(scenario, "step_size", [0.3, 1.0], rates=False).points:
        assert covers(point["bias"], 1 / (1 - point.value**2 / 4) - 1)
    # Off the Gaussians: against E x·U′ − 1, measured directly.
    well = Scenario(sampler="kinetic", dimension=1, friction=friction, step_size=0.2, pairs=1024)
    x = well.process.start(range(4096)).advance(np.arange(100, 400.0), 1).positions[:, 0]
    excess = (x * well.potential.evaluate(x)[1]).mean() - 1
    (point,) = tune(well, "step_size", [0.2], rates=False).points
    assert covers(point["bias"], excess, slack=0.2)


@pytest.mark.parametrize("formula", ["abs(x)", "abs(x) + y^2/2"])
def test_the_bias_of_kinetic_langevin_counts_the_heat_from_kinks(formula):
    kinked = Scenario(sampler="kinetic", friction=0.1, step_size=0.42, pairs=1024)
    kinked = kinked.replace(formula=formula, dimension=1 + ("y" in formula))
    x = kinked.process.start(range(2048)).advance(np.arange(300, 1500.0, 4), 1).positions[:, 0]
    excess = abs(x).mean() - 1
    sweep = tune(kinked, "step_size", [0.42], objective="worst-ess", rates=False)
    assert excess > 0.2 and covers(sweep.points[0]["bias"], excess, slack=0.1)
    assert sweep.verdict(sweep.points[0]) == "too biased"


def cost_of_a_sample(scenario, key):
    sweep = tune(scenario, key, [getattr(scenario, key)], objective="worst-ess", rates=False)
    return sweep.goal.cost(sweep.points[0])


def test_a_spread_that_mixes_slowly_is_seen_far_from_the_origin():
    # Flights of about half a period take x − 30 to its opposite, and leave its square as it was.
    scenario = Scenario(sampler="hmc", step_size=0.3, leapfrog_steps=10, dimension=3, pairs=256)
    scenario = scenario.replace(formula="(x - 30)^2/2 + y^2 + z^2", x0=[30], y0=[30])
    process = scenario.process
    x = process.start(range(2048)).advance(process.times(0, 900 * process.step, 900), 1).positions
    squares = np.square(x[100:, 0, :, 0] - 30)
    exact = 11 * len(squares) * squares.mean(axis=0).var() / squares.var()
    assert covers(cost_of_a_sample(scenario, "leapfrog_steps"), exact, slack=0.1)


def test_a_far_start_leaves_the_cost_of_a_sample_as_it_is():
    # The walk takes thousands of steps to come in, and then about five to forget.
    far = GAUSSIAN.replace(sampler="rwm", dimension=1, step_size=5.0, x0=3000, pairs=256)
    near = far.replace(x0=0).process
    x = near.start(range(2048)).advance(near.times(0, 4500, 900), 1).positions[100:, 0, :, 0]
    exact = max(len(g) * g.mean(axis=0).var() / g.var() for g in (x, x * x))
    assert covers(cost_of_a_sample(far, "step_size"), exact, slack=0.1)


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
