"""A typed formula, read and checked against the limits."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.errors import InputError
from couplinglab.formulas.expression import Expression, compute, in_order, substitute, symbol
from couplinglab.formulas.grammar import is_variable
from couplinglab.formulas.stable import stabilised
from couplinglab.formulas.sums import DIMENSION, SUM_OF_SQUARES, coordinate, sums_in, written_out
from couplinglab.formulas.vectors import read

# These keep the time to compile a formula and its gradient to a second or two.
MAX_OPERATIONS = 400
FUNCTION_COST = 8
_ARITHMETIC = ("add", "subtract", "multiply", "negate")

# The sum of the squares of the coordinates after the last one that a formula names.
REST = symbol("#rest")


@dataclass(frozen=True)
class Formula:
    """An expression in the first `head` coordinates, in REST, and in the names in `sliders`.

    One that `has_sums` holds those of sums.py in place of REST, and needs `head` coordinates.
    """

    expression: Expression
    tex: str
    head: int
    sliders: tuple[str, ...]
    uses_length: bool
    has_sums: bool = False

    def __call__(
        self, points: Floats, sliders: Mapping[str, float | Floats] | None = None
    ) -> Floats:
        """Its values at `points`, whose last axis holds the coordinates."""
        if self.has_sums:
            return in_coordinates(self, points.shape[-1])(points, sliders)
        values = {coordinate(i).name: points[..., i] for i in range(self.head)}
        if self.uses_length:
            rest = points[..., self.head :]
            values[REST.name] = np.einsum("...i,...i", rest, rest)
        result = compute(self.expression, {**(sliders or {}), **values})
        return np.broadcast_to(result, points.shape[:-1])


@lru_cache(maxsize=16)
def in_coordinates(formula: Formula, dimension: int) -> Formula:
    """The same formula with its sums, if it has any, written out term by term."""
    if not formula.has_sums:
        return formula
    if dimension < formula.head:
        raise InputError(f"The formula needs {formula.head} coordinates or more.")
    expression = written_out(formula.expression, dimension)
    return replace(formula, expression=expression, head=dimension, has_sums=False)


@lru_cache(maxsize=256)
def parse(text: str) -> Formula:
    """Read a formula, or raise an InputError that points at the mistake."""
    term, reader = read(text)
    squares = sum((coordinate(i) ** 2 for i in range(reader.head)), REST)
    expression = substitute(term.expression, {SUM_OF_SQUARES: squares})
    if has_sums := bool(sums_in(expression)) or DIMENSION in in_order([expression]):
        expression = term.expression
    nodes = in_order([expression])
    if (size := sum(map(_cost, nodes))) > MAX_OPERATIONS:
        raise InputError(
            f"The formula takes {size:,} operations, with a function counted as {FUNCTION_COST};"
            f" the limit is {MAX_OPERATIONS}."
        )
    sliders = tuple(name.lower() for name in reader.sliders.values())
    expression = stabilised(expression, is_variable)
    return Formula(expression, term.tex, reader.head, sliders, has_sums or REST in nodes, has_sums)


def _cost(node: Expression) -> int:
    if not node.arguments or node.operation in _ARITHMETIC:
        return bool(node.arguments)
    is_monomial = node.operation == "power" and node.arguments[1].value in range(2, 9)
    return 2 if is_monomial else FUNCTION_COST
