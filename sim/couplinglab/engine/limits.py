"""How much one run may ask for."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from couplinglab.errors import InputError

if TYPE_CHECKING:
    from couplinglab.scenario import Scenario


@dataclass(frozen=True)
class Budget:
    """Limits on work, counted in updates of one coordinate of one pair."""

    whose: str
    per_pair: float
    total: float

    def check(self, scenario: Scenario) -> None:
        """Refuse a scenario that is too large, and say what would fit."""
        cost = scenario.cost
        if cost > self.per_pair:
            fitting = (scenario.duration + scenario.lag) * self.per_pair / cost
            raise InputError(
                f"duration = {scenario.duration:g} takes {cost:.2g} updates a pair, and"
                f" {self.whose} is {self.per_pair:.2g}. A duration and lag of {0.94 * fitting:.2g}"
                " in all would fit, as would longer steps or fewer dimensions."
            )
        if cost * scenario.pairs > self.total:
            raise InputError(
                f"pairs = {scenario.pairs:,} takes {cost * scenario.pairs:.2g} updates, and"
                f" {self.whose} is {self.total:.2g}. pairs = {int(self.total / cost)} would fit."
            )

    def fitted(self, scenario: Scenario) -> Scenario:
        """`scenario` with as many of its pairs as fit. It is refused if one pair is too much."""
        self.check(scenario.replace(pairs=1))
        most = int(self.total / max(scenario.cost, 1.0))
        return scenario.replace(pairs=min(scenario.pairs, max(most, 1)))


# For the runs behind a view, which should take a fraction of a second each.
GLANCE_BUDGET = Budget("a view's limit", per_pair=2e7, total=4e7)
LIBRARY_BUDGET = Budget("the limit", per_pair=1e9, total=1e13)


def check_starts(scenario: Scenario) -> None:
    energies, gradients = scenario.potential.evaluate(scenario.starts)
    for key, energy, gradient in zip(("x0", "y0"), energies, gradients, strict=True):
        is_steep = scenario.process.uses_gradient and not abs(gradient).max() < 1e100
        if is_steep or not np.isfinite(energy):
            raise InputError(f"U or its gradient is not finite at {key}. Start somewhere else.")
