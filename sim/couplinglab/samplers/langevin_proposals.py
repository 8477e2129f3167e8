"""Euler's step for both chains of a block of pairs, under each coupling.

With g = ∇U, a chain drifts to x̂ = x − h·g/2 and proposes x̂ + √h·Z. The coupling decides only
what noise Y gets, and always gives it a standard normal one.

A mirror is found in three stages, which pass two rows of numbers along: `sum_gaps`, then
`choose_mirror`, then `propose_mirrored`. Couplings differ in which coordinates share a mirror.
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from couplinglab.arrays import Floats, Words
from couplinglab.compiled.jit import LANES, inline
from couplinglab.compiled.streams import exponential, fill_normals


class Link(IntEnum):
    """How Y's noise is made from X's."""

    INDEPENDENT = 0
    SYNCHRONOUS = 1
    REFLECTION = 2
    MAXIMAL = 3
    COMPONENTWISE = 4
    TWO_SCALE = 5


class Chain(NamedTuple):
    """One block of one chain, or of its proposals, with ∇U and U there."""

    x: Floats
    gradient: Floats
    energy: Floats
    # Rows of the gradient that are stored. In many dimensions memory is the bottleneck.
    rows: int


class Move(NamedTuple):
    """What a coupled step starts from: its length, both chains, and X's noise."""

    h: float
    x: Chain
    y: Chain
    noise: Floats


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
def place(row: int, lane: int) -> np.uint64:
    """Unsigned, so that no check for a negative index is compiled."""
    return np.uint64(row * LANES + lane)


@inline
def slope(chain: Chain, row: int, lane: int) -> float:
    if row < chain.rows:
        return chain.gradient[place(row, lane)]
    return 2.0 * chain.energy[LANES + lane] * chain.x[place(row, lane)]


@inline
def lose_undefined(x: Floats, energy: Floats) -> None:
    """Make a chain NaN for good where U is not finite. Its gradient can be finite there."""
    for lane in range(LANES):
        x[lane] += 0.0 * energy[lane]


@inline
def sum_squares(d: int, x: Floats, y: Floats, sums: Floats) -> None:
    """A row of |x − y|², and a row of |x|² + |y|²."""
    for lane in range(2 * LANES):
        sums[lane] = 0.0
    for row in range(d):
        for lane in range(LANES):
            i = place(row, lane)
            sums[lane] += (x[i] - y[i]) ** 2
            sums[LANES + lane] += x[i] ** 2 + y[i] ** 2


@inline
def _drifted(h: float, chain: Chain, row: int, lane: int) -> float:
    return chain.x[place(row, lane)] - 0.5 * h * slope(chain, row, lane)


@inline
def propose_alone(h: float, d: int, chain: Chain, noise: Floats, out: Floats) -> None:
    for row in range(d):
        for lane in range(LANES):
            i = place(row, lane)
            out[i] = _drifted(h, chain, row, lane) + math.sqrt(h) * noise[i]


@inline
def sum_gaps(move: Move, first: int, last: int, sums: Floats) -> None:
    """Over these coordinates, the square of the gap x̂ − ŷ, and its product with the noise."""
    h, x, y, noise = move
    for lane in range(2 * LANES):
        sums[lane] = 0.0
    for row in range(first, last):
        for lane in range(LANES):
            gap = _drifted(h, x, row, lane) - _drifted(h, y, row, lane)
            sums[lane] += gap * gap
            sums[LANES + lane] += gap * noise[place(row, lane)]


@inline
def choose_mirror(h: float, link: int, streams: Words, sums: Floats) -> None:
    """From `sum_gaps` to a row that is positive where the proposals coincide, and a row of the
    multiple of the gap that the mirror takes from Y's noise."""
    root = math.sqrt(h)
    if link >= Link.MAXIMAL.value:
        for lane in range(LANES):
            square, along = sums[lane], root * sums[LANES + lane]
            # Y takes X's proposal with probability exp(−(square/2 + along)/h), capped at 1.
            sums[lane] = h * exponential(streams, lane) - (0.5 * square + along)
            sums[LANES + lane] = 2.0 * along / square
    else:
        for lane in range(LANES):
            square, along = sums[lane], root * sums[LANES + lane]
            mirrored = (link == Link.REFLECTION.value) & (square > 0.0)
            sums[lane] = -1.0
            sums[LANES + lane] = 2.0 * along / square if mirrored else 0.0


@inline
def propose_mirrored(
    move: Move, first: int, last: int, mirror: Floats, x_out: Floats, y_out: Floats
) -> None:
    h, x, y, noise = move
    root = math.sqrt(h)
    for row in range(first, last):
        for lane in range(LANES):
            i = place(row, lane)
            x_drifted, y_drifted = _drifted(h, x, row, lane), _drifted(h, y, row, lane)
            x_new = x_drifted + root * noise[i]
            y_new = y_drifted + root * noise[i] - mirror[LANES + lane] * (x_drifted - y_drifted)
            x_out[i] = x_new
            y_out[i] = x_new if mirror[lane] > 0.0 else y_new


@inline
def propose_in_parts(
    move: Move,
    link: int,
    reflected: int,
    d: int,
    streams: Words,
    out: tuple[Floats, Floats],
    mirror: Floats,
    whole: Floats,
) -> None:
    """Componentwise or two-scale. The first row of `whole` is left positive where all coincide."""
    h, (x_out, y_out) = move.h, out
    if link == Link.COMPONENTWISE.value:
        for lane in range(LANES):
            whole[lane] = 1.0
        for row in range(d):
            sum_gaps(move, row, row + 1, mirror)
            choose_mirror(h, link, streams, mirror)
            propose_mirrored(move, row, row + 1, mirror, x_out, y_out)
            for lane in range(LANES):
                whole[lane] = min(whole[lane], mirror[lane])
        return
    sum_gaps(move, 0, reflected, mirror)
    sum_gaps(move, reflected, d, whole)
    # The other coordinates join in the mirror once they are within √h, and else move in step.
    for lane in range(LANES):
        square, along = whole[lane], whole[LANES + lane]
        mirror[lane] += square if square <= h else 0.0
        mirror[LANES + lane] += along if square <= h else 0.0
    choose_mirror(h, link, streams, mirror)
    for lane in range(LANES):
        joined, coincide, multiple = whole[lane] <= h, mirror[lane], mirror[LANES + lane]
        whole[lane] = coincide if joined else -1.0
        whole[LANES + lane] = multiple if joined else 0.0
    propose_mirrored(move, 0, reflected, mirror, x_out, y_out)
    propose_mirrored(move, reflected, d, whole, x_out, y_out)
