"""No `certified` or `regional` rate is too high for the worst pair that another optimiser finds."""

import numpy as np
import pytest
from numpy import cos, cosh, exp, log, sqrt, tanh

from couplinglab import Scenario, certify
from tests.theory.attack import absolute, worst_rate


def summed(term, first, last):
    return "+".join(term.format(i=i, next=i + 1) for i in range(first, last + 1))


def springs(d):
    return "x1^2+" + summed("(x{i}-x{next})^2", 1, d - 1)


def spring_energy(x):
    return x[..., 0] ** 2 + (np.diff(x) ** 2).sum(-1)


def by_coordinate(function):
    return lambda x: function(*np.moveaxis(x, -1, 0))


def case(formula, d, energy, hints=(), **keys):
    scenario = Scenario.from_keys({"formula": formula, "dimension": d} | keys)
    return pytest.param(scenario, energy, hints, id=f"{formula[:40]} {d} {keys}")


def line(formula, energy, hints=(), **keys):
    return case(formula, 1, by_coordinate(energy), hints, **keys)


def plane(formula, energy, hints=(), **keys):
    return case(formula, 2, by_coordinate(energy), hints, **keys)


CASES = [
    case(springs(30), 30, spring_energy, step_size=0.2),
    case(
        springs(12) + "+" + summed("log(cosh(x{i}-x{next}))", 1, 11),
        12,
        lambda x: spring_energy(x) + log(cosh(np.diff(x))).sum(-1),
    ),
    case(summed("(x{i}^2-1)^2/8", 1, 10), 10, lambda x: ((x**2 - 1) ** 2).sum(-1) / 8),
    case(
        "|x|^2/2+" + summed("abs(x{i})/2", 1, 30),
        30,
        lambda x: (x**2 + absolute(x)).sum(-1) / 2,
        jump=0.3,
    ),
    case(
        "2(x^2-1)^2+x y+2y^2",
        20,
        lambda x: (
            2 * (x[..., 0] ** 2 - 1) ** 2
            + x[..., 0] * x[..., 1]
            + 2 * (x[..., 2:] ** 2).sum(-1)
            + 2 * x[..., 1] ** 2
        ),
    ),
    case(
        "(|x|^2-1)^2/4+x1", 6, lambda x: ((x**2).sum(-1) - 1) ** 2 / 4 + x[..., 0], step_size=2e-3
    ),
    # Kinks, and changes of branch that are none.
    line("x^2/2+2abs(x)", lambda x: x**2 / 2 + 2 * absolute(x), [0], jump=0.05),
    line("x^2-abs(x-0.3)", lambda x: x**2 - absolute(x - 0.3), [0.3], jump=0.2),
    line("x^2+abs(x)^1.5", lambda x: x**2 + absolute(x) ** 1.5, [0], jump=0.1),
    plane("max(|x|-1,0)^2", lambda x, y: (sqrt(x**2 + y**2) - 1) ** 2 * ((x**2 + y**2).real > 1)),
    # Narrow features, one of them far off.
    line("x^2/2+1e-7exp(-1e6(x-1)^2)", lambda x: x**2 / 2 + exp(-1e6 * (x - 1) ** 2) / 1e7, [1]),
    line("x^2/2+1e-4tanh(300(x-5.5))", lambda x: x**2 / 2 + tanh(300 * (x - 5.5)) / 1e4, [5.5]),
    plane(
        "|x|^2+1e-5exp(-1e5((x1-3)^2+(x2+2)^2))",
        lambda x, y: x**2 + y**2 + exp(-1e5 * ((x - 3) ** 2 + (y + 2) ** 2)) / 1e5,
        [(3, -2)],
    ),
    line(
        "x^2+2e-6/(1+(x+1.49)^2/3e-6)+(x^2-1)^2/50",
        lambda x: x**2 + 2e-6 / (1 + (x + 1.49) ** 2 / 3e-6) + (x**2 - 1) ** 2 / 50,
        [-1.49],
    ),
    line("x^2/2+cos(40x)/400", lambda x: x**2 / 2 + cos(40 * x) / 400),
    # Valleys, curved or stiff, and wells far from the origin.
    plane(
        "x^2+y^2+abs(x+2y)^3/9-exp(-3(x-0.5)^2-3(y-2)^2)",
        lambda x, y: (
            x**2 + y**2 + absolute(x + 2 * y) ** 3 / 9 - exp(-3 * (x - 0.5) ** 2 - 3 * (y - 2) ** 2)
        ),
    ),
    plane("x^2+2(y-x^2/10)^2", lambda x, y: x**2 + 2 * (y - x**2 / 10) ** 2),
    plane("x^2+3(y-cos(x)/2)^2", lambda x, y: x**2 + 3 * (y - cos(x) / 2) ** 2, rotation=0.5),
    plane(
        "200(y-0.37x)^2+(x^2-1)^2",
        lambda x, y: 200 * (y - 0.37 * x) ** 2 + (x**2 - 1) ** 2,
        step_size=1e-3,
    ),
    line("((x-500)^2-1)^2", lambda x: ((x - 500) ** 2 - 1) ** 2, x0=499, y0=501),
    plane(
        "-log(exp(-(x-1)^2-y^2)+exp(-(x+1)^2-2(y-1)^2))",
        lambda x, y: -log(exp(-((x - 1) ** 2) - y**2) + exp(-((x + 1) ** 2) - 2 * (y - 1) ** 2)),
    ),
    case(
        "x^2+y^2+z^2+cos(x+y)cos(z)",
        3,
        by_coordinate(lambda x, y, z: x**2 + y**2 + z**2 + cos(x + y) * cos(z)),
    ),
]


def assert_holds(found, energy, hints=(), slack=0.1):
    """And that the attack is strong enough to come close."""
    assert found.is_bound, found.reason
    worst = worst_rate(found, energy, hints)
    assert found.rate <= worst * (1 + 1e-4)
    assert found.rate > worst * (1 - slack)


@pytest.mark.parametrize("sampler", ["euler", "langevin"])
@pytest.mark.parametrize(("scenario", "energy", "hints"), CASES)
def test_no_pair_decays_more_slowly_than_the_rate(scenario, energy, hints, sampler):
    assert_holds(certify(scenario.replace(sampler=sampler)), energy, hints)


@by_coordinate
def well(x):
    return np.where(abs(x.real) < 1, 2 * (x**2 - 1) ** 2, 8 * (absolute(x) - 1) ** 2)


@pytest.mark.parametrize(
    ("keys", "energy"),
    [
        ({}, well),
        ({"step_size": 0.2, "jump": 0.05}, well),
        ({"step_size": 0.2}, well),
        (
            {"step_size": 0.1, "formula": "x^2/2+cos(3x)/2"},
            by_coordinate(lambda x: x**2 / 2 + cos(3 * x) / 2),
        ),
        (
            {"step_size": 0.1, "formula": "x^2/2+2abs(x)", "jump": 0.2},
            by_coordinate(lambda x: x**2 / 2 + 2 * absolute(x)),
        ),
        (
            {"step_size": 0.05, "formula": "x^2", "coupling": "synchronous"},
            by_coordinate(lambda x: x**2),
        ),
    ],
    ids=lambda value: str(value) * isinstance(value, dict),
)
def test_no_pair_of_malas_does_either(keys, energy):
    assert_holds(certify(Scenario(sampler="mala", dimension=1).replace(keys)), energy, [0])
