import numpy as np
import pytest

from couplinglab import Scenario, certify
from couplinglab.theory.certificate import inequality_of
from couplinglab.theory.exact import exact_chain


@pytest.mark.parametrize(("h", "rate"), [(0.01, 0.21299), (0.05, 0.22388), (0.1, 0.25239)])
def test_best_rate_on_the_line(h, rate):
    assert certify(Scenario(dimension=1, step_size=h)).rate == pytest.approx(rate, rel=3e-4)


@pytest.mark.parametrize(("barrier", "h"), [(8, 0.01), (12, 0.001), (16, 0.01)])
def test_best_rate_is_the_spectral_gap_on_a_high_barrier(barrier, h):
    scenario = Scenario(dimension=1, step_size=h, potential={"barrier": barrier})
    second = np.sort(np.linalg.eigvals(exact_chain(scenario).transitions).real)[-2]
    assert certify(scenario).rate == pytest.approx((1 - second) / h, rel=2e-3)


@pytest.mark.parametrize(("barrier", "h"), [(8, 0.001), (2, 1e-6)])
def test_short_steps_have_the_diffusions_rate(barrier, h):
    scenario = Scenario(step_size=h, potential={"barrier": barrier})
    diffusion = certify(scenario.replace(sampler="langevin")).rate
    assert certify(scenario).rate == pytest.approx(diffusion, rel=0.03)


def test_steps_that_overshoot_still_contract():
    assert certify(Scenario(dimension=1, step_size=0.15)).rate > 0.25


@pytest.mark.parametrize("keys", [{}, {"step_size": 0.001}, {"potential": {"barrier": 8}}])
def test_the_rate_holds_between_the_distances_that_were_checked(keys):
    found = certify(Scenario(**keys))
    radii = np.random.default_rng(0).uniform(0, 12, 4000)
    assert found.inequality.local_rates(found.f, radii).min() > 0.998 * found.rate


def test_eberles_f_fails_for_the_chain_and_has_a_fallback():
    found = certify(Scenario(dimension=1, metric="eberle"))
    assert (found.rate, found.diffusion_rate) == pytest.approx((-0.035, 0.0935), abs=5e-4)
    assert "contracts the diffusion" in found.reason
    assert found.failures[0][0] == 0
    assert found.fallback.prefactor > 1


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"potential": {"barrier": 20}}, "Any rate for the Euler chain at h = 0.01 is too small"),
        ({"step_size": 0.3}, "No f was found"),
        ({"potential": "power"}, "the local rate is 0"),
        ({"potential": "power", "step_size": 1e-8}, "the local rate is 0"),
        ({"potential": "gaussian", "coupling": "synchronous", "jump": 1}, "No f was found"),
        ({"potential": "gaussian", "sampler": "langevin", "jump": 1, "f": "linear"}, "This f does"),
    ],
)
def test_reasons_for_no_rate(keys, words):
    found = certify(Scenario.from_keys(keys))
    assert found.status == "none"
    assert words in found.reason


def test_a_regional_box_grows_to_hold_the_starts():
    near = certify(Scenario(dimension=1, potential="quartic", x0=3))
    assert (near.status, near.inequality.region) == ("regional", "[-2, 3]")
    # From here the first step is thrown farther out.
    assert certify(Scenario(dimension=1, potential="quartic", x0=10)).status == "none"


@pytest.mark.parametrize("sampler", ["euler", "mala"])
def test_moving_a_start_keeps_the_inequality(sampler):
    # A step that no other test has left in a cache.
    scenario = Scenario(sampler=sampler, dimension=1, step_size=0.0123)
    assert inequality_of(scenario.replace(x0=0.3)) is inequality_of(scenario)


def test_a_potential_that_does_not_confine_has_no_bound():
    certificate = certify(Scenario.from_keys({"formula": "sin(x)"}))
    assert (certificate.status, certificate.fallback) == ("none", None)
    assert "does not confine" in certificate.reason
