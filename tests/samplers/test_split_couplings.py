"""Euler's componentwise and two-scale couplings."""

import numpy as np
import pytest

from couplinglab import Scenario, certify, decay, simulate

PRODUCT = Scenario(coupling="componentwise", potential="product-well", x0=-1, y0=1)
TWO_SCALE = Scenario(coupling="two-scale", dimension=6, x0=-1, y0=1, pairs=512)


def test_each_coordinate_of_a_product_is_the_pair_on_the_line():
    recording = simulate(PRODUCT.replace(dimension=3, duration=5, pairs=8000))
    assert recording.mean_distance[-1] == pytest.approx(0.68363, abs=4 / np.sqrt(24_000))
    all_met = (1 - 0.35919) ** 3
    assert 1 - recording.unmet[-1] == pytest.approx(all_met, abs=4 * np.sqrt(0.2 / 8000))
    assert np.isinf(recording.meeting_times).mean() == recording.unmet[-1]


def test_the_componentwise_certificate_holds_in_every_dimension():
    for d in (1, 7, 1000):
        assert certify(PRODUCT.replace(dimension=d)).rate == pytest.approx(0.21299, rel=3e-3)
    result = decay(simulate(PRODUCT.replace(dimension=50, pairs=128, duration=8)))
    assert (abs(result.mean_rho - result.bound) <= 4.5 * result.standard_error + 1e-9).all()


def test_a_soft_harmonic_coordinate_sets_the_componentwise_rate():
    soft = PRODUCT.replace(potential="double-well", stiffness=0.1)
    assert 0 < certify(soft).rate <= 0.05 + 1e-6
    line = certify(soft.replace(dimension=1, coupling="maximal"))
    assert line.rate == pytest.approx(0.21299, rel=3e-3)
    assert "coordinate" not in line.reason


@pytest.mark.parametrize("changes", [{"potential": "banana"}, {"rotation": 1}])
def test_dependent_coordinates_have_no_componentwise_rate(changes):
    certificate = certify(PRODUCT.replace(changes))
    assert (certificate.status, certificate.rate) == ("none", None)


def test_two_scale_is_synchronous_in_the_rest_until_one_mirror_finishes():
    ensemble = TWO_SCALE.process.start(range(512))
    positions = ensemble.advance(np.array([1.0]), 6).positions[0]
    gaps = positions[1] - positions[0]
    assert gaps[:, 1:] == pytest.approx(2 * 0.98**100)
    assert gaps[:, 0].std() > 0.3
    distances = ensemble.advance(np.array([20.0])).distances[0, :, 0]
    meeting_times = ensemble.outcome().meeting_times
    assert (distances == 0).mean() > 0.95
    assert np.array_equal(distances == 0, np.isfinite(meeting_times))
    # The rest is √5·2 apart, and needs 189 steps to come within √h.
    assert 1.89 <= meeting_times.min() < 1.95


def test_two_scale_that_reflects_everything_is_one_mirror():
    everything, one = TWO_SCALE.replace(reflected=9), TWO_SCALE.replace(coupling="maximal")
    assert np.array_equal(simulate(everything).meeting_times, simulate(one).meeting_times)
    assert certify(everything).rate == certify(one).rate
    assert certify(TWO_SCALE).rate is None


@pytest.mark.parametrize("scenario", [PRODUCT, TWO_SCALE])
def test_lagged_pairs_meet_and_steps_are_explained(scenario):
    lagged = scenario.replace(lag=1.0, pairs=200)
    assert simulate(lagged).unmet[-1] < 0.1
    assert "coordinate" in scenario.process.explain(0, 0.0).caption
