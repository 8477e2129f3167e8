"""U as a sum of blocks that share no coordinate, and a bound on the worst pair of each.

r² times the score of theory/search.py adds up over blocks, so many small searches stand in for
one that could not be trusted.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, reduce
from operator import add

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.formulas.expression import ZERO, Expression, derivatives, substitute
from couplinglab.formulas.parser import Formula
from couplinglab.formulas.structure import degrees_in, is_quadratic, symbols_in, terms_of
from couplinglab.formulas.sums import coordinate
from couplinglab.potentials.landscape import BOX_LEVEL, explore
from couplinglab.potentials.rotation import with_rotation
from couplinglab.theory.mesh import (
    MOST_COORDINATES,
    Mesh,
    UntrustedSearch,
    gradient_of,
    resolving_mesh,
)
from couplinglab.theory.search import Search

# Different formulas in one potential. Each costs a search.
_MOST_SEARCHES = 64
_SMOOTH = 8000


@dataclass(frozen=True, eq=False)
class Least:
    """A lower bound on the score, joined by chords between `radii`, up to the distance `longest`.

    Across a kink it falls like r^−`blow_up` towards 0.
    """

    radii: Floats
    values: Floats
    longest: float
    blow_up: int = 0

    @property
    def corners(self) -> tuple[float, ...]:
        """The distances at which an inequality must be checked. A long table is smooth."""
        return tuple(self.radii[:: 1 if len(self.radii) < _SMOOTH else _SMOOTH // 100])

    def at(self, r: Floats) -> Floats:
        values = np.interp(r, self.radii, self.values)
        if self.blow_up and self.values[0] < 0:
            return values * np.maximum(self.radii[0] / r, 1) ** self.blow_up
        return values


@dataclass(frozen=True, eq=False)
class SearchedBlock:
    """A few coordinates, of which the first two feel `rotation`."""

    gradient: Callable[[Floats], Floats]
    low: Floats
    high: Floats
    mesh: Mesh

    @property
    def meshes(self) -> list[Mesh]:
        return [self.mesh]

    def least(self, h: float, rotation: float = 0.0) -> Least:
        has_kink = bool(len(self.mesh.kinks))
        if has_kink and len(self.low) > 1:
            raise UntrustedSearch(f"{KINK} A search cannot follow it across several coordinates.")

        def pull(points: Floats) -> Floats:
            return with_rotation(rotation, points, self.gradient(points))

        radii, values = Search(pull, self.low, self.high, self.mesh, h).least()
        longest = float(np.linalg.norm(self.high - self.low))
        return Least(radii, values, longest, has_kink * (2 if h else 1))


@dataclass(frozen=True, eq=False)
class BoundedBlock:
    """Any number of coordinates, where the Hessian lies between two matrices."""

    below: Floats
    above: Floats
    longest: float
    meshes: list[Mesh] = field(default_factory=list)

    def least(self, h: float, rotation: float = 0.0) -> Least:
        ends = np.array([np.linalg.eigvalsh(self.below)[0], np.linalg.eigvalsh(self.above)[-1]])
        # The rotation's square, and its product with the part of ∇U's chord across the gap.
        turning = h * (rotation**2 + abs(rotation) * (ends[1] - ends[0]) / 2)
        score = (ends - h / 4 * ends**2).min() - turning
        return Least(np.array([self.longest]), np.array([score]), self.longest)


Block = SearchedBlock | BoundedBlock
KINK = "U has a kink, where ∇U jumps or is infinitely steep."


@dataclass(frozen=True, eq=False)
class Blocks:
    """Each distinct block with the number of its copies. The first holds the first coordinate."""

    counted: list[tuple[Block, int]]

    @cached_property
    def meshes(self) -> list[Mesh]:
        return [mesh for block, _ in self.counted for mesh in block.meshes]

    def least(self, h: float, rotation: float = 0.0) -> Least:
        found = [
            (block.least(h, 0.0 if place else rotation), count)
            for place, (block, count) in enumerate(self.counted)
        ]
        return found[0][0] if len(found) == found[0][1] == 1 else _shared_out(found)


def blocks_of(energy: Expression, low: Floats, high: Floats, rotates: bool) -> Blocks:
    """For an expression in the coordinates of a box. A rotation ties the first two together."""
    boxes = _copies(energy, len(low), rotates)
    if sum(not is_quadratic(own) for own, *_ in boxes) > _MOST_SEARCHES:
        raise UntrustedSearch(f"U has more than {_MOST_SEARCHES} different terms to search.")
    return Blocks(
        [
            (_block(own, low[copies].min(axis=0), high[copies].max(axis=0)), len(copies))
            for (own, *_), copies in boxes.items()
        ]
    )


def widened(energy: Expression, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """The box with every well of each small block, which a search of the whole could miss."""
    low, high = low.copy(), high.copy()
    boxes = _copies(energy, len(low), False)
    for (own, d, _), copies in boxes.items():
        if len(boxes) <= _MOST_SEARCHES and d <= MOST_COORDINATES and not is_quadratic(own):
            found = explore(Formula(own, "", d, (), False), d, BOX_LEVEL)
            low[copies], high[copies] = (
                np.minimum(low[copies], found.low),
                np.maximum(high[copies], found.high),
            )
    return low, high


@lru_cache(maxsize=8)
def _copies(
    energy: Expression, dimension: int, rotates: bool
) -> dict[tuple[Expression, int, bool], list[list[int]]]:
    """The coordinates of each copy of a block, by its formula, its size and whether it turns."""
    copies: dict[tuple[Expression, int, bool], list[list[int]]] = {}
    for rows, terms in _groups(energy, dimension, rotates):
        renamed = {coordinate(row): coordinate(k) for k, row in enumerate(rows)}
        own = substitute(reduce(add, terms, ZERO), renamed)
        copies.setdefault((own, len(rows), rotates and rows[0] == 0), []).append(rows)
    return copies


def _groups(
    energy: Expression, dimension: int, rotates: bool
) -> Iterator[tuple[list[int], list[Expression]]]:
    """The coordinates of each block, and its terms."""
    rows, terms = {coordinate(row): row for row in range(dimension)}, terms_of(energy)
    used = [[rows[x] for x in symbols_in(term)] for term in terms]
    labels = np.arange(dimension)
    for tied in [*used, *[[0, 1]] * rotates]:
        labels[np.isin(labels, labels[tied])] = labels[tied].min()
    owners = labels[[tied[0] for tied in used]]
    for label in np.unique(labels):
        yield (
            np.flatnonzero(labels == label).tolist(),
            [terms[k] for k in np.flatnonzero(owners == label)],
        )


def _block(energy: Expression, low: Floats, high: Floats) -> Block:
    d = len(low)
    if d > MOST_COORDINATES or is_quadratic(energy):
        return _bounded(energy, low, high)
    return SearchedBlock(gradient_of(energy, d), low, high, resolving_mesh(energy, low, high))


def _bounded(energy: Expression, low: Floats, high: Floats) -> BoundedBlock:
    """A term φ(a·x + b) has the Hessian φ″·aaᵀ, and φ″ is bounded by a search along one line."""
    d, terms = len(low), terms_of(energy)
    too_many = UntrustedSearch(
        f"U ties {d} coordinates together, and a search for the worst pair of points cannot be"
        f" trusted in more than {MOST_COORDINATES}."
    )
    quadratic = reduce(add, filter(is_quadratic, terms), ZERO)
    slopes = gradient_of(quadratic, d)(np.vstack([np.zeros(d), np.eye(d)]))
    below, above = slopes[1:] - slopes[0], slopes[1:] - slopes[0]
    lines: dict[Expression, list[tuple[Floats, float]]] = {}
    for term in (term for term in terms if not is_quadratic(term)):
        if (ridge := _as_ridge(term, d)) is None:
            raise too_many
        lines.setdefault(ridge[0], []).append(ridge[1:])
    if len(lines) > _MOST_SEARCHES:
        raise too_many
    meshes = []
    for along, uses in lines.items():
        weights, offsets = map(np.array, zip(*uses, strict=True))
        middles, reaches = weights @ (low + high) / 2 + offsets, abs(weights) @ (high - low) / 2
        ends = (middles - reaches).min(keepdims=True), (middles + reaches).max(keepdims=True)
        meshes.append(resolving_mesh(along, *ends))
        if len(meshes[-1].kinks):
            raise UntrustedSearch(f"{KINK} A search cannot follow it across several coordinates.")
        for bound, sign in ((below, 1), (above, -1)):
            line = SearchedBlock(gradient_of(along * sign, 1), *ends, meshes[-1])
            bound += sign * line.least(0.0).values.min() * weights.T @ weights
    if lines and np.linalg.eigvalsh(below)[0] <= 0:
        raise UntrustedSearch(f"{too_many} Nor could U be shown to be strongly convex.")
    return BoundedBlock(below, above, float(np.linalg.norm(high - low)), meshes)


def _as_ridge(term: Expression, dimension: int) -> tuple[Expression, Floats, float] | None:
    """φ in the first coordinate, a and b, if `term` is φ(a·x + b)."""
    degrees, variables = degrees_in(term), [coordinate(i) for i in range(dimension)]
    curved = (node for node, degree in degrees.items() if degree > 1)
    parts = [argument for node in curved for argument in node.arguments if degrees[argument] == 1]
    weights = np.array([[w.value for w in derivatives(part, variables)] for part in parts])
    offsets = [substitute(part, dict.fromkeys(variables, ZERO)).value for part in parts]
    lead = abs(weights[0]).argmax()
    if not weights[0, lead]:
        return None
    ratios = weights[:, lead] / weights[0, lead]
    if not np.allclose(weights, np.outer(ratios, weights[0]), rtol=1e-12, atol=0):
        return None
    along = {
        part: variables[0] * ratio + (offset - ratio * offsets[0])
        for part, ratio, offset in zip(parts, ratios, offsets, strict=True)
    }
    return substitute(term, along), weights[0], offsets[0]


def _shared_out(found: list[tuple[Least, int]]) -> Least:
    """The least total when r² is shared between blocks, from each one's convex envelope in r²."""
    from scipy.optimize import isotonic_regression

    slopes, spans, at_zero = [], [], 0.0
    for least, count in found:
        r = np.union1d(least.radii, least.longest * np.geomspace(1e-4, 1, 3000))
        totals, squares = r**2 * least.at(r), np.diff(r**2, prepend=0.0)
        first = min(totals[0], 0.0) if least.blow_up == 2 else 0.0
        at_zero, kept = at_zero + count * first, squares > 1e-9 * r**2
        squares = np.diff(r[kept] ** 2, prepend=0.0)
        chords = np.diff(totals[kept], prepend=first) / squares
        slopes.append(isotonic_regression(chords, weights=squares).x)
        spans.append(count * squares)
    order = np.concatenate(slopes).argsort()
    squares, steepness = np.concatenate(spans)[order], np.concatenate(slopes)[order]
    ends, totals = (
        np.cumsum(np.append(0.0, squares)),
        np.cumsum(np.append(0.0, steepness * squares)),
    )
    longest = float(np.sqrt(ends[-1]))
    smallest = min(1e-6 * longest, *(least.radii[0] for least, _ in found))
    radii = np.geomspace(smallest, longest, _SMOOTH)
    values = (at_zero + np.interp(radii**2, ends, totals)) / radii**2
    return Least(radii, values, longest, max(least.blow_up for least, _ in found))
