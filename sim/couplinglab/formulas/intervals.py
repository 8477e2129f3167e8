"""Interval arithmetic on many boxes at once: the range of every node of an expression.

Ranges may be too wide, and ignore rounding. NaN means that nothing is known.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from couplinglab.arrays import Floats
from couplinglab.formulas.expression import OPERATIONS, Expression, in_order

Range = tuple[Floats, Floats]

# These never fall as an argument grows.
_RISING = (
    *("add", "max", "min", "logaddexp"),
    *("exp", "sinh", "tanh", "atan", "sigmoid", "sign", "step"),
)


def magnitude(a: Range) -> Range:
    """The range of the distance from 0."""
    return np.maximum(np.maximum(a[0], -a[1]), 0.0), np.maximum(-a[0], a[1])


def _product(a: Range, b: Range) -> Range:
    p, q, r, s = a[0] * b[0], a[0] * b[1], a[1] * b[0], a[1] * b[1]
    return reduce(np.minimum, (p, q, r, s)), reduce(np.maximum, (p, q, r, s))


def _reciprocal(a: Range) -> Range:
    has_pole = (a[0] <= 0) & (a[1] >= 0)
    return np.where(has_pole, -np.inf, 1 / a[1]), np.where(has_pole, np.inf, 1 / a[0])


def _where_defined(function: Callable[[Floats], Floats]) -> Callable[[Range], Range]:
    return lambda a: (function(np.maximum(a[0], 0.0)), function(a[1]))


def _power(a: Range, b: Range) -> Range:
    if np.ndim(b[0]):
        low, high = _product(_where_defined(np.log)(a), b)
        return np.exp(low), np.exp(high)
    n = abs(b[0])
    if n % 1:
        rising = _where_defined(lambda base: base**n)(a)
    else:
        low, high = a if n % 2 else magnitude(a)
        rising = low**n, high**n
    return rising if b[0] >= 0 else _reciprocal(rising)


def _cosine(a: Range) -> Range:
    first, last = np.cos(a[0]), np.cos(a[1])

    def passes(angle: float) -> NDArray[np.bool_]:
        return np.floor((a[1] - angle) / math.tau) > np.floor((a[0] - angle) / math.tau)

    low = np.where(passes(math.pi), -1.0, np.minimum(first, last))
    return low, np.where(passes(0.0), 1.0, np.maximum(first, last))


def _sine(a: Range) -> Range:
    return _cosine((a[0] - math.pi / 2, a[1] - math.pi / 2))


def _rising(name: str) -> Callable[..., Range]:
    return lambda *ranges: tuple(
        OPERATIONS[name].on_arrays(*ends) for ends in zip(*ranges, strict=True)
    )


RULES: dict[str, Callable[..., Range]] = {
    **{name: _rising(name) for name in _RISING},
    "subtract": lambda a, b: (a[0] - b[1], a[1] - b[0]),
    "negate": lambda a: (-a[1], -a[0]),
    "multiply": _product,
    "reciprocal": _reciprocal,
    "power": _power,
    "sqrt": _where_defined(np.sqrt),
    "log": _where_defined(np.log),
    "abs": magnitude,
    "cosh": lambda a: _rising("cosh")(magnitude(a)),
    "cos": _cosine,
    "sin": _sine,
    "tan": lambda a: _product(_sine(a), _reciprocal(_cosine(a))),
}


def ranges_of(
    roots: Iterable[Expression], symbols: Mapping[Expression, Range]
) -> dict[Expression, Range]:
    """The range of every node under `roots`, given that of each symbol."""
    found = dict(symbols)
    with np.errstate(all="ignore"):
        for node in in_order(roots):
            if node.operation == "number":
                found[node] = (np.asarray(node.value),) * 2
            elif node.operation == "multiply" and node.arguments[0] is node.arguments[1]:
                found[node] = _power(found[node.arguments[0]], (np.asarray(2.0),) * 2)
            elif node.arguments:
                found[node] = RULES[node.operation](*(found[a] for a in node.arguments))
    return found
