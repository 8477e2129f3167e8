"""The exact law of the distance R′ after an Euler step whose drift leaves the distance r̂."""

import math
from dataclasses import dataclass

import numpy as np

from couplinglab.arrays import Floats

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(48)


@dataclass(frozen=True, eq=False)
class NextDistance:
    """One law for each entry of `drifted`. Under `synchronous` it is a point mass there."""

    coupling: str
    drifted: Floats
    h: float
    dimension: int

    @property
    def meeting_chance(self) -> Floats:
        from scipy.special import erfc

        overlap = erfc(self.drifted / math.sqrt(8 * self.h))
        return overlap * (self.coupling == "reflection-maximal")

    def density(self, s: Floats) -> Floats:
        """At distances s > 0, with a row for each law. Point masses are left out."""
        start = self.drifted[:, None]
        if self.coupling == "synchronous":
            return np.zeros(np.broadcast_shapes(start.shape, s.shape))
        if self.coupling == "independent":
            scale = math.sqrt(2 * self.h)
            return _chi_density(s / scale, start / scale, self.dimension) / scale
        direct = np.exp(-((s - start) ** 2) / (8 * self.h)) / math.sqrt(8 * math.pi * self.h)
        # What would cross 0 is folded back by reflection, and cancelled by the maximal coupling.
        crossing = -s * start / (2 * self.h)
        folds = self.coupling == "reflection"
        return direct * (1 + np.exp(crossing) if folds else -np.expm1(crossing))

    @property
    def mean(self) -> Floats:
        if self.coupling in ("synchronous", "reflection-maximal"):
            return self.drifted
        others = (self.dimension - 1) * (self.coupling == "independent")
        centre, width = np.sqrt(self.drifted**2 + 2 * self.h * others), 13 * math.sqrt(self.h)
        s, masses = self._masses(np.maximum(centre - width, 0), centre + width)
        return centre + ((s - centre[:, None]) * masses).sum(axis=1) / (masses.sum(axis=1) + 1e-300)

    def squared_move(self, r: Floats, low: Floats, high: Floats) -> Floats:
        """E[(R′ − r)²; low < R′ < high]."""
        if self.coupling == "synchronous":
            return (self.drifted - r) ** 2 * ((low < self.drifted) & (self.drifted < high))
        s, masses = self._masses(low, high)
        return ((s - r[:, None]) ** 2 * masses).sum(axis=1)

    def _masses(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        half = (high - low)[:, None] / 2
        s = low[:, None] + half * (1 + _NODES)
        return s, half * _WEIGHTS * self.density(s)


def _chi_density(s: Floats, offset: Floats, dimension: int) -> Floats:
    """The density of |offset·e + Z|, for a standard normal Z."""
    from scipy.special import ive

    offset = np.maximum(offset, 1e-9)
    order, z = dimension / 2 - 1, s * offset
    with np.errstate(all="ignore"):
        # Debye's expansion is accurate wherever the Bessel function leaves the range of floats.
        root = np.hypot(order, z)
        debye = order**2 / (root + z) - order * np.arcsinh(order / z) - np.log(math.tau * root) / 2
        bessel = np.log(ive(order, z))
        bessel = np.where(np.isfinite(bessel), bessel, debye)
        return s * np.exp(order * np.log(s / offset) - (s - offset) ** 2 / 2 + bessel)
