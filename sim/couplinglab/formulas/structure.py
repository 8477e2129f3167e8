"""What an expression is made of: its terms, its variables and its degree.

Every symbol is taken for a variable, so put numbers in place of the sliders first.
"""

import math
from collections import defaultdict

from couplinglab.formulas.expression import Expression, in_order


def terms_of(root: Expression) -> list[Expression]:
    """Terms that add up to `root`, less a constant. Constant factors are multiplied in."""
    weights: dict[Expression, float] = defaultdict(float, {root: 1.0})
    terms = []
    for node in reversed(in_order([root])):
        if not (weight := weights.get(node)) or node.operation == "number":
            continue
        if factors := _linear_in_arguments(node):
            for argument, factor in zip(node.arguments, factors, strict=True):
                weights[argument] += weight * factor
        else:
            terms.append(node * weight)
    return terms


def _linear_in_arguments(node: Expression) -> tuple[float, ...]:
    if node.operation == "multiply" and any(a.operation == "number" for a in node.arguments):
        return node.arguments[1].value, node.arguments[0].value
    return {"add": (1, 1), "subtract": (1, -1), "negate": (-1,)}.get(node.operation, ())


def symbols_in(root: Expression) -> list[Expression]:
    return [node for node in in_order([root]) if node.operation == "symbol"]


def degrees_in(root: Expression) -> dict[Expression, float]:
    """The degree of every node as a polynomial, or ∞ if it is not written as one."""
    degrees: dict[Expression, float] = {}
    for node in in_order([root]):
        of_arguments = [degrees[argument] for argument in node.arguments]
        if not node.arguments:
            degrees[node] = float(node.operation == "symbol")
        elif node.operation in ("add", "subtract", "negate"):
            degrees[node] = max(of_arguments)
        elif node.operation == "multiply":
            degrees[node] = sum(of_arguments)
        elif node.operation == "power" and (n := node.arguments[1].value) > 0 and n % 1 == 0:
            base = node.arguments[0]
            is_undone = n % 2 == 0 and base.operation == "abs"
            degrees[node] = n * degrees[base.arguments[0] if is_undone else base]
        else:
            degrees[node] = math.inf
    return degrees


def is_quadratic(root: Expression) -> bool:
    return degrees_in(root)[root] <= 2
