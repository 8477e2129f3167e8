"""Sums over the coordinates, as nodes of an expression that holds for every dimension.

A "sum" node has a term and the first and last index. A "logsum" is the logarithm of the sum of its
term's exponentials. A term may hold other sums, but they do not see its index.
"""

from functools import partial, reduce

from couplinglab.formulas.expression import (
    ONE,
    Expression,
    apply,
    compute,
    in_order,
    number,
    substitute,
    symbol,
)

DIMENSION, INDEX = symbol("#dimension"), symbol("#index")
# The operation that joins the terms of each kind of sum.
JOINED_BY = {"sum": "add", "logsum": "logaddexp"}


def coordinate(index: int) -> Expression:
    """The symbol of a coordinate, counted from 0."""
    return symbol(f"x{index + 1}")


def element(offset: int = 0) -> Expression:
    """The symbol of the coordinate `offset` places after a sum's index."""
    return symbol(f"#x{offset:+}")


SUM_OF_SQUARES = apply("sum", element() ** 2, ONE, DIMENSION)


def sums_in(root: Expression) -> list[Expression]:
    """Inner sums come first."""
    return [node for node in in_order([root]) if node.operation in JOINED_BY]


def offsets_in(term: Expression) -> list[int]:
    """Of the elements that `term` reads, outside any inner sum."""
    own = substitute(term, dict.fromkeys(sums_in(term), symbol("#inner")))
    return [int(node.name[2:]) for node in in_order([own]) if node.name.startswith("#x")]


def in_dimension(limit: Expression, dimension: int) -> int:
    return int(compute(limit, {DIMENSION.name: dimension}))


def written_out(root: Expression, dimension: int) -> Expression:
    """`root` in the coordinates alone, with every term of every sum."""
    known = {DIMENSION: number(dimension)}
    for node in sums_in(root):
        term, first, last = node.arguments
        offsets, terms = offsets_in(term), []
        for i in range(in_dimension(first, dimension), in_dimension(last, dimension) + 1):
            elements = {element(offset): coordinate(i - 1 + offset) for offset in offsets}
            terms.append(substitute(term, {**known, **elements, INDEX: number(i)}))
        known[node] = reduce(partial(apply, JOINED_BY[node.operation]), terms)
    return substitute(root, known)
