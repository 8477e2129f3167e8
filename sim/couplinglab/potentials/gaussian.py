"""The Gaussian whose coordinates form an autoregressive sequence."""

from functools import cache
from typing import Any

import numpy as np
import param

from couplinglab.arrays import Floats
from couplinglab.compiled.field import SIGNATURE, Field
from couplinglab.compiled.jit import LANES, callback
from couplinglab.potentials.base import POTENTIALS, Curvature, Potential, stiffness_key
from couplinglab.settings import number


def _tridiagonal(x: Floats, gradient: Floats, energy: Floats, d: int, entries: Floats) -> None:
    for i in range(d):
        diagonal = entries[0] if i == 0 or i == d - 1 else entries[1]
        before, after = (entries[2] if i > 0 else 0.0), (entries[2] if i < d - 1 else 0.0)
        here, above, below = i * LANES, max(i - 1, 0) * LANES, min(i + 1, d - 1) * LANES
        for lane in range(LANES):
            slope = diagonal * x[here + lane] + before * x[above + lane] + after * x[below + lane]
            gradient[here + lane] = slope
            energy[lane] += 0.5 * slope * x[here + lane]


@cache
def _function() -> Any:
    return callback(_tridiagonal, SIGNATURE)


@POTENTIALS.register
class Gaussian(Potential):
    """Covariance correlation^|i − j| / stiffness, whose inverse is tridiagonal."""

    name = param.String("gaussian")
    title, menu_order = "Gaussian", 30
    aliases = ("normal", "harmonic")
    tex = r"\tfrac K2\,x^{\mathsf T}S^{-1}x,\quad S_{ij}=c^{|i-j|}"

    stiffness = stiffness_key("One over each coordinate's variance.")
    correlation = number(
        0.0, (-0.999, 0.999), (-0.95, 0.95), label="Correlation c", doc="Between neighbours."
    )

    def precision(self, dimension: int) -> Floats:
        """The Hessian's entries: at the ends of the diagonal, within it, and beside it."""
        if dimension == 1:
            return np.array([self.stiffness, self.stiffness, 0.0])
        c = self.correlation
        return self.stiffness / (1 - c**2) * np.array([1, 1 + c**2, -c])

    def field(self, dimension: int) -> Field:
        return Field(_function().address, dimension, self.precision(dimension))

    def telling_dimension(self, dimension: int) -> int:
        return min(dimension, 2)

    def curvature(self, dimension: int) -> Curvature:
        from scipy.linalg import eigvalsh_tridiagonal

        end, inner, beside = self.precision(dimension)
        diagonal = np.full(dimension, inner)
        diagonal[[0, -1]] = end
        least, most = eigvalsh_tridiagonal(diagonal, np.full(dimension - 1, beside))[[0, -1]]
        return Curvature.between(least, most)
