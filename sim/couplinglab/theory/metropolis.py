"""Euler's proposal, and the chance that MALA accepts it, on arrays of points."""

from typing import NamedTuple

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.potentials.base import Potential


class Sites(NamedTuple):
    """Points with U and ∇U there. The last axis of `x` holds the coordinates."""

    x: Floats
    energy: Floats
    gradient: Floats

    @classmethod
    def at(cls, potential: Potential, x: Floats) -> "Sites":
        return cls(x, *potential.evaluate(x))

    def drifted(self, h: float) -> Floats:
        return self.x - h / 2 * self.gradient


def acceptance(old: Sites, new: Sites, h: float) -> Floats:
    """The Metropolis–Hastings probability of the move. It is 0 where U is not finite."""
    with np.errstate(all="ignore"):
        lever = (new.x - old.x) / 2 + h / 8 * (old.gradient - new.gradient)
        gain = np.einsum("...i,...i", lever, old.gradient + new.gradient) + old.energy - new.energy
        return np.where(np.isnan(gain), 0.0, np.exp(np.minimum(gain, 0.0)))
