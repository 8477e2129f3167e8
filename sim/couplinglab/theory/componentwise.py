"""Rates for Euler's chain when each coordinate has a mirror of its own."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from couplinglab.potentials.gaussian import Gaussian
from couplinglab.potentials.wells import DoubleWell, ProductWell
from couplinglab.theory.chain import EulerInequality
from couplinglab.theory.geometry import Geometry, geometry_of

if TYPE_CHECKING:
    from couplinglab.scenario import Scenario


class ComponentwiseInequality(EulerInequality):
    """The worse, at each distance, of a coordinate in `line` and of one with this `stiffness`."""

    def __init__(self, line: Geometry, h: float, jump: float, stiffness: float | None) -> None:
        super().__init__(line, h, jump, reflects=True)
        self.process = f"each coordinate of {self.process}"
        if stiffness is not None:
            own, shrink = self.stretch.at, abs(1 - h * stiffness / 2)
            self.stretch = replace(self.stretch, at=lambda r: np.maximum(own(r), shrink * r))


_for_line = lru_cache(maxsize=64)(ComponentwiseInequality)


def componentwise_inequality(scenario: Scenario) -> EulerInequality | str:
    """Where coordinates move independently, the slowest one's rate holds for the mean of f."""
    if scenario.dimension == 1:
        return EulerInequality.of(scenario)
    potential, h = scenario.potential, scenario.step_size
    uncorrelated = isinstance(potential, Gaussian) and not potential.correlation
    if scenario.rotation or not (uncorrelated or isinstance(potential, ProductWell | DoubleWell)):
        return (
            "The componentwise rate needs coordinates that move independently: product-well,"
            " double-well or an uncorrelated gaussian, without rotation."
        )
    harmonic = potential.stiffness if isinstance(potential, DoubleWell) else None
    return _for_line(geometry_of(scenario.replace(dimension=1)), h, scenario.metric.jump, harmonic)
