"""What keeps `langevin` close to the diffusion where one Euler step would not be.

Both pieces move a chain before its step, and leave the gradient that the step must still apply.
"""

import math
from typing import NamedTuple

from couplinglab.arrays import Floats
from couplinglab.compiled.field import Field, evaluate_block
from couplinglab.compiled.jit import LANES, inline
from couplinglab.samplers.langevin_proposals import Chain, place, slope

_MOST_TRIALS = 1000


class FlowScratch(NamedTuple):
    trial: Chain
    slopes: Floats
    # Two rows each: the time left and the next part's length; |change of ∇U|² and |∇U|².
    clocks: Floats
    sums: Floats


@inline
def turn(angle: float, chain: Chain) -> None:
    """Rotate exactly. A step along the circle's tangent would lengthen every gap."""
    cosine, sine = math.cos(angle), math.sin(angle)
    for rows in (chain.x, chain.gradient):
        for lane in range(LANES):
            first, second = rows[lane], rows[LANES + lane]
            rows[lane] = cosine * first - sine * second
            rows[LANES + lane] = sine * first + cosine * second


@inline
def descend(field: Field, h: float, d: int, calm: float, chain: Chain, work: FlowScratch) -> None:
    """Take chains whose U is above `calm` through the drift of time h, in parts.

    A part is short enough if ∇U changes by less than half over it.
    """
    trial, slopes, clocks, sums = work
    busy = 0
    for lane in range(LANES):
        busy += chain.energy[lane] > calm
    if not busy:
        return
    for lane in range(LANES):
        clocks[lane] = clocks[LANES + lane] = h if calm < chain.energy[lane] < math.inf else 0.0
    for row in range(d):
        for lane in range(LANES):
            slopes[place(row, lane)] = slope(chain, row, lane)
    for lane in range(LANES):
        if clocks[lane] > 0.0:
            chain.energy[LANES + lane] = 0.0
            for row in range(chain.rows):
                chain.gradient[place(row, lane)] = 0.0
    for count in range(_MOST_TRIALS + 1):
        for row in range(d):
            for lane in range(LANES):
                i = place(row, lane)
                trial.x[i] = chain.x[i] - 0.5 * clocks[LANES + lane] * slopes[i]
        evaluate_block(field, d, trial.x, trial.gradient, trial.energy, d)
        for lane in range(2 * LANES):
            sums[lane] = 0.0
        for row in range(d):
            for lane in range(LANES):
                i = place(row, lane)
                sums[lane] += (trial.gradient[i] - slopes[i]) ** 2
                sums[LANES + lane] += slopes[i] ** 2
        busy = 0
        for lane in range(LANES):
            left, length = clocks[lane], clocks[LANES + lane]
            if left > 0.0 and (4.0 * sums[lane] <= sums[LANES + lane] or count == _MOST_TRIALS):
                for row in range(d):
                    i = place(row, lane)
                    chain.x[i], slopes[i] = trial.x[i], trial.gradient[i]
                left, length = left - length, 1.5 * length
            else:
                length *= 0.25
            clocks[lane] = left
            clocks[LANES + lane] = left if count == _MOST_TRIALS - 1 else min(length, left)
            busy += left > 0.0
        if not busy:
            return
