"""How far a cap on the bounce rate moves the equilibrium, on a line.

With v = ±1 the capped process has exactly the equilibrium exp(−Ũ), where Ũ′ is U′ clipped to ±cap.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.engine.limits import Budget
from couplinglab.errors import InputError
from couplinglab.potentials.base import Potential
from couplinglab.potentials.landscape import landscape, problem_with
from couplinglab.scenario import Scenario

_CELLS, _LOOKS = 8000, 100
_BUDGET = Budget("the limit for a capped run", per_pair=2e6, total=4e6)


@dataclass(frozen=True)
class CappedEquilibrium:
    """`error` is the total variation from the target, and `masses` are those of the line's cells.

    `bound_shape` is ∫(|U′| − cap)₊·exp(W − U) dx with W = √(1 + U). A multiple of it bounds the
    error for speeds up to 1, but the constant is not known.
    """

    cap: float
    masses: Floats
    error: float
    second_moment: float
    bound_shape: float


class CappedLine:
    """A potential in one dimension, on cells that widen far out to hold heavy tails."""

    def __init__(self, potential: Potential) -> None:
        if potential.has_walls or potential.least_dimension > 1:
            raise InputError(f"potential.name = '{potential.name}' is not smooth on a line.")
        if problem := problem_with(potential, 1):
            raise InputError(problem)
        found = landscape(potential, 1, 3.0)
        middle, half = (found.high + found.low)[0] / 2, (found.high - found.low)[0] / 2 + 1e-9
        self.edges = middle + half * np.sinh(np.linspace(-12, 12, _CELLS + 1))
        self.centres, self.widths = (self.edges[1:] + self.edges[:-1]) / 2, np.diff(self.edges)
        energies = np.nan_to_num(potential.evaluate(self.centres[:, None])[0], nan=np.inf)
        self._energies = (energies - energies.min()).clip(max=1e200)
        # Where U overflows it is taken to go on rising outwards.
        steep = np.maximum(self._energies[1:], self._energies[:-1]) == 1e200
        slopes = np.diff(self._energies) / np.diff(self.centres)
        self._slopes = np.where(steep, np.copysign(1e200, self.edges[1:-1] - middle), slopes)

    def _masses(self, energies: Floats) -> Floats:
        masses = np.exp(energies.min() - energies) * self.widths
        return masses / masses.sum()

    @cached_property
    def target(self) -> Floats:
        return self._masses(self._energies)

    @cached_property
    def mean_slope(self) -> float:
        """E|U′| under the target, which is twice the mean bounce rate at unit speed."""
        return float(abs(np.diff(self.target / self.widths)).sum())

    def equilibrium(self, cap: float) -> CappedEquilibrium:
        rises, lowest = (
            self._slopes.clip(-cap, cap) * np.diff(self.centres),
            self._energies.argmin(),
        )
        # Summing outwards from the lowest point keeps the far tails' rounding out of the middle.
        left, right = -np.cumsum(rises[:lowest][::-1])[::-1], np.cumsum(rises[lowest:])
        masses = self._masses(np.concatenate([left, [0.0], right]))
        energies = (self._energies[1:] + self._energies[:-1]) / 2
        excess = np.maximum(abs(self._slopes) - cap, 0) * np.exp(np.sqrt(1 + energies) - energies)
        return CappedEquilibrium(
            cap,
            masses,
            error=float(abs(masses - self.target).sum() / 2),
            second_moment=float(masses @ self.centres**2),
            bound_shape=float(excess @ np.diff(self.centres)),
        )


def simulated_second_moment(scenario: Scenario) -> tuple[float, float]:
    """E x₁² over the second half of the scenario's duration, and its standard error.

    Both are NaN if a process is lost. The number of pairs is cut to keep the run short.
    """
    run = _BUDGET.fitted(scenario.replace(coupling="independent"))
    times = np.linspace(run.duration / 2, run.duration, _LOOKS)
    seen = run.process.start(range(run.pairs)).advance(times, 1)
    means = np.square(seen.positions).mean(axis=0).ravel()
    return float(means.mean()), float(means.std(ddof=1)) / math.sqrt(len(means))
