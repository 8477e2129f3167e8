"""The code of a formula that sums over the coordinates, as loops that serve every dimension.

The chain rule runs forwards through the sums for their totals, and backwards for the gradient.
The source is made of fixed templates, numbered variables and floats. No typed text enters it.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from textwrap import indent

from couplinglab.formulas.expression import (
    ONE,
    Expression,
    apply,
    derivatives,
    in_order,
    substitute,
    symbol,
)
from couplinglab.formulas.sums import (
    DIMENSION,
    INDEX,
    JOINED_BY,
    in_dimension,
    sums_in,
)

Statements = Callable[
    [Sequence[Expression], Mapping[Expression, str], Mapping[Expression, str]],
    tuple[list[str], list[str]],
]
_FIXED = {DIMENSION: "float(head)", INDEX: "i + 1.0"}
_EMPTY = {"sum": 0.0, "logsum": -1e300}


@dataclass(frozen=True)
class Dialect:
    """How one kind of kernel spells things. `head` holds the dimension.

    `point`, `slope` and `cell` are templates for a coordinate, its partial derivative and a running
    total, given its number. `statements` takes roots, the code of varying symbols and that of fixed
    ones. `each` is a loop around every step, and `energy` is where U goes, if it is wanted.
    """

    point: str
    slope: str
    cell: str
    statements: Statements
    constant: str = "{!r}"
    add: str = "{} + {}"
    logaddexp: str = "elementary.logaddexp({}, {})"
    each: str = ""
    energy: str = ""


def _row(node: Expression) -> str:
    """The code for the number of the coordinate that `node` stands for, if it does."""
    if node.name.startswith("#x"):
        return f"(i + {int(node.name[2:])})"
    is_coordinate = node.name.startswith("x") and node.name[1:].isdigit()
    return str(int(node.name[1:]) - 1) if is_coordinate else ""


def _span(node: Expression) -> str:
    ends = [(in_dimension(end, 0), in_dimension(end, 1)) for end in node.arguments[1:]]
    first, last = (f"{at_0} + {at_1 - at_0} * head" for at_0, at_1 in ends)
    return f"for i in range({first} - 1, {last}):"


def cell_count(energy: Expression) -> int:
    return 2 * len(sums_in(energy))


def looped(energy: Expression, dialect: Dialect, fixed: Mapping[Expression, str]) -> list[str]:
    """Lines that write ∇U, given the code of the sliders."""
    sums = sums_in(energy)
    totals = {node: symbol(f"#total {k}") for k, node in enumerate(sums)}
    weights = {total: symbol(f"#weight {k}") for k, total in enumerate(totals.values())}
    cells = {name: dialect.cell.format(k) for k, name in enumerate([*weights, *weights.values()])}
    inputs = {node: dialect.point.format(_row(node)) for node in in_order([energy]) if _row(node)}
    slopes = {node: dialect.slope.format(_row(node)) for node in inputs}
    slopes |= {total: cells[weight] for total, weight in weights.items()}

    known = {**_FIXED, **fixed}

    def in_loops(lines: list[str], span: str = "") -> list[str]:
        for loop in filter(None, (dialect.each, span)):
            lines = [loop, *(indent(line, "    ") for line in lines)]
        return lines

    def step(updates: list[tuple[str, str, Expression]], span: str = "") -> list[str]:
        """Each update is a place, how a value joins it, and that value."""
        lines, values = dialect.statements([u[2] for u in updates], inputs | cells, known)
        for (place, join, _), value in zip(updates, values, strict=True):
            lines.append(f"{place} = {join.format(place, value)}")
        return in_loops(lines or ["pass"], span)

    def backwards(term: Expression, weight: Expression) -> list[tuple[str, str, Expression]]:
        used = [node for node in in_order([term]) if node in slopes]
        found = zip(used, derivatives(term, used), strict=True)
        return [(slopes[node], dialect.add, weight * slope) for node, slope in found]

    outer = substitute(energy, totals)
    last_steps = [(backwards(outer, ONE), "")]
    last_steps[0][0].extend([(dialect.energy, "{1}", outer)] if dialect.energy else [])
    terms = {node: substitute(node.arguments[0], totals) for node in sums}
    for node in reversed(sums):
        share = apply("exp", terms[node] - totals[node]) if node.operation == "logsum" else ONE
        last_steps.append((backwards(terms[node], weights[totals[node]] * share), _span(node)))

    zero = dialect.constant.format(0.0)
    lines = in_loops([f"{dialect.slope.format('i')} = {zero}"], "for i in range(head):")
    lines += in_loops([f"{cells[weight]} = {zero}" for weight in weights.values()] or ["pass"])
    needed = set(in_order(value for updates, _ in last_steps for *_, value in updates))
    for node in reversed(sums):
        needed |= set(in_order([terms[node]] if totals[node] in needed else []))
    for node in (node for node in sums if totals[node] in needed):
        cell, join = cells[totals[node]], getattr(dialect, JOINED_BY[node.operation])
        lines += in_loops([f"{cell} = {dialect.constant.format(_EMPTY[node.operation])}"])
        lines += step([(cell, join, terms[node])], _span(node))
    return lines + [line for updates, span in last_steps for line in step(updates, span)]
