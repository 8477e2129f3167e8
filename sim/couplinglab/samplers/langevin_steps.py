"""Euler's and MALA's coupled step, on a block of pairs.

With g = ∇U, a chain drifts to x̂ = x − h·g/2 and proposes x̂ + √h·Z. The coupling decides only
what noise Y gets, and always gives it a standard normal one.
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from couplinglab.arrays import Floats, Integers, Words
from couplinglab.engine.field import Field, evaluate_block
from couplinglab.engine.jit import LANES, inline, kernel
from couplinglab.engine.streams import exponential, fill_exponentials, fill_normals


class Link(IntEnum):
    """How Y's noise is made from X's."""

    INDEPENDENT = 0
    SYNCHRONOUS = 1
    REFLECTION = 2
    MAXIMAL = 3


class Rule(NamedTuple):
    step: float
    link: int
    adjusted: bool
    rotation: float
    # A chain farther out than this is lost.
    horizon: float


class Blocks(NamedTuple):
    """The state of a batch. The first axis is the block."""

    # (block, X or Y, coordinate·LANES)
    points: Floats
    # X has a stream to itself, so its path is the same under every coupling.
    streams: Words
    # Normals come in twos. For odd d the spare one waits here for the next step.
    spares: Floats
    # The step at which a pair met, infinite while it is apart, and NaN once it is lost.
    met_at: Floats
    accepted: Floats
    # Shared by the blocks. After a MALA step, wide rows 2 and 3 hold the last block's proposals.
    wide_scratch: Floats
    narrow_scratch: Floats


class Chain(NamedTuple):
    """One block of one chain, or of its proposals, with ∇U and U there."""

    x: Floats
    gradient: Floats
    energy: Floats
    # Rows of the gradient that are stored. In many dimensions memory is the bottleneck.
    rows: int


@inline
def draw_noise(streams: Words, noise: Floats, spare: Floats, d: int, step: int) -> None:
    use_spare = d & step & 1
    fill_normals(streams, noise, d - use_spare)
    if use_spare:
        copy_rows(spare, noise[(d - 1) * LANES :], 1)
    elif d & 1:
        copy_rows(noise[d * LANES :], spare, 1)


@inline
def copy_rows(source: Floats, target: Floats, rows: int) -> None:
    for i in range(rows * LANES):
        target[i] = source[i]


@inline
def _forces(field: Field, rule: Rule, d: int, chain: Chain) -> None:
    x, gradient, energy, rows = chain
    evaluate_block(field, d, x, gradient, energy, rows)
    if rule.rotation != 0.0:
        for lane in range(LANES):
            gradient[lane] += 2.0 * rule.rotation * x[LANES + lane]
            gradient[LANES + lane] -= 2.0 * rule.rotation * x[lane]


@inline
def _moved(chain: Chain, x: Floats) -> Chain:
    return Chain(x, chain.gradient, chain.energy, chain.rows)


@inline
def _place(row: int, lane: int) -> np.uint64:
    """Unsigned, so that no check for a negative index is compiled."""
    return np.uint64(row * LANES + lane)


@inline
def _slope(chain: Chain, row: int, lane: int) -> float:
    if row < chain.rows:
        return chain.gradient[_place(row, lane)]
    return 2.0 * chain.energy[LANES + lane] * chain.x[_place(row, lane)]


@inline
def _drifted(h: float, chain: Chain, row: int, lane: int) -> float:
    return chain.x[_place(row, lane)] - 0.5 * h * _slope(chain, row, lane)


@inline
def _propose_alone(h: float, d: int, chain: Chain, noise: Floats, out: Floats) -> None:
    for row in range(d):
        for lane in range(LANES):
            i = _place(row, lane)
            out[i] = _drifted(h, chain, row, lane) + math.sqrt(h) * noise[i]


@inline
def _propose_together(
    rule: Rule,
    d: int,
    pair: tuple[Chain, Chain],
    noise: Floats,
    streams: Words,
    out: tuple[Floats, Floats],
    sums: Floats,
) -> None:
    """Both proposals. The first row of `sums` is left positive where they coincide."""
    (x, y), (x_out, y_out) = pair, out
    h, root = rule.step, math.sqrt(rule.step)
    for lane in range(2 * LANES):
        sums[lane] = 0.0
    for row in range(d):
        for lane in range(LANES):
            gap = _drifted(h, x, row, lane) - _drifted(h, y, row, lane)
            sums[lane] += gap * gap
            sums[LANES + lane] += gap * noise[_place(row, lane)]
    if rule.link == Link.MAXIMAL.value:
        for lane in range(LANES):
            square, along = sums[lane], root * sums[LANES + lane]
            # Y takes X's proposal with probability exp(−(square/2 + along)/h), capped at 1.
            sums[lane] = h * exponential(streams, lane) - (0.5 * square + along)
            sums[LANES + lane] = 2.0 * along / square
    else:
        for lane in range(LANES):
            square, along = sums[lane], root * sums[LANES + lane]
            mirrored = (rule.link == Link.REFLECTION.value) & (square > 0.0)
            sums[lane] = -1.0
            sums[LANES + lane] = 2.0 * along / square if mirrored else 0.0
    for row in range(d):
        for lane in range(LANES):
            i = _place(row, lane)
            x_drifted, y_drifted = _drifted(h, x, row, lane), _drifted(h, y, row, lane)
            x_new = x_drifted + root * noise[i]
            y_new = y_drifted + root * noise[i] - sums[LANES + lane] * (x_drifted - y_drifted)
            x_out[i] = x_new
            y_out[i] = x_new if sums[lane] > 0.0 else y_new


@inline
def _keep_where(verdict: Floats, source: Floats, target: Floats, rows: int) -> None:
    for row in range(rows):
        for lane in range(LANES):
            old, new = target[_place(row, lane)], source[_place(row, lane)]
            target[_place(row, lane)] = new if verdict[lane] > 0.0 else old


@inline
def _accept_or_reject(
    h: float, d: int, chain: Chain, proposal: Chain, allowance: Floats, verdict: Floats
) -> None:
    """Metropolis–Hastings against the Exp(1) `allowance`. `verdict` is left positive on a move."""
    for lane in range(LANES):
        verdict[lane] = allowance[lane] + chain.energy[lane] - proposal.energy[lane]
    for row in range(d):
        for lane in range(LANES):
            old, new = _slope(chain, row, lane), _slope(proposal, row, lane)
            move = proposal.x[_place(row, lane)] - chain.x[_place(row, lane)]
            verdict[lane] += (0.5 * move + 0.125 * h * (old - new)) * (old + new)
    _keep_where(verdict, proposal.x, chain.x, d)
    _keep_where(verdict, proposal.gradient, chain.gradient, chain.rows)
    _keep_where(verdict, proposal.energy, chain.energy, 2)


@inline
def _measure(
    horizon: float, d: int, x: Floats, y: Floats, met_at: Floats, sums: Floats, distances: Floats
) -> None:
    for lane in range(2 * LANES):
        sums[lane] = 0.0
    for row in range(d):
        for lane in range(LANES):
            i = _place(row, lane)
            sums[lane] += (x[i] - y[i]) ** 2
            sums[LANES + lane] += x[i] ** 2 + y[i] ** 2
    for lane in range(LANES):
        when = met_at[lane] if sums[LANES + lane] < horizon**2 else math.nan
        met_at[lane] = when
        # Two floats that round together have not met.
        apart = math.sqrt(sums[lane]) + 1e-300 if when == math.inf else math.inf
        distances[lane] = 0.0 if when < math.inf else apart


@inline
def _advance_block(
    field: Field,
    rule: Rule,
    blocks: Blocks,
    block: int,
    step: int,
    marks: Integers,
    distances: Floats,
    positions: Floats,
) -> None:
    d, h = blocks.points.shape[2] // LANES, rule.step
    wide, narrow = blocks.wide_scratch, blocks.narrow_scratch
    rows = max(field.head, 2 if rule.rotation != 0.0 else 0)
    x, y = Chain(wide[0], wide[4], narrow[0], rows), Chain(wide[1], wide[5], narrow[1], rows)
    # The noise and the proposals' gradients are needed one at a time, so they share their rows.
    new_x, new_y = (
        Chain(wide[2], wide[6], narrow[2], rows),
        Chain(wide[3], wide[6], narrow[2], rows),
    )
    noise, sums, allowance = wide[6], narrow[3], narrow[4]
    x_verdict, y_verdict = narrow[5], narrow[6]
    x_streams, y_streams = blocks.streams[block, 0], blocks.streams[block, 1]
    met_at, accepted = blocks.met_at[block], blocks.accepted[block]
    copy_rows(blocks.points[block, 0], x.x, d)
    copy_rows(blocks.points[block, 1], y.x, d)
    _forces(field, rule, d, x)
    _forces(field, rule, d, y)
    for k in range(len(marks)):
        while step < marks[k]:
            draw_noise(x_streams, noise, blocks.spares[block, 0], d, step)
            if rule.link == Link.INDEPENDENT.value:
                _propose_alone(h, d, x, noise, new_x.x)
                draw_noise(y_streams, noise, blocks.spares[block, 1], d, step)
                _propose_alone(h, d, y, noise, new_y.x)
            else:
                _propose_together(rule, d, (x, y), noise, y_streams, (new_x.x, new_y.x), sums)
            step += 1
            if rule.adjusted:
                fill_exponentials(x_streams, allowance)
                _forces(field, rule, d, new_x)
                _accept_or_reject(h, d, x, new_x, allowance, x_verdict)
                if rule.link == Link.INDEPENDENT.value:
                    fill_exponentials(y_streams, allowance)
                _forces(field, rule, d, new_y)
                _accept_or_reject(h, d, y, new_y, allowance, y_verdict)
                for lane in range(LANES):
                    x_moved, y_moved = x_verdict[lane] > 0.0, y_verdict[lane] > 0.0
                    accepted[lane] += (1.0 if x_moved else 0.0) + (1.0 if y_moved else 0.0)
                    coincide = sums[lane]
                    sums[lane] = coincide if x_moved & y_moved else -1.0
            else:
                x, new_x = _moved(x, new_x.x), _moved(new_x, x.x)
                y, new_y = _moved(y, new_y.x), _moved(new_y, y.x)
                _forces(field, rule, d, x)
                _forces(field, rule, d, y)
            if rule.link == Link.MAXIMAL.value:
                for lane in range(LANES):
                    when = met_at[lane]
                    met_at[lane] = step if (sums[lane] > 0.0) & (when == math.inf) else when
        _measure(rule.horizon, d, x.x, y.x, met_at, sums, distances[k, block * LANES :])
        for i in range(positions.shape[2]):
            copy_rows(x.x[i * LANES :], positions[k, 0, i, block * LANES :], 1)
            copy_rows(y.x[i * LANES :], positions[k, 1, i, block * LANES :], 1)
    copy_rows(x.x, blocks.points[block, 0], d)
    copy_rows(y.x, blocks.points[block, 1], d)


@kernel
def advance_blocks(
    field: Field,
    rule: Rule,
    blocks: Blocks,
    step: int,
    marks: Integers,
    distances: Floats,
    positions: Floats,
) -> None:
    """Take every block from `step` through the steps in `marks`, and record it at each.

    `distances` is (mark, pair) and `positions` is (mark, X or Y, coordinate, pair).
    """
    for block in range(len(blocks.points)):
        _advance_block(field, rule, blocks, block, step, marks, distances, positions)
