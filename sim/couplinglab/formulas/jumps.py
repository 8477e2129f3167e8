"""Where a formula jumps, as abs(x)/x and atan(y/x) do. A sampler that follows slopes misses it."""

from collections.abc import Mapping

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.formulas.expression import Expression, apply, compute, in_order
from couplinglab.formulas.parser import REST
from couplinglab.formulas.sums import coordinate

_LINES, _HALVINGS, _MOST_PARTS = 8, 56, 64
_ALONG = np.sinh(np.linspace(-9.0, 9.1, 200))
# A jump is as high over both of these widths. Over the second a slope falls, and a pole grows.
_WIDTHS, _NEGLIGIBLE = (1e-8, 1e-10), 1e-5


def _divisors(energy: Expression) -> list[Expression]:
    found = []
    for node in in_order([energy]):
        inverts = node.operation == "power" and not node.arguments[1].value > 0
        if inverts or node.operation in ("reciprocal", "log"):
            found.append(node.arguments[0])
        elif node.operation == "tan":
            found.append(apply("cos", *node.arguments))
    return found


def a_jump(energy: Expression, head: int, constants: Mapping[str, float]) -> Floats | None:
    """The first `head` coordinates of a point where `energy` jumps, if it has one.

    Every operation is continuous but where a divisor is 0. So seeded lines are followed to where
    a divisor, or any part of one, changes sign.
    """
    random = np.random.default_rng(0)
    origins, directions = random.normal(size=(2, _LINES, head))
    names = [coordinate(i).name for i in range(head)]

    def value(node: Expression, lines: np.ndarray, t: Floats) -> Floats:
        points = origins[lines] + t[..., None] * directions[lines]
        known = dict(zip(names, np.moveaxis(points, -1, 0), strict=True))
        return compute(node, {**constants, **known, REST.name: 1.0}) + np.zeros(points.shape[:-1])

    parts = [node for node in in_order(_divisors(energy)) if node.arguments or node.name in names]
    for part in parts[:_MOST_PARTS]:
        signs = np.sign(value(part, np.arange(_LINES)[:, None], _ALONG))
        lines, cells = np.nonzero(signs[:, 1:] * signs[:, :-1] < 0)
        if not len(lines):
            continue
        low, high = _ALONG[cells], _ALONG[cells + 1]
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            same = np.sign(value(part, lines, middle)) == signs[lines, cells]
            low, high = np.where(same, middle, low), np.where(same, high, middle)
        shifts = np.multiply.outer([1, -1], np.outer(_WIDTHS, 1 + abs(low)))
        after, before = value(energy, lines, low + shifts)
        with np.errstate(invalid="ignore"):
            (wide, narrow), rounding = after - before, 1e-12 * abs(after[1])
            jumps = (abs(narrow) > _NEGLIGIBLE + rounding) & (
                abs(wide - narrow) < abs(narrow) / 100
            )
            # Across a pole of U itself the two sides can differ by a constant.
            jumps &= abs(after[0] - after[1]) < abs(narrow) / 100
        if jumps.any():
            at = np.where(jumps, abs(low), np.inf).argmin()
            return origins[lines[at]] + low[at] * directions[lines[at]]
    return None
