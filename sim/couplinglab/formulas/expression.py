"""Expressions as shared graphs, and their symbolic derivatives.

Nothing is expanded or rewritten beyond zeros, ones and constants, so the work is linear in the
size of a formula. That bound is why a computer algebra system is not used on text from a link.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import numpy as np


@dataclass(frozen=True, eq=False, repr=False)
class Expression:
    """A number, a symbol, an operation from OPERATIONS, or a sum. Equal ones are one object."""

    operation: str
    arguments: tuple[Expression, ...] = ()
    value: float = 0.0
    name: str = ""

    def __add__(self, other: Expression | float) -> Expression:
        return apply("add", self, other)

    def __sub__(self, other: Expression | float) -> Expression:
        return apply("subtract", self, other)

    def __mul__(self, other: Expression | float) -> Expression:
        return apply("multiply", self, other)

    def __truediv__(self, other: Expression | float) -> Expression:
        return self * apply("reciprocal", other)

    def __pow__(self, other: Expression | float) -> Expression:
        return apply("power", self, other)

    def __neg__(self) -> Expression:
        return apply("negate", self)


@dataclass(frozen=True)
class Operation:
    """How to compute it on arrays, how to write it in a kernel, and its partial derivatives."""

    on_arrays: Callable[..., Any]
    code: str
    partials: Callable[..., tuple[Expression | float, ...]]


def _function(name: str, derivative: Callable[[Expression], Expression]) -> Operation:
    return Operation(getattr(np, name), f"elementary.{name}({{}})", lambda a: (derivative(a),))


def _steps(a: Expression, b: Expression) -> tuple[Expression, Expression]:
    return apply("step", a - b), ONE - apply("step", a - b)


OPERATIONS: dict[str, Operation] = {
    "add": Operation(np.add, "{} + {}", lambda a, b: (1, 1)),
    "subtract": Operation(np.subtract, "{} - {}", lambda a, b: (1, -1)),
    "multiply": Operation(np.multiply, "{} * {}", lambda a, b: (b, a)),
    "negate": Operation(np.negative, "-{}", lambda a: (-1,)),
    "reciprocal": Operation(np.reciprocal, "1.0 / {}", lambda a: (-((ONE / a) ** 2),)),
    "power": Operation(
        np.power,
        "elementary.power({}, {})",
        lambda a, b: (b * a ** (b - 1), a**b * apply("log", a)),
    ),
    "sqrt": Operation(np.sqrt, "math.sqrt({})", lambda a: (number(0.5) / apply("sqrt", a),)),
    "exp": _function("exp", lambda a: apply("exp", a)),
    "log": _function("log", lambda a: ONE / a),
    "sin": _function("sin", lambda a: apply("cos", a)),
    "cos": _function("cos", lambda a: -apply("sin", a)),
    "tan": _function("tan", lambda a: apply("tan", a) ** 2 + 1),
    "sinh": _function("sinh", lambda a: apply("cosh", a)),
    "cosh": _function("cosh", lambda a: apply("sinh", a)),
    "tanh": _function("tanh", lambda a: ONE - apply("tanh", a) ** 2),
    "atan": Operation(np.arctan, "math.atan({})", lambda a: (ONE / (a**2 + 1),)),
    "abs": Operation(np.abs, "abs({})", lambda a: (apply("sign", a),)),
    "max": Operation(np.maximum, "{1} if {0} < {1} else {0}", _steps),
    "min": Operation(np.minimum, "{1} if {0} > {1} else {0}", lambda a, b: _steps(b, a)),
    "logaddexp": Operation(
        np.logaddexp,
        "elementary.logaddexp({}, {})",
        lambda a, b: (apply("sigmoid", a - b), apply("sigmoid", -(a - b))),
    ),
    "sigmoid": Operation(
        lambda a: np.exp(-np.logaddexp(0.0, -a)),
        "elementary.sigmoid({})",
        lambda a: (apply("sigmoid", a) * apply("sigmoid", -a),),
    ),
    # These two cannot be typed. Their jumps are not differentiated.
    "sign": Operation(np.sign, "1.0 if {0} > 0 else (-1.0 if {0} < 0 else 0.0)", lambda a: (0,)),
    "step": Operation(lambda a: np.heaviside(a, 0.0), "1.0 if {} > 0 else 0.0", lambda a: (0,)),
}

_SHARED: WeakValueDictionary[tuple[Any, ...], Expression] = WeakValueDictionary()
_SHARING = threading.Lock()


def _shared(*fields: Any) -> Expression:
    with _SHARING:
        return _SHARED.setdefault(fields, Expression(*fields))


def number(value: float) -> Expression:
    return _shared("number", (), float(value))


def symbol(name: str) -> Expression:
    return _shared("symbol", (), 0.0, name)


ZERO: Expression = number(0)
ONE: Expression = number(1)


def apply(operation: str, *operands: Expression | float) -> Expression:
    arguments = tuple(a if isinstance(a, Expression) else number(a) for a in operands)
    if all(a.operation == "number" for a in arguments):
        with np.errstate(all="ignore"):
            return number(OPERATIONS[operation].on_arrays(*(a.value for a in arguments)))
    return _shortcut(operation, arguments[0], arguments[-1]) or _shared(operation, arguments)


def _shortcut(operation: str, a: Expression, b: Expression) -> Expression | None:
    if operation == "add":
        return {a: b, b: a}.get(ZERO)
    if operation == "subtract":
        return a if b is ZERO else (-b if a is ZERO else None)
    if operation == "multiply":
        return ZERO if ZERO in (a, b) else {a: b, b: a}.get(ONE)
    if operation == "power":
        return {ZERO: ONE, ONE: a}.get(b)
    return None


def in_order(roots: Iterable[Expression]) -> list[Expression]:
    """Every node under `roots` once, each after its arguments."""
    seen: dict[Expression, None] = {}
    pending = list(roots)[::-1]
    while pending:
        missing = [a for a in pending[-1].arguments if a not in seen]
        if missing:
            pending += missing[::-1]
        else:
            seen[pending.pop()] = None
    return list(seen)


def derivatives(root: Expression, variables: Iterable[Expression]) -> list[Expression]:
    """∂root/∂variable for each variable, by one backward sweep of the chain rule."""
    slopes = {root: ONE}
    for node in reversed(in_order([root])):
        if node.arguments:
            partials = OPERATIONS[node.operation].partials(*node.arguments)
            for argument, partial in zip(node.arguments, partials, strict=True):
                slopes[argument] = slopes.get(argument, ZERO) + slopes[node] * partial
    return [slopes.get(variable, ZERO) for variable in variables]


def substitute(root: Expression, replacements: Mapping[Expression, Expression]) -> Expression:
    done = dict(replacements)
    for node in in_order([root]):
        if node not in done:
            arguments = [done[argument] for argument in node.arguments]
            done[node] = apply(node.operation, *arguments) if arguments else node
    return done[root]


def compute(root: Expression, values: Mapping[str, Any]) -> Any:
    """The value of `root` by NumPy, given a float or an array for each symbol."""
    done: dict[Expression, Any] = {}
    with np.errstate(all="ignore"):
        for node in in_order([root]):
            if node.arguments:
                done[node] = OPERATIONS[node.operation].on_arrays(*map(done.get, node.arguments))
            else:
                done[node] = values[node.name] if node.name else node.value
    return done[root]
