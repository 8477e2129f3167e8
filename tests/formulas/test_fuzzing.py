"""Random text is read or refused, and random formulas agree with SymPy."""

import operator
import re

import numpy as np
import pytest
import sympy
from hypothesis import assume, given, seed, settings
from hypothesis import strategies as st

from couplinglab import InputError, Scenario
from couplinglab.formulas.expression import compute, derivatives
from couplinglab.formulas.parser import coordinate, parse
from couplinglab.formulas.vocabulary import FUNCTIONS
from couplinglab.potentials.typed import Typed

PIECES = [*"xyzaeE_012.+-*/^()[]{}|‖,= ²⁻₁½√πβ−", "**", "x1", "1e9", "np.", "name", *FUNCTIONS]
LIKELY = ["x", "y", "a", "2", "+", "-", "/", "^2", "^", " ", "(x+1)", "|x|", "sin ", "e", "√", "½"]
PASTED = [r"\frac", r"\sum", "_i", "_{i=1}", "^d", "^3", "x_i", "x_{i+1}", "x_d", r"\|", "x", "i"]
PASTED += [
    "{",
    "}",
    "(",
    ")",
    "+",
    ",",
    " ",
    "2",
    "d",
    "^2",
    "sum",
    "dot(",
    "logsumexp(",
    "||",
    "_",
]
TEXTS = st.one_of(
    st.text(max_size=30),
    *(
        st.lists(st.sampled_from(pieces), max_size=9).map("".join)
        for pieces in (PIECES, LIKELY, PASTED)
    ),
)


def fuzzed(examples):
    return lambda test: seed(1)(settings(max_examples=examples, deadline=None, database=None)(test))


@fuzzed(2000)
@given(TEXTS)
def test_any_text_is_read_or_refused(text):
    try:
        potential = Typed(formula=text)
    except InputError as error:
        assert 0 <= getattr(error, "place", 0) <= len(text)
        return
    tex = potential.tex
    assert tex.count("{") == tex.count("}")
    assert tex.count(r"\left") == tex.count(r"\right")
    assert not re.search(r"\^\{[^{}]*\}\^", tex)
    scenario = Scenario(potential=potential, dimension=200)
    assert Scenario.from_link(scenario.to_link()) == scenario


X, Y = sympy.symbols("x y", real=True)
POINTS = np.array([[0.37, 1.21], [1.63, -0.58], [-0.83, 0.29]])
_UNARY = {name: getattr(sympy, name) for name in ("exp", "log", "sqrt", "sin", "cos", "tan")}
_UNARY |= {"sinh": sympy.sinh, "cosh": sympy.cosh, "tanh": sympy.tanh, "atan": sympy.atan}
_UNARY |= {"abs": lambda a: sympy.Piecewise((a, a > 0), (-a, True)), "-": operator.neg}
_BINARY = {
    "({}) + ({})": operator.add,
    "({}) − ({})": operator.sub,
    "({})({})": operator.mul,
    "({})/({})": operator.truediv,
    "({})**({})": operator.pow,
    "max({}, {})": lambda a, b: sympy.Piecewise((a, a > b), (b, True)),
    "min({}, {})": lambda a, b: sympy.Piecewise((a, a < b), (b, True)),
}
_LEAVES = {"x": X, "y": Y, "xy": X * Y, "x²": X**2, "2": 2, "1.5": 1.5, "-3": -3, "0.7": 0.7}


def _grown(trees):
    return st.tuples(st.sampled_from(list(_UNARY)), trees) | st.tuples(
        st.sampled_from(list(_BINARY)), trees, trees
    )


TREES = _grown(st.recursive(st.sampled_from(list(_LEAVES)), _grown, max_leaves=4))


def as_text(tree):
    if isinstance(tree, str):
        return tree
    template = tree[0] if tree[0] in _BINARY else tree[0] + "({})"
    return template.format(*map(as_text, tree[1:]))


def as_sympy(tree):
    if isinstance(tree, str):
        return sympy.S.One * _LEAVES[tree]
    return (_UNARY | _BINARY)[tree[0]](*map(as_sympy, tree[1:]))


def readable(tree):
    """The formula and its U and ∇U at POINTS, if all are of a moderate size somewhere."""
    try:
        text = as_text(tree) + " + x + y"
        expression = parse(text).expression
    except InputError:
        assume(False)
    roots = [expression, *derivatives(expression, [coordinate(0), coordinate(1)])]
    values = {"x1": POINTS[:, 0], "x2": POINTS[:, 1]}
    results = np.column_stack([compute(root, values) + np.zeros(len(POINTS)) for root in roots])
    moderate = (abs(results) < 1e4).all(axis=1)
    assume(moderate.any())
    return text, POINTS[moderate], results[moderate]


@fuzzed(120)
@given(TREES)
def test_values_and_derivatives_agree_with_sympy(tree):
    _, points, results = readable(tree)
    theirs = as_sympy(tree) + X + Y
    at = dict(zip((X, Y), points[0], strict=True))
    expected = [complex(part.subs(at)) for part in (theirs, theirs.diff(X), theirs.diff(Y))]
    assert list(results[0]) == pytest.approx(expected, rel=1e-8, abs=1e-10)


@fuzzed(40)
@given(TREES)
def test_compiled_code_agrees_with_numpy(tree):
    text, points, results = readable(tree)
    compiled = np.column_stack(Typed(formula=text).evaluate(points))
    np.testing.assert_allclose(compiled, results, rtol=1e-8, atol=1e-10)
