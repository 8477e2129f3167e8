"""Cells of a box that are small enough for a formula to hide no feature inside one.

A narrow feature arises where the argument of some function sweeps quickly through the range in
which that function bends. Interval arithmetic finds those places however slight the feature is,
and cells there are halved until each argument moves little.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from couplinglab.arrays import Floats
from couplinglab.errors import InputError
from couplinglab.formulas.expression import Expression, compute, derivatives, in_order
from couplinglab.formulas.intervals import Range, magnitude, ranges_of
from couplinglab.formulas.sums import coordinate

Mask = NDArray[np.bool_]

# By dimension: the cells along a side at first, and the fewest at the end.
_FIRST_SIDES, _SIDES = {1: 16, 2: 32, 3: 12}, {1: 512, 2: 32, 3: 12}
# Where cells are cheap, arguments must move less.
_STRICTNESS = {1: 3.0, 2: 1.3, 3: 1.0}
MOST_COORDINATES = max(_SIDES)
_MOST_CELLS, _FINEST = 20_000, 1e-9
# Beyond this argument exp, and the tails of the functions made from it, are lost in rounding.
_NEGLIGIBLE = 40.0


class UntrustedSearch(InputError):
    """The worst pair of points cannot be found, so there is no rate. The message says why."""


@dataclass(frozen=True, eq=False)
class Mesh:
    """The cells' centres, as (cell, coordinate), and their sides as shares of the box's.

    `kinks` are points at which ∇U jumps or has no bounded slope. `finest` is about the width of
    the narrowest feature that is more than a change of branch.
    """

    sites: Floats
    shares: Floats
    kinks: Floats
    finest: float = np.inf

    def subdivided(self, widths: Floats, side: int) -> Mesh:
        """With each cell that has been halved for a feature cut into `side` along every axis."""
        d, fine = len(widths), self.shares < 0.99 / _SIDES[len(widths)]
        offsets = _grid(-widths / 2, widths / 2, side)
        sites = self.sites[fine, None] + self.shares[fine, None, None] * offsets
        shares = np.append(self.shares[~fine], np.repeat(self.shares[fine] / side, len(offsets)))
        return replace(
            self, sites=np.vstack([self.sites[~fine], sites.reshape(-1, d)]), shares=shares
        )


def gradient_of(energy: Expression, dimension: int) -> Callable[[Floats], Floats]:
    """∇ of an expression in the first coordinates, at points whose last axis holds them."""
    variables = [coordinate(i) for i in range(dimension)]
    slopes = derivatives(energy, variables)

    def gradient(points: Floats) -> Floats:
        values = {x.name: points[..., i].copy() for i, x in enumerate(variables)}
        found = np.empty_like(points)
        for i, slope in enumerate(slopes):
            found[..., i] = compute(slope, values)
        return found

    return gradient


def even_mesh(low: Floats, high: Floats, fineness: int = 1) -> Mesh:
    count = _SIDES[len(low)] * fineness
    sites = _grid(low, high, count)
    return Mesh(sites, np.full(len(sites), 1 / count), sites[:0])


def _grid(low: Floats, high: Floats, count: int) -> Floats:
    places = np.indices((count,) * len(low)).reshape(len(low), -1).T
    return low + (high - low) * (places + 0.5) / count


def resolving_mesh(energy: Expression, low: Floats, high: Floats) -> Mesh:
    """For an expression in up to MOST_COORDINATES. Raises UntrustedSearch if none will do."""
    d, widths = len(low), high - low
    variables, nodes = [coordinate(i) for i in range(d)], in_order([energy])
    normals = {s: derivatives(s, variables) for node in nodes if (s := _switch(node))}
    roots = [energy, *normals, *itertools.chain(*normals.values())]
    corners = np.array(list(itertools.product((-0.25, 0.25), repeat=d)))
    cells, share = _grid(low, high, _FIRST_SIDES[d]), 1 / _FIRST_SIDES[d]
    sites, shares, suspects = [cells[:0]], np.empty(0), [cells[:0]]
    called_for: dict[Expression, float] = {}
    while len(cells):
        if len(cells) + len(shares) > _MOST_CELLS:
            raise UntrustedSearch("U has too many fine features for a search to cover them all.")
        energies = compute(energy, {x.name: row for x, row in zip(variables, cells.T, strict=True)})
        if np.isnan(energies).any():
            raise _singular(cells[np.isnan(energies)][0])
        # Cells overlap a little, so that nothing lies unseen on an edge.
        sides = zip(
            (cells - 0.51 * share * widths).T, (cells + 0.51 * share * widths).T, strict=True
        )
        ranges = ranges_of(roots, dict(zip(variables, sides, strict=True)))
        halved = _tangled(normals, ranges, d) | np.full(len(cells), share * _SIDES[d] > 1.001)
        for node in nodes:
            with np.errstate(all="ignore"):
                sweeps = _sweeps_far(node, ranges, _STRICTNESS[d])
            if not np.any(sweeps):
                continue
            if share < _FINEST and not _is_root(node):
                raise _singular(cells[sweeps][0])
            # A root that is never resolved is a kink, or else harmless as in |x|³.
            called_for[node] = np.inf if share < _FINEST else share / 2
            halved |= sweeps
        if share < _FINEST:
            suspects.append(cells[halved])
            halved[:] = False
        for switch in normals:
            crossed = cells[_may_vanish(ranges[switch]) & ~halved]
            suspects.append(_onto_zero(switch, crossed).clip(low, high))
        sites.append(cells[~halved])
        shares = np.append(shares, np.full(len(sites[-1]), share))
        cells, share = (cells[halved, None] + share * widths * corners).reshape(-1, d), share / 2
    kinks = _kinks_among(np.concatenate(suspects), gradient_of(energy, d), widths)
    finest = min(called_for.values(), default=np.inf) * widths.min() * _STRICTNESS[d]
    return Mesh(np.concatenate(sites), shares, kinks, finest)


def _may_vanish(values: Range) -> Mask:
    return ~(magnitude(values)[0] > 0)


def _tangled(
    normals: dict[Expression, list[Expression]], ranges: dict[Expression, Range], dimension: int
) -> Mask:
    """Cells in which a branch could hide. One switch that only rises across a cell hides none."""
    crossings = np.zeros((), int)
    for switch, slopes in normals.items():
        turns = reduce(np.logical_and, (_may_vanish(ranges[slope]) for slope in slopes))
        crossings = crossings + _may_vanish(ranges[switch]) * (1 + (turns | (dimension == 1)))
    return crossings > 1


def _singular(point: Floats) -> UntrustedSearch:
    place = ", ".join(f"{round(value, 6) + 0.0:.4g}" for value in point)
    return UntrustedSearch(f"U is singular or undefined near ({place}), so no rate can be found.")


def _switch(node: Expression) -> Expression | None:
    """What changes sign where `node` changes its branch."""
    if node.operation in ("max", "min"):
        return node.arguments[0] - node.arguments[1]
    return node.arguments[0] if node.operation in ("abs", "sign", "step") else None


def _is_root(node: Expression) -> bool:
    """Whether it is finite at 0, but maybe not smooth there."""
    exponent = node.arguments[1].value if node.operation == "power" else 0.0
    return node.operation == "sqrt" or (exponent > 0 and exponent % 1 != 0)


def _sweeps_far(
    node: Expression, ranges: dict[Expression, Range], strictness: float
) -> Mask | bool:
    """The cells over which the function at `node` is far from any polynomial of low degree."""
    operation = node.operation
    if not node.arguments or operation in ("add", "subtract", "multiply", "negate"):
        return False
    low, high = ranges[node.arguments[0]]
    if operation == "logaddexp":
        low, high = low - ranges[node.arguments[1]][1], high - ranges[node.arguments[1]][0]
    width, (near, far) = strictness * (high - low), magnitude((low, high))
    exponent = node.arguments[-1]
    if operation == "power" and exponent.operation != "number":
        least, most = ranges[node]
        fine = (most <= 10 * least) | (most < np.exp(-_NEGLIGIBLE))
        fine &= width <= 3 * near
    elif operation == "power" and exponent.value > 0 and not _is_root(node):
        n = exponent.value
        fine = (n <= 8) | (n * width <= 4 * far) | (far**n < 1e-9)
    elif operation in ("power", "sqrt", "log", "reciprocal"):
        fine = width <= 3 * near / max(1.0, abs(exponent.value) / 4)
    elif operation == "exp":
        fine = (width <= 3 + np.maximum(-high, 0) / 2) | (high < -_NEGLIGIBLE)
    elif operation in ("tanh", "sigmoid", "logaddexp"):
        fine = (width <= 3 + near / 2) | (near > _NEGLIGIBLE)
    elif operation == "atan":
        fine = width <= 2 + 3 * near
    elif operation == "tan":
        fine = np.subtract(*ranges[node][::-1]) <= 2 + 3 * magnitude(ranges[node])[0]
    else:
        fine = (width <= 2) | (_switch(node) is not None)
    return ~fine


def _onto_zero(switch: Expression, points: Floats) -> Floats:
    """Newton's method, from points near which `switch` passes through 0."""
    if not len(points):
        return points
    slope = gradient_of(switch, points.shape[1])
    for _ in range(8):
        values = compute(switch, {coordinate(i).name: x for i, x in enumerate(points.T)})
        normals = slope(points)
        with np.errstate(all="ignore"):
            moves = normals * (values / (normals**2).sum(axis=1))[:, None]
        points = points - np.where(np.isfinite(moves), moves, 0.0)
    return points


def _kinks_among(points: Floats, gradient: Callable[[Floats], Floats], widths: Floats) -> Floats:
    """Those across which ∇U's chord grows steeper as it grows shorter."""

    def steepest_chord(share: float) -> Floats:
        moves = share * np.diag(widths)
        ahead, behind = gradient(points[:, None] + np.array([moves, -moves])[:, None])
        return (abs(ahead - behind) / (share * widths[:, None])).max(axis=(1, 2), initial=0.0)

    rounding = 1e-6 * abs(gradient(points)).max(axis=1, initial=0.0) / widths.min()
    rounding += 0.01 / widths.min() ** 2
    with np.errstate(invalid="ignore"):
        return points[~(steepest_chord(8 * _FINEST) <= 1.5 * steepest_chord(1e-5) + rounding)]
