"""Rewriting logarithms and quotients of exponentials, so that no step on the way overflows.

A part that holds exponentials is carried as factor·exp(exponent). Products add the exponents, and
sums join them by `logaddexp`. Every rule is an identity, and adds no kink.
"""

from collections.abc import Callable
from typing import NamedTuple

from couplinglab.formulas.expression import ONE, ZERO, Expression, apply, in_order, substitute

# It stands for the logarithm of a weight of 0, since two infinities could not be compared.
_LOG_OF_ZERO = -1e30


class _Scaled(NamedTuple):
    factor: Expression
    exponent: Expression


def stabilised(root: Expression, is_variable: Callable[[Expression], bool]) -> Expression:
    """The same function as `root`. Symbols that are not variables are constants, of any sign."""
    done: dict[Expression, Expression] = {}
    scaled: dict[Expression, _Scaled] = {}
    varying: set[Expression] = set()

    def as_scaled(node: Expression) -> _Scaled:
        if node in scaled or node in varying:
            return scaled.get(node, _Scaled(done[node], ZERO))
        size = apply("max", apply("log", apply("abs", done[node])), _LOG_OF_ZERO)
        return _Scaled(apply("sign", done[node]), size)

    root = _without_complements(root)
    for node in in_order([root]):
        done[node], operation = node, node.operation
        if is_variable(node) or varying.intersection(node.arguments):
            varying.add(node)
        if not node.arguments:
            continue
        arguments = [done[argument] for argument in node.arguments]
        done[node] = apply(operation, *arguments)
        held = [argument in scaled for argument in node.arguments]
        if form := _exponential(operation, arguments):
            scaled[node] = form
        elif operation == "log" and held[0]:
            factor, exponent = scaled[node.arguments[0]]
            done[node] = apply("log", factor) + exponent
        elif operation == "sum" and held[0]:
            factor, exponent = scaled[node.arguments[0]]
            if not any(map(is_variable, in_order([factor]))):
                scaled[node] = _Scaled(factor, apply("logsum", exponent, *arguments[1:]))
        elif operation in ("add", "subtract", "multiply") and any(held):
            scaled[node] = _joined(operation, *map(as_scaled, node.arguments))
        elif operation in ("negate", "abs", "reciprocal", "sqrt", "power") and held[0]:
            scaled[node] = _raised(operation, scaled[node.arguments[0]], arguments[1:])
        if node in scaled and _can_cancel(node, held):
            done[node] = scaled[node].factor * apply("exp", scaled[node].exponent)
    return done[root]


def _without_complements(root: Expression) -> Expression:
    """1 − p loses every digit as a logistic p or a tanh nears 1, so it is written as a quotient."""
    better: dict[Expression, Expression] = {}
    for node in in_order([root]):
        if quotient := _complement(node):
            better[node] = substitute(quotient, better)
    return substitute(root, better)


def _complement(node: Expression) -> Expression | None:
    if node.operation not in ("add", "subtract") or ONE not in node.arguments:
        return None
    p = node.arguments[node.arguments[0] is ONE]
    if node.operation == "add":
        return _twice_logistic(p.arguments[0] * 2) if p.operation == "tanh" else None
    if node.arguments[0] is not ONE:
        return None
    if p.operation == "tanh":
        return _twice_logistic(p.arguments[0] * -2)
    if p.operation == "power" and p.arguments[0].operation == "tanh" and p.arguments[1].value == 2:
        return apply("cosh", *p.arguments[0].arguments) ** -2
    top, below = p.arguments if p.operation == "multiply" else (ONE, p)
    if below.operation == "reciprocal" and (total := below.arguments[0]).operation == "add":
        a, b = total.arguments
        if top in (a, b) and "exp" in (a.operation, b.operation):
            return (b if top is a else a) * below
    return None


def _twice_logistic(a: Expression) -> Expression:
    return apply("reciprocal", apply("exp", -a) + 1) * 2


def _exponential(operation: str, arguments: list[Expression]) -> _Scaled | None:
    a = arguments[0]
    if operation == "exp":
        return _Scaled(ONE, a)
    if operation == "power" and a.value > 0:
        return _Scaled(ONE, arguments[1] * apply("log", a))
    if operation in ("cosh", "sinh"):
        factor = ONE if operation == "cosh" else apply("tanh", a)
        return _Scaled(factor, apply("logaddexp", a, -a) - apply("log", 2))
    return None


def _joined(operation: str, a: _Scaled, b: _Scaled) -> _Scaled:
    if operation == "multiply":
        return _Scaled(a.factor * b.factor, a.exponent + b.exponent)
    other = b.factor if operation == "add" else -b.factor
    lead, exponent = a.exponent - b.exponent, apply("logaddexp", a.exponent, b.exponent)
    if a.factor is other:
        return _Scaled(other, exponent)
    if a.factor is -other:
        return _Scaled(a.factor * apply("tanh", lead / 2), exponent)
    return _Scaled(a.factor * apply("sigmoid", lead) + other * apply("sigmoid", -lead), exponent)


def _raised(operation: str, a: _Scaled, power: list[Expression]) -> _Scaled:
    degree = power[0] if power else {"reciprocal": -1.0, "sqrt": 0.5}.get(operation, 1.0)
    factor = ONE if power and a.factor is ONE else apply(operation, a.factor, *power)
    return _Scaled(factor, a.exponent * degree)


def _can_cancel(node: Expression, held: list[bool]) -> bool:
    """Whether it can be of a moderate size where its arguments overflow."""
    if node.operation == "power":
        return held[0] and node.arguments[1].value < 1
    return node.operation in ("reciprocal", "sqrt", "multiply") and all(held)
