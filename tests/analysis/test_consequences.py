import numpy as np
import pytest

from couplinglab import InputError, Scenario
from couplinglab.analysis.consequences import ergodic_averages, euler_bias
from couplinglab.analysis.rejection import departures_by_dimension, departures_by_step
from couplinglab.analysis.truth import snapshot


def test_the_bounds_are_sharp_for_the_mean_of_a_gaussian():
    found = ergodic_averages(Scenario(potential="gaussian", x0=30, step_size=0.05), "x")
    assert (found.rate, found.norm) == pytest.approx((2, 1), rel=1e-4)
    assert found.variance_bound * found.time == pytest.approx(found.clt_variance, rel=1e-3)
    assert found.bias[-1] == pytest.approx(0.9 * found.bias_bound[-1], rel=1e-3)


@pytest.mark.parametrize("observable", ["x", "tanh(x)"])
def test_averages_obey_their_bounds_and_the_central_limit(observable):
    found = ergodic_averages(Scenario(step_size=0.04), observable)
    assert (found.bias <= found.bias_bound).all()
    assert (found.variance[1] <= found.variance_bound).all()
    assert (found.tail[1] <= found.tail_bound).all()
    runs, variance = len(found.errors), found.clt_variance / found.time[-1]
    assert abs(found.errors.mean()) < 4 * np.sqrt(variance / runs)
    assert found.variance[0, -1] == pytest.approx(variance, rel=4 * np.sqrt(2 / runs))


def test_eulers_bias_on_a_gaussian():
    steps = np.array([0.02, 0.1, 0.3])
    found = euler_bias(Scenario(potential="gaussian", metric="linear"), [*steps, 2.0])
    widened = 0.5 / np.sqrt(1 - steps) - 0.5
    assert found.kantorovich == pytest.approx(widened * np.sqrt(2 / np.pi), rel=5e-3)
    assert (found.kantorovich < found.bound).all()


def test_bad_input():
    with pytest.raises(InputError, match="Allowed: tanh"):
        ergodic_averages(Scenario(), "cosine")
    with pytest.raises(InputError, match="blows"):
        ergodic_averages(Scenario(step_size=0.5))
    with pytest.raises(InputError, match="needs 2 coordinates"):
        ergodic_averages(Scenario(potential="banana"))


def test_rejection_at_equilibrium():
    found = departures_by_step(Scenario(dimension=1), [0.0025, 0.01, 0.1, 0.3])
    mean, low, high = found.rejection[1:].T
    assert (abs(mean - [0.00381, 0.10882, 0.39135]) < high - low).all()
    assert found.order(found.rejection[:, 0]) == pytest.approx(1.5, abs=0.1)


def test_rejection_grows_like_the_root_of_the_dimension():
    found = departures_by_dimension(Scenario(potential="gaussian"), [8, 32, 64, 128])
    assert found.order(found.rejection[:, 0]) == pytest.approx(0.5, abs=0.1)
    assert (np.diff(found.distance[:, 0]) > 0).all()


@pytest.mark.parametrize("keys", [{}, {"lag": 1}, {"sampler": "mala", "step_size": 0.4}])
def test_histograms_follow_the_exact_laws(keys):
    found = snapshot(Scenario(**{"dimension": 1, "x0": -0.3, "pairs": 20_000} | keys), 0.8)
    spacing, width = found.x[1] - found.x[0], found.edges[1] - found.edges[0]
    for density, histogram in zip(found.densities, found.histograms, strict=True):
        below = np.interp(found.edges[1:], found.x + spacing / 2, np.cumsum(density) * spacing)
        assert abs(np.cumsum(histogram) * width - below).max() < 0.015 + 0.2 * found.unmoved.max()
