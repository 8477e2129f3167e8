"""Euler's and MALA's coupled steps, on blocks of pairs."""

import math
from typing import NamedTuple

from couplinglab.arrays import Floats, Integers, Words
from couplinglab.compiled.field import Field, evaluate_block
from couplinglab.compiled.jit import LANES, inline, kernel
from couplinglab.compiled.streams import fill_exponentials
from couplinglab.samplers.langevin_flow import FlowScratch, descend, turn
from couplinglab.samplers.langevin_proposals import (
    Chain,
    Link,
    Move,
    choose_mirror,
    copy_rows,
    draw_noise,
    lose_undefined,
    place,
    propose_alone,
    propose_in_parts,
    propose_mirrored,
    slope,
    sum_gaps,
    sum_squares,
)


class Rule(NamedTuple):
    step: float
    link: int
    adjusted: bool
    rotation: float
    # A chain farther out than this is lost.
    horizon: float
    # For the diffusion: a rotation that is followed exactly, and the U above which the drift is
    # taken in parts.
    exact_rotation: float = 0.0
    calm: float = math.inf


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


@inline
def _forces(field: Field, rule: Rule, d: int, chain: Chain) -> None:
    x, gradient, energy, rows = chain
    evaluate_block(field, d, x, gradient, energy, rows)
    if not rule.adjusted:
        lose_undefined(x, energy)
    if rule.rotation != 0.0:
        for lane in range(LANES):
            gradient[lane] += 2.0 * rule.rotation * x[LANES + lane]
            gradient[LANES + lane] -= 2.0 * rule.rotation * x[lane]


@inline
def _moved(chain: Chain, x: Floats) -> Chain:
    return Chain(x, chain.gradient, chain.energy, chain.rows)


@inline
def _keep_where(verdict: Floats, source: Floats, target: Floats, rows: int) -> None:
    for row in range(rows):
        for lane in range(LANES):
            old, new = target[place(row, lane)], source[place(row, lane)]
            target[place(row, lane)] = new if verdict[lane] > 0.0 else old


@inline
def _accept_or_reject(
    h: float, d: int, chain: Chain, proposal: Chain, allowance: Floats, verdict: Floats
) -> None:
    """Metropolis–Hastings against the Exp(1) `allowance`. `verdict` is left positive on a move."""
    for lane in range(LANES):
        verdict[lane] = allowance[lane] + chain.energy[lane] - proposal.energy[lane]
    for row in range(d):
        for lane in range(LANES):
            old, new = slope(chain, row, lane), slope(proposal, row, lane)
            move = proposal.x[place(row, lane)] - chain.x[place(row, lane)]
            verdict[lane] += (0.5 * move + 0.125 * h * (old - new)) * (old + new)
    _keep_where(verdict, proposal.x, chain.x, d)
    _keep_where(verdict, proposal.gradient, chain.gradient, chain.rows)
    _keep_where(verdict, proposal.energy, chain.energy, 2)


@inline
def _measure(
    horizon: float, d: int, x: Floats, y: Floats, met_at: Floats, sums: Floats, distances: Floats
) -> None:
    sum_squares(d, x, y, sums)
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
    reflected: int | None,
) -> None:
    d, h = blocks.points.shape[2] // LANES, rule.step
    wide, narrow = blocks.wide_scratch, blocks.narrow_scratch
    rows = max(field.head, 2 if rule.rotation != 0.0 or rule.exact_rotation != 0.0 else 0)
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
            if rule.calm < math.inf or rule.exact_rotation != 0.0:
                work = FlowScratch(new_x, new_y.x, allowance, sums)
                for chain in (x, y):
                    descend(field, h, d, rule.calm, chain, work)
                    if rule.exact_rotation != 0.0:
                        turn(h * rule.exact_rotation, chain)
            draw_noise(x_streams, noise, blocks.spares[block, 0], d, step)
            move = Move(h, x, y, noise)
            if rule.link == Link.INDEPENDENT.value:
                propose_alone(h, d, x, noise, new_x.x)
                draw_noise(y_streams, noise, blocks.spares[block, 1], d, step)
                propose_alone(h, d, y, noise, new_y.x)
            elif reflected is None:
                sum_gaps(move, 0, d, sums)
                choose_mirror(h, rule.link, y_streams, sums)
                propose_mirrored(move, 0, d, sums, new_x.x, new_y.x)
            else:
                out = new_x.x, new_y.x
                propose_in_parts(move, rule.link, reflected, d, y_streams, out, narrow[4], sums)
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
                    sums[lane] *= 1.0 if x_moved & y_moved else 0.0
            else:
                x, new_x = _moved(x, new_x.x), _moved(new_x, x.x)
                y, new_y = _moved(y, new_y.x), _moved(new_y, y.x)
                _forces(field, rule, d, x)
                _forces(field, rule, d, y)
            if rule.link >= Link.MAXIMAL.value:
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
    reflected: int | None = None,
) -> None:
    """Take every block from `step` through the steps in `marks`, and record it at each.

    `distances` is (mark, pair) and `positions` is (mark, X or Y, coordinate, pair).
    `reflected` is None unless the coordinates are coupled in parts, and then that code is not
    compiled.
    """
    for block in range(len(blocks.points)):
        _advance_block(field, rule, blocks, block, step, marks, distances, positions, reflected)
