import numpy as np
import pytest
from scipy.special import erf

from couplinglab import InputError, Scenario
from couplinglab.theory.exact import distance_to_equilibrium, exact_chain, total_variation


def line(**keys):
    return Scenario(**{"dimension": 1, "x0": 1.0, "y0": -1.0} | keys)


@pytest.mark.parametrize(
    ("sampler", "h", "moment"),
    [("euler", 0.01, 0.91883), ("euler", 0.1, 0.89491), ("mala", 0.3, 0.92105)],
)
def test_second_moment_at_equilibrium(sampler, h, moment):
    chain = exact_chain(line(sampler=sampler, step_size=h))
    assert chain.equilibrium @ chain.nodes**2 == pytest.approx(moment, abs=2e-5)
    assert chain.equilibrium @ chain.transitions == pytest.approx(chain.equilibrium, abs=1e-9)


def test_mala_after_ten_steps():
    chain = exact_chain(line(sampler="mala", step_size=0.1))
    law = chain.evolve(chain.starts[0], np.array([1.0]))[0]
    mean = law @ chain.nodes
    assert (mean, law @ chain.nodes**2 - mean**2) == pytest.approx((0.83688, 0.22603), abs=1e-4)


def test_mirror_images_differ_by_the_chance_that_they_have_not_met():
    chain = exact_chain(line())
    x, y = chain.evolve(chain.starts, np.array([0.0, 1.0, 5.0, 10.0])).swapaxes(0, 1)
    assert total_variation(x, y) == pytest.approx([1, 0.84279, 0.35919, 0.12369], abs=1e-4)


@pytest.mark.parametrize("spread", [0.0, 0.01, 0.4])
def test_gaussian_laws_in_closed_form(spread):
    chain = exact_chain(line(potential="gaussian", step_size=0.1, start_spread=spread))
    x, y = chain.evolve(chain.starts, np.array([0.7]))[0]
    deviation = np.sqrt(spread**2 * 0.8**14 + 0.1 * (1 - 0.8**14) / (1 - 0.8**2))
    assert total_variation(x, y) == pytest.approx(erf(0.8**7 / deviation / np.sqrt(2)), abs=3e-4)


def test_distance_to_equilibrium_decays_at_the_best_rate():
    early, late = distance_to_equilibrium(line(), np.array([20.0, 30.0]))
    assert (1 - (late / early) ** 0.001) / 0.01 == pytest.approx(0.21299, abs=1e-4)


def test_equilibrium_is_even_across_a_high_barrier():
    chain = exact_chain(line(step_size=0.001, potential={"barrier": 60}))
    assert chain.equilibrium @ chain.nodes == pytest.approx(0, abs=0.01)


def test_a_blow_up_leaks():
    assert exact_chain(line(potential="quartic", step_size=0.3)).leak > 1e-3
    assert exact_chain(line(potential="quartic")).leak < 1e-9


@pytest.mark.parametrize(
    "keys", [{"dimension": 2}, {"step_size": 1e-7}, {"potential": {"formula": "x"}}]
)
def test_what_no_grid_can_hold_is_refused(keys):
    with pytest.raises(InputError):
        exact_chain(line(**keys))
