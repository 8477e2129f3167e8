"""Rates for Euler's chain when each coordinate has a mirror of its own."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from couplinglab.potentials.gaussian import Gaussian
from couplinglab.potentials.wells import DoubleWell, ProductWell
from couplinglab.theory.chain import EulerInequality

if TYPE_CHECKING:
    from couplinglab.scenario import Scenario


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
    proof = EulerInequality.of(scenario.replace(dimension=1))
    proof.process = f"each coordinate of {proof.process}"
    if isinstance(potential, DoubleWell):
        well, harmonic = proof.stretch.at, abs(1 - h * potential.stiffness / 2)
        proof.stretch = replace(proof.stretch, at=lambda r: np.maximum(well(r), harmonic * r))
    return proof
