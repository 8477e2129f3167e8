"""Eberle's construction and the theorem's constants against values worked out independently."""

import math

import numpy as np
import pytest

from couplinglab import Scenario, certify
from couplinglab.analysis.wells import measured_rate, proved_rates
from couplinglab.theory.concave import integral
from couplinglab.theory.constants import construction, step_limit


@pytest.mark.parametrize(
    ("name", "barrier", "dimension", "expected"),
    [
        ("double-well", 2, 1, (2.0, 2.7071, 0.093535, 0.2113)),
        ("double-well", 4, 2, (2.5, 3.5856, 0.009276, 0.020259)),
        ("quartic", 1, 1, (2.0, 2.7767, 0.16062, 0.37434)),
    ],
)
def test_the_construction(name, barrier, dimension, expected):
    found = construction(
        Scenario(potential={"name": name, "barrier": barrier}, dimension=dimension)
    )
    eberle, best = found.candidates["eberle"], found.candidates["optimal"]
    assert (found.R0, found.R1, eberle.rate, best.rate) == pytest.approx(expected, rel=3e-4)
    np.testing.assert_allclose(integral(found.phi * found.g, found.r), eberle.values, atol=1e-4)
    np.testing.assert_allclose(integral(found.phi, found.r), found.Phi, atol=1e-4)
    assert eberle.local_rates.min() > 0.999 * eberle.rate
    assert found.candidates["cubic"].status == "none"


@pytest.mark.parametrize("dimension", [1, 50])
@pytest.mark.parametrize("a", [1.0, 8.0])
def test_the_cubic_f_on_the_flat_well(a, dimension):
    # κ = 4(1 − 2a/r) beyond 2a, so κ(R₁)·R₁² = 8 is a quadratic equation.
    r1 = a + math.sqrt(a**2 + 2)
    potential = {"name": "flat-well", "half_width": a}
    scenario = Scenario(
        sampler="langevin", potential=potential, dimension=dimension, metric="cubic"
    )
    found = certify(scenario)
    assert (found.status, found.R0) == ("certified", 0)
    assert found.rate == pytest.approx(2 / r1**2, rel=1e-3)
    r = np.linspace(0, r1, 9)
    np.testing.assert_allclose(found.f(r), r - r**3 / (6 * r1**2), rtol=1e-4)
    assert found.f.slope(3 * r1) == pytest.approx(0.5)
    chain = certify(scenario.replace(sampler="euler"))
    assert chain.status == "certified"
    assert chain.rate == pytest.approx(found.rate, rel=0.05)


def test_the_constants_on_the_double_well():
    scenario = Scenario(dimension=1)
    limit = step_limit(scenario)
    expected = 4, 8 * (1 - 2 / 2.7071), 2.7071, 16
    assert (limit.J, limit.K, limit.radius, limit.lipschitz) == pytest.approx(expected, rel=1e-3)
    assert certify(scenario.replace(step_size=limit.h0)).status == "certified"
    assert certify(scenario.replace(step_size=1.04 * limit.h0)).status == "none"


def test_h0_on_a_gaussian_is_where_the_step_turns_unstable():
    assert 0.96 < step_limit(Scenario(potential="gaussian")).h0 < 1


def test_no_step_is_short_enough_for_heavy_tails():
    assert step_limit(Scenario(potential="power")).h0 is None


@pytest.mark.parametrize(("barrier", "gap"), [(1, 0.33366), (4, 0.056589)])
def test_on_a_line_the_measured_rate_is_the_best_one(barrier, gap):
    line = Scenario(dimension=1)
    (proved,) = proved_rates(line, "barrier", [barrier])
    fit = measured_rate(line, "barrier", barrier)
    assert proved.best == pytest.approx(gap, rel=1e-3)
    assert fit.rate == pytest.approx(gap, abs=4 * fit.error + 0.03 * gap)
    assert fit.error < 0.06 * gap
