"""Which typed potentials get an exact rate, which a regional one, and which none."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from couplinglab import PythonPotential, Scenario, certify, decay, simulate
from couplinglab.formulas.expression import OPERATIONS, apply, compute, symbol
from couplinglab.formulas.intervals import ranges_of
from couplinglab.potentials.landscape import landscape
from couplinglab.theory.geometry import geometry_of
from couplinglab.theory.handles import starting_handles
from tests.theory.attack import mala_rates

SPRINGS = "x1^2 + sum_{i=1}^{d-1} (x_i - x_{i+1})^2"


def typed(formula, dimension=1, **keys):
    return Scenario.from_keys({"formula": formula, "dimension": dimension} | keys)


@pytest.mark.parametrize("sampler", ["euler", "langevin"])
@pytest.mark.parametrize("d", [2, 20, 200])
def test_a_chain_of_springs_has_the_rate_of_its_slowest_mode(d, sampler):
    found = certify(typed(SPRINGS, d, sampler=sampler))
    assert found.status == "certified"
    assert found.rate == pytest.approx(4 * np.sin(np.pi / (4 * d + 2)) ** 2, rel=1e-4)


@pytest.mark.parametrize(
    ("formula", "d", "rate"),
    [
        ("a (x - 1e5)^2/2 + abs(y - x)^2/2", 2, (3 - 5**0.5) / 4),
        ("5|x|^2 - 4x1 x2", 1000, 3),
        ("9x^2", 7, 2),
        # The stiff direction overshoots: a step keeps |1 − 0.01·398/2| of it.
        ("199x^2 + 2y^2", 2, 1),
    ],
)
def test_quadratic_formulas_are_exact(formula, d, rate):
    found = certify(typed(formula, d, coupling="synchronous"))
    assert (found.status, found.rate) == ("certified", pytest.approx(rate, rel=1e-6))


KINKED = [
    *("x^2/2 + 2abs(x)", "x^2 - abs(x - 1)", "x^2 + max(x, 2x)", "x^2 + min(x, 0.3)"),
    *("x^2 + sqrt(x^2)", "x^2 + abs(x)^1.5", "x^2 + (x^2)^0.8", "x^2 + abs(sin 3x)/100"),
    *("|x|^2 + |x|", "x^2 + y^2 + abs(x - y)", "x^2 + y^2 + max(x^2 + y^2, 1)"),
]


@pytest.mark.parametrize("formula", KINKED)
def test_a_kink_leaves_no_rate_without_a_jump(formula):
    for sampler in ("euler", "langevin", "mean-field", "mala"):
        d = 2 if "y" in formula or "|" in formula else 1
        found = certify(typed(formula, d, sampler=sampler, metric="linear"))
        assert (found.status, found.rate, found.fallback) == ("none", None, None)
        assert "kink" in found.reason or (sampler, d) == ("mala", 2)


@pytest.mark.parametrize("formula", ["x^2 + abs(x)^3", "x^2 + max(x, 0)^2", "x^2 + abs(x - 50)"])
def test_a_change_of_branch_that_is_smooth_or_far_away_keeps_its_rate(formula):
    assert certify(typed(formula)).rate > 0.999


@pytest.mark.parametrize("sampler", ["euler", "langevin", "mala"])
@pytest.mark.parametrize("formula", ["x^2/2 + 2abs(x)", "x^2/2 + 2sqrt(x^2 + 1e-7)"])
def test_close_pairs_across_a_kink_stay_under_any_line_that_is_drawn(formula, sampler):
    scenario = typed(formula, sampler=sampler, x0=-1e-3, y0=1e-3, duration=0.2, pairs=4096)
    for jump in (0, 0.1):
        result = decay(simulate(scenario.replace(jump=jump)))
        assert result.bound is not None or not jump or sampler == "mala"
        assert result.bound is None or (result.band[0] <= 1.002 * result.bound).all()


@pytest.mark.parametrize(
    ("formula", "d", "words"),
    [
        ("sum_i (x_i^2 - 1)^2 + sum_{i=1}^{d-1} (x_i - x_{i+1})^2", 10, "ties 10 coordinates"),
        ("x1^2 + sum_{i=1}^{d-1} (x_{i+1} - x_i^2/10)^2", 30, "ties 30 coordinates"),
        ("x^2 + y^2 + sin(300 x y)/1e6", 2, "too many fine features"),
        ("x^2.5 + y^2 + x y", 2, "singular or undefined"),
        ("x^2 + 1/x^2", 1, "singular or undefined near (0)"),
    ],
)
def test_no_rate_rests_on_a_search_that_cannot_be_trusted(formula, d, words):
    found = certify(typed(formula, d))
    assert (found.status, found.rate, found.best_rate) == ("none", None, None)
    assert words in found.reason
    assert len(starting_handles(found)) == 7


@pytest.mark.parametrize("d", [5, 300])
def test_the_box_holds_the_low_region_of_every_coordinate(d):
    scenario = typed("sum((x_i - 20)^4/4 + (x_i - 20)^2/2)", d, x0=19, y0=21)
    low, high = geometry_of(scenario).box
    # There one coordinate's U is 16.
    reach = (65**0.5 - 1) ** 0.5
    assert (low < 20 - reach).all() and (high > 20 + reach).all()
    assert 0.5 < certify(scenario).rate < 0.8


def test_the_low_region_of_a_chain_of_springs_reaches_along_its_soft_mode():
    found = landscape(typed(SPRINGS, 40).potential, 40, 16.0)
    # Coordinate i has the variance i/2.
    assert found.high == pytest.approx(np.sqrt(16 * np.arange(1, 41)), rel=0.02)


@pytest.mark.parametrize("sampler", ["euler", "mala"])
@pytest.mark.parametrize("scale", [1e-5, 1e4])
def test_a_rate_follows_a_change_of_units(scale, sampler):
    def rate(unit):
        keys = {"step_size": 0.01 * unit**2, "x0": -unit, "y0": unit, "sampler": sampler}
        return certify(typed(f"2((x/{unit})^2 - 1)^2", **keys)).rate * unit**2

    assert rate(scale) == pytest.approx(rate(1.5), rel=0.02)


def test_a_search_of_code_gives_only_an_estimate():
    potential = PythonPotential(lambda x: x @ x, lambda x: 2 * x, 2)
    result = decay(simulate(Scenario(potential=potential, pairs=128, duration=1)))
    assert (result.certificate.status, result.bound) == ("estimated", None)
    assert result.certificate.rate == pytest.approx(1, rel=0.02)


def test_mala_has_no_rate_where_a_pair_between_ripples_moves_apart():
    found = certify(typed("x^2/2 + cos(5x)", sampler="mala", step_size=0.2))
    x = np.linspace(-5.5, -4.5, 41)[:, None]
    rates = mala_rates(found, lambda x: (x**2 / 2 + np.cos(5 * x))[..., 0], x, x - 0.375)
    assert found.status == "none"
    assert found.rate <= rates.min() < 0


@pytest.mark.parametrize("sampler", ["euler", "langevin"])
@pytest.mark.parametrize(("width", "stiffness"), [(1, 4), (0.37, 20), (2.9, 19), (1.3, 0.7)])
def test_the_flat_wells_rate_holds_at_the_corner_of_kappa(width, stiffness, sampler):
    potential = {"name": "flat-well", "half_width": width, "stiffness": stiffness}
    found = certify(Scenario(sampler=sampler, potential=potential, step_size=0.002))
    radii = 2 * width + np.linspace(-0.05, 0.05, 2001)
    assert found.rate <= found.inequality.local_rates(found.f, radii).min() * (1 + 1e-6)


@pytest.mark.parametrize("operation", OPERATIONS)
@settings(max_examples=25)
@given(st.lists(st.floats(-8, 8), min_size=4, max_size=4), st.sampled_from([-3, -0.5, 2, 2.5, 3]))
def test_intervals_hold_every_value(operation, ends, exponent):
    x, y = symbol("x"), symbol("y")
    ends = np.sort(np.reshape(ends, (2, 2, 1)), axis=1)
    count = OPERATIONS[operation].partials.__code__.co_argcount
    roots = [apply(operation, *[x, y][:count])] + [x**exponent] * (operation == "power")
    grid = {"x": np.linspace(*ends[0], 33), "y": np.linspace(*ends[1], 33).T}
    for root in roots[int(operation == "power" and ends[0].min() <= 0) :]:
        low, high = ranges_of([root], {x: tuple(ends[0]), y: tuple(ends[1])})[root]
        values = compute(root, grid)
        values = values[np.isfinite(values)]
        slack = 1e-9 * (1 + abs(values))
        assert not ((values < low - slack) | (values > high + slack)).any()
