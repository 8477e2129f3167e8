import numpy as np
import pytest

from couplinglab import Scenario, certify
from couplinglab.theory.chain import next_distance_law
from couplinglab.theory.mean_field import tolerance_of
from tests.laws.langevin import well

BASE = Scenario(sampler="mean-field", dimension=1)


def test_the_default_well_bears_about_half_a_percent():
    largest = tolerance_of(BASE).largest_interaction
    assert largest == pytest.approx(0.0053, rel=0.03)
    assert certify(BASE.replace(interaction=-0.98 * largest)).status == "certified"
    beyond = certify(BASE.replace(interaction=1.02 * largest))
    assert (beyond.status, beyond.rate) == ("none", None)
    assert f"{largest:.2g}" in beyond.reason


def test_without_interaction_the_rate_is_the_chains():
    assert certify(BASE.replace(interaction=0)).rate == pytest.approx(0.21299, rel=3e-3)


def test_the_best_f_gives_up_rate_for_slope():
    certificate, chain = certify(BASE), tolerance_of(BASE).chain
    rate, slope = chain.rate(certificate.f), certificate.f.slopes[-1]
    assert certificate.rate == pytest.approx(rate - 2 / slope * 0.002)
    assert f"c = {rate:.3g} and θ = {2 / slope:.3g}" in certificate.reason
    assert (np.diff(certificate.f.slopes) <= 1e-15).all()
    assert certificate.rate > max(certificate.inequality.rate(f) for f, _ in chain.sloped)


@pytest.mark.parametrize("coupling", ["componentwise", "synchronous"])
def test_the_gaussian_rate(coupling):
    scenario = BASE.replace(potential="gaussian", interaction=-0.25, coupling=coupling)
    assert certify(scenario).rate == pytest.approx(2 - 2 * 0.25)


@pytest.mark.parametrize(("alpha", "jump"), [(0.004, 0.0), (-0.004, 0.05)])
def test_one_step_of_any_two_systems_obeys_the_rate(alpha, jump):
    certificate = certify(BASE.replace(interaction=alpha, jump=jump))
    random = np.random.default_rng(1)
    x = random.normal(size=(2, 600, 5)) * random.uniform(0.1, 3, (600, 1))
    # Opposite points contract least, and partners that are together can only lose.
    x[1, :400] = -x[0, :400]
    x[1, :200, 1:] = x[0, :200, 1:]
    drifted = x - 0.01 * (well(x)[1] / 2 + alpha * (x - x.mean(axis=2, keepdims=True)))
    distances, weights = next_distance_law(abs(drifted[0] - drifted[1]), 0.01)
    after = ((certificate.f(distances) + jump) * weights).sum(axis=(1, 2))
    gaps = abs(x[0] - x[1])
    before = (certificate.f(gaps) + jump * (gaps > 0)).sum(axis=1)
    assert 0 < certificate.rate <= ((1 - after / before) / 0.01).min()


@pytest.mark.parametrize("changes", [{"coupling": "maximal"}, {"threshold": 0.1}, {"lyapunov": 1}])
def test_what_the_proof_does_not_cover_has_no_rate(changes):
    assert certify(BASE.replace(changes)).rate is None
