"""Formulas whose faults no straight ray or slope shows."""

import pytest

from couplinglab import InputError, Scenario, simulate
from couplinglab.formulas.jumps import a_jump
from couplinglab.potentials.landscape import NOT_CONFINING, problem_with
from couplinglab.potentials.typed import Typed

# With u = y − g(x), the integral of exp(−U) over x is that of a constant.
ENDLESS = ["(y - x^2)^2", "9(y - sin(x))^2", "(x - y^3)^2 + z^2", "(y - log(1 + x^2))^4"]
CLOSED = ["100(y - x^2)^2 + (1 - x)^2/1e3", "(y - sin(x))^2 + 2log(1 + x^2)", "x^2 + y^2 e^x"]


@pytest.mark.parametrize("text", ENDLESS + CLOSED)
def test_a_curved_valley_confines_only_if_its_floor_rises(text):
    assert problem_with(Typed(formula=text), 3) == (NOT_CONFINING if text in ENDLESS else "")


JUMPING = ["abs(x)/x", "(x - 3)/sqrt((x - 3)^2)", "atan(y/x)", "atan(tan(x))", "1/(1 + e^(1/x))"]
JUMPING += ["max(x - y, 0)/(x - y)", "x abs(x)^-1", "sum(abs(x)/x)"]
CONTINUOUS = ["sin(x)/x", "x^2/abs(x)", "1/x^2", "1/x", "log(abs(x))", "tanh(1e6 x)/(1 + x^2)"]
CONTINUOUS += ["x/(1e-3 + abs(x))", "x abs(x)^-0.8", "log(1 + exp(40x))", "1e9 x^4/(1 + x^2)"]


@pytest.mark.parametrize("text", JUMPING + CONTINUOUS)
def test_a_jump_is_told_from_a_kink_a_pole_and_a_steep_slope(text):
    potential = Typed(formula=text)
    place = a_jump(*potential.written_out(2), potential.constants(2))
    assert (place is not None) == (text in JUMPING)


def test_a_velocity_jump_sampler_refuses_a_jump_and_says_where():
    scenario = Scenario(sampler="bps", dimension=1, pairs=4)
    with pytest.raises(InputError, match=r"jumps at x = \(2\).*mala"):
        simulate(scenario.replace(formula="x^2 + abs(x - 2)/(x - 2)"))
