"""Typed potentials: their keys, their kernels and what is said of them."""

import numpy as np
import pytest

from couplinglab import InputError, Scenario, certify, simulate
from couplinglab.formulas.codegen import field_function
from couplinglab.formulas.expression import symbol
from couplinglab.potentials.landscape import landscape, problem_with
from couplinglab.potentials.typed import Typed


@pytest.mark.parametrize("sampler", ["euler", "mala"])
@pytest.mark.parametrize(
    ("name", "formula"),
    [("quartic", "2(x²−1)² + 2y²"), ("gaussian", "2|x|^2"), ("power", "(1+|x|^2)^0.75")],
)
def test_a_formula_equal_to_a_built_in_gives_the_same_statistics(sampler, name, formula):
    scenario = Scenario(sampler=sampler, potential=name, dimension=3, pairs=512, duration=2)
    built_in, typed = simulate(scenario), simulate(scenario.replace(formula=formula))
    assert 0 < typed.unmet[-1] < 1
    np.testing.assert_array_equal(typed.meeting_times, built_in.meeting_times)
    np.testing.assert_allclose(typed.mean_distance, built_in.mean_distance, rtol=1e-7)


@pytest.mark.parametrize(("dimension", "rate"), [(1, 0.22727), (2, 0.15154), (300, 0.15154)])
def test_a_searched_kappa_gives_the_known_rate_as_regional(dimension, rate):
    potential = {"formula": "2(x^2-1)^2"}
    found = certify(Scenario(sampler="langevin", dimension=dimension, potential=potential))
    assert found.status == "regional"
    assert found.rate == pytest.approx(rate, rel=0.02)


def test_other_numbers_and_sliders_share_one_kernel():
    first, second = Typed(formula="2(x^2-1)^2 + a x"), Typed(formula="5(x^2-3)^2 + b x", b=2)
    assert first.field(1).address == second.field(1).address
    assert [p.evaluate([2.0])[0] for p in (first, second)] == [20, 9]


@pytest.mark.parametrize("text", ["exp(x)log(y)sin(x)", "tanh(x)^a + max(x, y)^1.5 + |x|/cosh(y)"])
def test_the_loop_is_vectorised(text, monkeypatch):
    # Code that another process compiled cannot be inspected.
    monkeypatch.setattr("couplinglab.compiled.jit._MOST_COMPILED_HERE", np.inf)
    potential = Typed(formula=text)
    symbols = tuple(map(symbol, potential.constants(2)))
    function, _ = field_function(potential.energy, 2, symbols, False)
    assert " x double>" in function.inspect_llvm()


def test_the_length_has_a_gradient_at_the_origin():
    assert not Typed(formula="|x| + |x|^3").evaluate(np.zeros(3))[1].any()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"formula": "r^2"}, "no coordinate"),
        ({"formula": "name x"}, "cannot use the name"),
        ({"formula": "a x", "b": 1}, "potential.b"),
        ({"formula": "+".join(f"a{k} x" for k in range(13))}, "at most 12"),
        ({"formula": 3}, "in quotes"),
    ],
)
def test_refusals(keys, message):
    with pytest.raises(InputError, match=message):
        Typed(**keys)


VERDICTS = {
    "does not confine": [
        *("x^3", "sin x", "y^2", "(x-y)^2", "x^2 y^2", "x^2 - 1e-4 x^4", "-exp(x)"),
        *("20(1-exp(-x))^2", "log(1+|x|^2)"),
    ],
    "not finite": ["x - log x", "x^2 + 1/x", "x^2 + log(x^2)", "x^2.5", "log(-1-x^2)"],
    "": ["log(1+x^2)", "2log(1+|x|^2)", "5(y-x^2)^2 + (1-x)^2/20", "x^2 + 1/x^2", "1e-6 x^2"],
}


@pytest.mark.parametrize(
    ("text", "verdict"), [(text, verdict) for verdict in VERDICTS for text in VERDICTS[verdict]]
)
def test_verdicts(text, verdict):
    problem = problem_with(Typed(formula=text), 2)
    assert verdict in problem if verdict else not problem


@pytest.mark.parametrize(
    ("text", "low", "high"),
    [
        ("(x-100)^2 + (y+300)^2", [96, -304], [104, -296]),
        ("x^2 + y^2 - 1.99xy", [-40.05, -40.05], [40.05, 40.05]),
        ("(|x|-20)^2", [-24, -24], [24, 24]),
    ],
)
def test_framing(text, low, high):
    found = landscape(Typed(formula=text), 2, 16.0)
    np.testing.assert_allclose([found.low, found.high], [low, high], atol=0.3)
