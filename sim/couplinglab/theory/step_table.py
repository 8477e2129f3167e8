"""One coupled step of Euler or MALA from many pairs on a line, in a form that serves every f."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.potentials.base import Potential
from couplinglab.scheduling.scheduler import pause
from couplinglab.theory.pairs import Pairs
from couplinglab.theory.step_quadrature import Rule, Sums, integrate_steps

_SLICE_NODES = 200_000


class Step(NamedTuple):
    """Under `reflection-maximal` or, without `reflects`, under `synchronous` coupling.

    The noise is integrated with `nodes` values, a multiple of LANES. `weight` is V, if ρ has one.
    """

    potential: Potential
    h: float
    adjusted: bool
    reflects: bool
    nodes: int
    weight: Potential | None = None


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
        gains = f(self.grid) - now
        change = (self.moved @ np.atleast_3d(gains)).reshape(self.met.shape + now.shape[2:])
        met, carried = (
            a.reshape(a.shape + (1,) * (now.ndim - 2)) for a in (self.met, self.carried)
        )
        if not self.step.reflects:
            change += carried * (f(self.drifted) - now)
        return change - met * now


def tabulate(pairs: Pairs, step: Step, grid_size: int = 64) -> StepTable:
    """Integrate the step from every pair, onto so many next distances for each row."""
    shape, field = pairs.x.shape, step.potential.field(1)
    grid, moved = np.empty((shape[0], grid_size)), np.zeros((*shape, grid_size))
    sums = Sums(grid, moved, *np.zeros((5, *shape)))
    rule = Rule(step.h, step.adjusted, step.reflects, bool(step.weight), *_panels(step.nodes))
    weight = step.weight.field(1) if step.weight else field
    count = 1 + _SLICE_NODES // (shape[1] * step.nodes)
    for rows in (slice(first, first + count) for first in range(0, shape[0], count)):
        pause()
        part = Sums(*(values[rows] for values in sums))
        integrate_steps(field, weight, rule, pairs.x[rows], pairs.y[rows], part)
    return StepTable(pairs, step, *sums)


@lru_cache(maxsize=16)
def _panels(nodes: int) -> tuple[Floats, Floats]:
    """Gauss–Legendre nodes in (0, 1) and their weights."""
    points, weights = np.polynomial.legendre.leggauss(8)
    count = nodes // 8
    shares = (np.arange(count)[:, None] + (points + 1) / 2) / count
    return shares.ravel(), np.tile(weights / 2 / count, count)
