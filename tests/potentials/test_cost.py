import numpy as np
import pytest

from couplinglab import InputError, PythonPotential, Scenario, simulate


def cost(**keys):
    scenario = Scenario.from_keys(keys)
    return scenario.cost


def test_a_simple_formula_costs_what_the_default_well_does():
    assert cost(formula="2(x^2 - 1)^2 + 2y^2") == cost() == 2 * 2000


@pytest.mark.parametrize("sampler", ["euler", "mala", "mean-field"])
def test_a_formula_is_charged_for_its_functions(sampler):
    """Timed, 28 sines take 10 to 14 times as long as the default well."""
    sines = "x^2 + y^2 + " + " + ".join(f"sin({k}x + y)" for k in range(1, 29))
    assert 10 <= cost(sampler=sampler, formula=sines) / cost(sampler=sampler) <= 14


def test_a_python_potential_is_charged_for_its_data():
    rows = np.random.default_rng(0).normal(size=(20_000, 2))
    potential = PythonPotential(
        lambda x: ((rows - x) ** 2).sum() / 4e4, lambda x: x - rows.sum(axis=0) / 2e4, 2
    )
    with pytest.raises(InputError, match="would fit"):
        simulate(Scenario(potential=potential, duration=1000))
