"""One coupled step of Euler or MALA from many pairs, in a form that serves every f.

Along the gap the noise is integrated by quadrature. Across it, above d = 1, it is sampled.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.potentials.base import Potential
from couplinglab.theory.chain import beyond_mirror
from couplinglab.theory.metropolis import Sites, acceptance
from couplinglab.theory.pairs import Pairs

Weight = Callable[[Floats], Floats]

# The noise is cut off at this many standard deviations.
_WIDTH = 5.5
_GRID = 64


class Step(NamedTuple):
    """Under `reflection-maximal` or, without `reflects`, under `synchronous` coupling."""

    potential: Potential
    h: float
    adjusted: bool
    reflects: bool
    rotation: float = 0.0

    def drifted(self, sites: Sites) -> Floats:
        points = sites.drifted(self.h)
        if self.rotation:
            points[..., :2] += self.h * self.rotation * sites.x[..., 1::-1] * [-1, 1]
        return points


class Outcome(NamedTuple):
    """Where the chains go without meeting, with its chance at each (pair, node)."""

    chance: Floats
    x: Floats
    y: Floats


@dataclass(frozen=True, eq=False)
class StepTable:
    """Arrays are (distance, pair) unless they say otherwise.

    The next distance has the weights `moved` (distance, pair, node) at `grid` (distance, node),
    and the chance `carried` of being r̂ = `drifted`. With the chance `met` it is 0, and otherwise it
    stays. `weight` is V(x) + V(y), and `weight_change` the mean change of that times 1{x ≠ y}.
    """

    pairs: Pairs
    step: Step
    grid: Floats
    moved: Floats
    drifted: Floats
    carried: Floats
    met: Floats
    weight: Floats
    weight_change: Floats

    def change(self, f: Callable[[Floats], Floats]) -> Floats:
        """E f(R′) − f(r). If f's values have a further last axis, so has the result."""
        now = f(self.pairs.radii[:, None])
        change = np.einsum("rpn,rn...->rp...", self.moved, f(self.grid) - now, optimize=True)
        met, carried = (
            a.reshape(a.shape + (1,) * (now.ndim - 2)) for a in (self.met, self.carried)
        )
        if not self.step.reflects:
            change += carried * (f(self.drifted) - now)
        return change - met * now


def tabulate(pairs: Pairs, step: Step, nodes: int, weight: Weight | None = None) -> StepTable:
    """Integrate the step from every pair with about `nodes` values of the noise."""
    (_, count, d), first = pairs.x.shape, 0
    rows = []
    while first < len(pairs.radii):
        # For a close pair, the chance that one chain alone rejects jumps as the noise varies.
        close = step.adjusted and d == 1 and pairs.radii[first] < math.sqrt(step.h)
        rule = _rule(nodes * 3, d)._replace(caution=1.02) if close else _rule(nodes, d)
        part = slice(first, first + max(1, 12_000 // (count * d * len(rule.shares))))
        with np.errstate(all="ignore"):
            rows.append(_rows(pairs.x[part], pairs.y[part], step, rule, weight))
        first = part.stop
    return StepTable(pairs, step, *map(np.concatenate, zip(*rows, strict=True)))


class _Rule(NamedTuple):
    """Nodes in (0, 1) with their weights, and a standard normal vector for each.

    The chance that one chain moves alone is multiplied by `caution`, to cover the rule's error.
    """

    shares: Floats
    weights: Floats
    normals: Floats
    caution: float = 1.0


@lru_cache(maxsize=8)
def _rule(nodes: int, dimension: int) -> _Rule:
    from scipy.special import ndtri

    points, weights = np.polynomial.legendre.leggauss(8)
    panels = math.ceil(nodes / 8)
    shares = ((np.arange(panels)[:, None] + (points + 1) / 2) / panels).ravel()
    levels = np.random.default_rng(0).random((len(shares), dimension))
    # The first coordinates, which matter most, are spread evenly by a shifted lattice.
    strides = np.sqrt([2, 3, 5])[:dimension]
    levels[:, :3] = (levels[0, :3] + np.arange(len(shares))[:, None] * strides) % 1
    return _Rule(shares, np.tile(weights / 2 / panels, panels), ndtri(levels))


def _rows(
    x: Floats, y: Floats, step: Step, rule: _Rule, weight: Weight | None
) -> tuple[Floats, ...]:
    """The table's arrays for some distances. Points gain an axis for the noise's nodes."""
    first, second = (Sites.at(step.potential, points[:, :, None]) for points in (x, y))
    centres = step.drifted(first), step.drifted(second)
    drifted = _length(centres[0] - centres[1])
    direction = np.nan_to_num((centres[0] - centres[1]) / drifted[..., None])
    sideways = rule.normals - direction * np.einsum("...i,...i", direction, rule.normals)[..., None]
    branches = _mirrored if step.reflects else _parallel
    outcomes, met = [], np.zeros(x.shape[:2])
    for density, new_x, new_y in branches(step, centres, drifted, direction, sideways, rule):
        both = density
        if step.adjusted:
            # One uniform serves both chains, so at most one of them can move alone.
            x_moves, y_moves = acceptance(first, new_x, step.h), acceptance(second, new_y, step.h)
            both, x_alone = density * np.minimum(x_moves, y_moves), (x_moves > y_moves)[..., None]
            alone = np.where(x_alone, new_x.x, first.x), np.where(x_alone, second.x, new_y.x)
            outcomes.append(Outcome(rule.caution * density * abs(x_moves - y_moves), *alone))
        if new_x is new_y:
            met += both.sum(axis=2)
        else:
            outcomes.append(Outcome(both, new_x.x, new_y.x))
    before: Floats = np.zeros_like(met)
    change: Floats = before
    if weight is not None:
        before = weight(x) + weight(y)
        change = -met * before
        for chance, to_x, to_y in outcomes:
            gains = chance * (weight(to_x) + weight(to_y) - before[..., None])
            change += np.where(chance > 0, gains, 0.0).sum(axis=2)
    # Parallel moves leave one distance, which no grid should blur.
    carried = np.zeros_like(met) if step.reflects else outcomes.pop().chance.sum(axis=2)
    grid, moved = _on_grid(outcomes or [Outcome(0 * drifted, first.x, second.x)])
    return grid, moved, np.nan_to_num(drifted[..., 0]).clip(max=1e30), carried, met, before, change


def _mirrored(
    step: Step,
    centres: tuple[Floats, Floats],
    drifted: Floats,
    direction: Floats,
    sideways: Floats,
    rule: _Rule,
) -> Iterator[tuple[Floats, Sites, Sites]]:
    """Proposals lie u noises either side of the mirror: one on each side, or both on one."""
    noise = math.sqrt(step.h)
    offset = np.nan_to_num(drifted / 2 / noise).clip(max=1e30)
    z, density, apart = beyond_mirror(offset, (rule.shares, rule.weights), _WIDTH)
    along, aside = noise * z[..., None] * direction, noise * sideways
    near = Sites.at(step.potential, centres[0] + along + aside)
    far = Sites.at(step.potential, centres[1] - along + aside)
    yield density * apart, near, far
    if offset.min() < _WIDTH:
        yield density * (1 - apart), near, near
        yield density * (1 - apart), far, far


def _parallel(
    step: Step,
    centres: tuple[Floats, Floats],
    drifted: Floats,
    direction: Floats,
    sideways: Floats,
    rule: _Rule,
) -> Iterator[tuple[Floats, Sites, Sites]]:
    z = _WIDTH * (2 * rule.shares - 1)
    density = rule.weights * np.exp(-(z**2) / 2)
    kick = math.sqrt(step.h) * (z[:, None] * direction + sideways)
    new_x, new_y = (Sites.at(step.potential, centre + kick) for centre in centres)
    yield density / density.sum() + 0 * drifted, new_x, new_y


def _on_grid(outcomes: list[Outcome]) -> tuple[Floats, Floats]:
    """A grid for each distance, with weights that integrate any cubic in √R′ as the outcomes do.

    It is even in √R′, and so finest near 0, where f may bend sharply.
    """
    chances = np.nan_to_num(np.concatenate([outcome.chance for outcome in outcomes], axis=2))
    roots = np.concatenate([_length(outcome.x - outcome.y) for outcome in outcomes], axis=2)
    roots = np.sqrt(np.fmin(roots, 1e30))
    counts = chances > 1e-15
    high = np.where(counts, roots, 0.0).max(axis=(1, 2), keepdims=True)
    low = np.where(counts, roots, high).min(axis=(1, 2), keepdims=True)
    spacing = (high - low) / (_GRID - 1) + 1e-12 * high + 1e-300
    places = ((roots - low) / spacing).clip(0, _GRID - 1)
    cells = places.astype(int).clip(1, _GRID - 3)
    t = places - cells
    rows, pairs = chances.shape[:2]
    cells += _GRID * np.arange(rows * pairs).reshape(rows, pairs, 1)
    inner, outer = chances * t * (t - 1) / 6, chances * (t + 1) * (t - 2) / 2
    moved = np.zeros(rows * pairs * _GRID)
    for shift, part in enumerate(
        (inner * (2 - t), outer * (t - 1), -outer * t, inner * (t + 1)), -1
    ):
        moved += np.bincount((cells + shift).ravel(), part.ravel(), len(moved))
    return (low + spacing * np.arange(_GRID))[:, 0] ** 2, moved.reshape(rows, pairs, _GRID)


def _length(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("...i,...i", vectors, vectors))
