"""The quadrature behind a StepTable.

At each node z the proposals are `near` = x̂ + s·z and `far` = ŷ − s·z, with s = ±√h pointing from ŷ
to x̂. The chains take one each or, if they coincide, both take the same. Under synchronous
coupling `far` is ŷ + s·z.
"""

import math
from typing import NamedTuple

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.compiled.elementary import exp
from couplinglab.compiled.field import Field, evaluate_block
from couplinglab.compiled.jit import LANES, inline, kernel

# The noise is cut off at this many standard deviations.
_WIDTH = 6.5
# The rows of an array of sites: where, U, ∇U and V.
_AT, _ENERGY, _SLOPE, _WEIGHT = range(4)


class Rule(NamedTuple):
    h: float
    adjusted: bool
    reflects: bool
    weighted: bool
    shares: Floats
    weights: Floats


class Sums(NamedTuple):
    """The arrays of a StepTable."""

    grid: Floats
    moved: Floats
    drifted: Floats
    carried: Floats
    met: Floats
    weight: Floats
    weight_change: Floats


@inline
def _evaluate(field: Field, weight: Field, weighted: bool, sites: Floats, spare: Floats) -> None:
    for first in range(0, sites.shape[1], LANES):
        if weighted:
            evaluate_block(weight, 1, sites[_AT, first:], sites[_SLOPE, first:], spare, 1)
            for lane in range(LANES):
                sites[_WEIGHT, first + lane] = spare[lane]
        evaluate_block(field, 1, sites[_AT, first:], sites[_SLOPE, first:], spare, 1)
        for lane in range(LANES):
            sites[_ENERGY, first + lane] = spare[lane]


@inline
def _acceptance(rule: Rule, old: Floats, new: Floats, gains: Floats, chances: Floats) -> None:
    """The chance of each move, as a mean over its node's cell.

    min(gain, 0) has a corner. Where it falls between the nodes would decide how often one chain of
    a close pair rejects alone.
    """
    count = len(chances)
    for k in range(count):
        slope = new[_SLOPE, k]
        lever = 0.5 * (new[_AT, k] - old[_AT]) + 0.125 * rule.h * (old[_SLOPE] - slope)
        gain = lever * (old[_SLOPE] + slope) + old[_ENERGY] - new[_ENERGY, k]
        gains[k] = gain if gain > -1e6 else -1e6
    chances[0] = chances[count - 1] = 0.0
    for k in range(1, count - 1):
        rise = abs(gains[k + 1] - gains[k - 1]) / (rule.shares[k + 1] - rule.shares[k - 1])
        chances[k] = min(rise * rule.weights[k], 1.0)
    for k in range(count):
        gain, spread = gains[k], chances[k]
        rounded = -((0.5 * spread - gain) ** 2) / (2.0 * spread)
        chances[k] = exp(rounded if abs(gain) < 0.5 * spread else min(gain, 0.0))


@inline
def _bin(roots: Floats, chances: Floats, low: float, spacing: float, moved: Floats) -> None:
    """Add weights on an even grid of √R′ that integrate any cubic as the outcomes do."""
    last = len(moved) - 1.0
    for k in range(len(roots)):
        if chances[k] > 0.0:
            place = min(max((roots[k] - low) / spacing, 0.0), last)
            cell = int(min(max(place, 1.0), last - 2.0))
            t = place - cell
            inner, outer = chances[k] * t * (t - 1) / 6, chances[k] * (t + 1) * (t - 2) / 2
            moved[cell - 1] += inner * (2 - t)
            moved[cell] += outer * (t - 1)
            moved[cell + 1] -= outer * t
            moved[cell + 2] += inner * (t + 1)


@inline
def _branch(
    rule: Rule,
    starts: Floats,
    new_x: Floats,
    new_y: Floats,
    density: Floats,
    scratch: Floats,
    gaps: Floats,
    chances: Floats,
) -> tuple[float, float]:
    """Add where the pair goes if one chain moves alone, and leave the chance that both move in
    scratch[0]. Returns that chance's sum, and the mean change of V(x) + V(y) by lone moves."""
    x, y, change = starts[0], starts[1], 0.0
    both, x_moves, y_moves = scratch[0], scratch[1], scratch[2]
    for k in range(len(density)):
        both[k] = density[k]
    if rule.adjusted:
        _acceptance(rule, x, new_x, scratch[3], x_moves)
        _acceptance(rule, y, new_y, scratch[3], y_moves)
        # One uniform serves both chains, so at most one of them can move alone.
        for k in range(len(density)):
            both[k] *= min(x_moves[k], y_moves[k])
            chances[k] = density[k] * abs(x_moves[k] - y_moves[k])
            is_x = x_moves[k] > y_moves[k]
            gaps[k] = new_x[_AT, k] - y[_AT] if is_x else x[_AT] - new_y[_AT, k]
        for k in range(len(density) * rule.weighted):
            is_x = x_moves[k] > y_moves[k]
            gain = new_x[_WEIGHT, k] - x[_WEIGHT] if is_x else new_y[_WEIGHT, k] - y[_WEIGHT]
            change += chances[k] * gain if chances[k] > 0.0 else 0.0
    total = 0.0
    for k in range(len(density)):
        total += both[k]
    return total, change


@kernel
def integrate_steps(
    field: Field, weight: Field, rule: Rule, x: Floats, y: Floats, sums: Sums
) -> None:
    """Fill `sums`, which begin at 0, for pairs as (distance, pair)."""
    (rows, columns), count, noise = x.shape, len(rule.shares), math.sqrt(rule.h)
    near, far, scratch = np.zeros((4, count)), np.zeros((4, count)), np.zeros((4, count))
    apart, together, spare = np.empty(count), np.empty(count), np.empty(2 * LANES)
    ends, starts = np.zeros((2, 4, (columns // LANES + 1) * LANES)), np.empty((2, 4))
    # The outcomes of a row: both move, or one alone in each of the three branches.
    gaps, chances = np.zeros((columns, 4, count)), np.zeros((columns, 4, count))
    for row in range(rows):
        for column in range(columns):
            ends[0, _AT, column], ends[1, _AT, column] = x[row, column], y[row, column]
        for side in range(2):
            _evaluate(field, weight, rule.weighted, ends[side], spare)
        low, high = math.inf, 0.0
        for column in range(columns):
            for side in range(2):
                for part in range(4):
                    starts[side, part] = ends[side, part, column]
            x_hat = starts[0, _AT] - 0.5 * rule.h * starts[0, _SLOPE]
            y_hat = starts[1, _AT] - 0.5 * rule.h * starts[1, _SLOPE]
            drifted = abs(x_hat - y_hat) if abs(x_hat - y_hat) < 1e30 else 1e30
            offset = 0.5 * drifted / noise if rule.reflects else 1e30
            first, outwards = max(-offset, -_WIDTH), math.copysign(noise, x_hat - y_hat)
            for k in range(count):
                z = first + (_WIDTH - first) * rule.shares[k]
                density = (_WIDTH - first) * rule.weights[k] * exp(-0.5 * z * z) / math.tau**0.5
                together[k] = density * exp(-2.0 * offset * (offset + z))
                apart[k] = density - together[k]
                near[_AT, k] = x_hat + outwards * z
                far[_AT, k] = y_hat + (-outwards if rule.reflects else outwards) * z
            _evaluate(field, weight, rule.weighted, near, spare)
            _evaluate(field, weight, rule.weighted, far, spare)
            gap, chance = gaps[column], chances[column]
            before, met, change = starts[0, _WEIGHT] + starts[1, _WEIGHT], 0.0, 0.0
            branches = 3 if offset < _WIDTH else 1
            for branch in range(branches):
                both, alone = _branch(
                    rule,
                    starts,
                    far if branch == 2 else near,
                    near if branch == 1 else far,
                    together if branch else apart,
                    scratch,
                    gap[branch + 1],
                    chance[branch + 1],
                )
                change, met = change + alone, met + (both if branch else 0.0)
                if branch:
                    continue
                # Parallel moves leave one distance, which no grid should blur.
                sums.carried[row, column] = 0.0 if rule.reflects else both
                for k in range(count):
                    gap[0, k] = near[_AT, k] - far[_AT, k]
                    chance[0, k] = scratch[0, k] if rule.reflects else 0.0
                for k in range(count * rule.weighted):
                    gain = near[_WEIGHT, k] + far[_WEIGHT, k] - before
                    change += scratch[0, k] * gain if scratch[0, k] > 0.0 else 0.0
            sums.drifted[row, column], sums.met[row, column] = drifted, met
            sums.weight[row, column], sums.weight_change[row, column] = (
                before,
                change - met * before,
            )
            for part in range(4):
                if part > branches * rule.adjusted:
                    chance[part, 0] = -1.0
                    continue
                for k in range(count):
                    gap[part, k] = math.sqrt(
                        abs(gap[part, k]) if abs(gap[part, k]) < 1e30 else 1e30
                    )
                for k in range(count):
                    if chance[part, k] > 1e-17:
                        low, high = min(low, gap[part, k]), max(high, gap[part, k])
        low = min(low, high)
        spacing = (high - low) / (sums.grid.shape[1] - 1) + 1e-12 * high + 1e-150
        for node in range(sums.grid.shape[1]):
            sums.grid[row, node] = (low + spacing * node) ** 2
        for column in range(columns):
            for part in range(4):
                if chances[column, part, 0] >= 0.0:
                    moved = sums.moved[row, column]
                    _bin(gaps[column, part], chances[column, part], low, spacing, moved)
