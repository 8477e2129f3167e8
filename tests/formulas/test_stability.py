"""Logarithms and quotients of exponentials hold far out, against SymPy at 60 digits."""

import mpmath
import numpy as np
import pytest
import sympy
from scipy.special import expit
from sympy import cosh, exp, log, pi, sinh, sqrt

from couplinglab import Scenario, simulate
from couplinglab.potentials.typed import Typed

x, y, w = sympy.symbols("x y w", real=True)
FORMS = [
    log(1 + exp(x)) + log(1 + exp(-3 * x * y)),
    -log(exp(-(x**2) / 2) + exp(-((x - 12) ** 2) / 2)),
    -log((3 * exp(-(x**2)) + exp(-((x - 4) ** 2) - y**2) / sqrt(2 * pi) + exp(-(y**2)) / 7) / 4),
    -log(w * exp(-((x + 2) ** 2)) + (1 - w) * exp(-((x - 2) ** 2)) + (1 - w) * exp(-(y**2))),
    -log(exp(-(x**2) / 2) * (2 + sympy.sin(y))) + log(x**2 + 1 + exp(y)),
    -log(exp(x) / (1 + exp(x)) ** 2) - log(1 / (1 + exp(-y))),
    exp(x) / (1 + exp(x)) + 1 / (1 + exp(-y)) + (1 + exp(x)) ** -3,
    log(cosh(x)) + 1 / cosh(y) + log(sinh(1 + x**2)),
    log(exp(1 + x**2) - 1) + log(sqrt(1 + 10**y)),
]
POINTS = np.array([[0.3, -0.8], [6, 2], [710, -715], [-800, 900], [3e4, 1e5], [-50, -40]])


@pytest.mark.parametrize("form", FORMS, ids=str)
def test_values_and_gradients_hold_far_out(form):
    for keys in [{"w": 0.3}, {"w": 1.0}] if form.has(w) else [{}]:
        potential = Typed(formula=str(form), **keys)
        exact = form.subs(w, sympy.nsimplify(keys.get("w", 0)))
        parts = sympy.lambdify((x, y), [exact, exact.diff(x), exact.diff(y)], "mpmath")
        with mpmath.workdps(60):
            expected = np.array([parts(*map(mpmath.mpf, p)) for p in POINTS], float)
        values = potential.parsed(POINTS, keys)
        np.testing.assert_allclose(values, expected[:, 0], rtol=1e-12, atol=1e-13)
        found = np.column_stack(potential.evaluate(POINTS[:, : potential.parsed.head]))
        np.testing.assert_allclose(found, expected[:, : found.shape[1]], rtol=1e-10, atol=1e-13)


@pytest.mark.parametrize(
    ("text", "scale", "shift"),
    [
        ("-log(1 - 1/(1 + exp(-x)))", 1, 0),
        ("-log(1 - e^(x)/(e^x + 1))", 1, 0),
        ("-log(1 - tanh(x))", 2, -np.log(2)),
        ("-log((tanh(-x) + 1)/2)", 2, 0),
        ("x - log(1 - tanh(x)^2)/2", 2, -np.log(2)),
    ],
)
def test_the_complement_of_a_chance_near_one_is_a_softplus(text, scale, shift):
    points = np.array([-900.0, -3, 0.2, 45, 900])
    energies, slopes = Typed(formula=text).evaluate(points[:, None])
    np.testing.assert_allclose(energies, np.logaddexp(0, scale * points) + shift, atol=1e-12)
    np.testing.assert_allclose(slopes[:, 0], scale * expit(scale * points), atol=1e-14)


def test_a_softplus_keeps_its_digits_where_it_is_tiny():
    found = Typed(formula="log(1 + exp(x))").evaluate([-50.0])
    assert np.hstack(found) == pytest.approx([np.exp(-50)] * 2, rel=1e-14, abs=0)


def test_a_negative_weight_still_counts_as_one():
    potential = Typed(formula="log(exp(2x) + a exp(x))", a=-2)
    energies = potential.evaluate([[0.0], [1.0], [900.0]])[0]
    np.testing.assert_allclose(energies, [np.nan, np.log(np.e**2 - 2 * np.e), 1800])


@pytest.mark.parametrize("sampler", ["bps", "zig-zag", "mala"])
def test_chains_come_in_from_far_beyond_a_mixtures_modes(sampler):
    formula = "-log(w exp(-(x + 1)^2/2) + 0.5exp(-(x - 1)^2/2) + 0.25exp(-2(x - 2)^2))"
    scenario = Scenario(sampler=sampler, dimension=1, x0=-45, y0=45, pairs=1024, duration=200)
    recording = simulate(scenario.replace(potential={"formula": formula, "w": 0.25}))
    assert recording.diverged == 0
    mean = np.average([-1, 1, 2], weights=[0.25, 0.5, 0.125])
    for chain in "xy":
        error = np.sqrt(recording.final[f"{chain}_var"][0] / 1024)
        assert abs(recording.final[f"{chain}_mean"][0] - mean) < 4.5 * error
