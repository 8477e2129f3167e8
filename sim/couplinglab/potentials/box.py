"""The uniform law on a thin box."""

import math
from functools import cache
from typing import Any

import numpy as np
import param

from couplinglab.arrays import Floats
from couplinglab.compiled.field import SIGNATURE, Field
from couplinglab.compiled.jit import LANES, callback
from couplinglab.potentials.base import POTENTIALS, Curvature, Potential
from couplinglab.settings import number


def _walls(x: Floats, gradient: Floats, energy: Floats, d: int, sides: Floats) -> None:
    for i in range(d):
        for lane in range(LANES):
            gradient[i * LANES + lane] = 0.0
            energy[lane] += 0.0 if 0.0 <= x[i * LANES + lane] <= sides[i] else math.inf


@cache
def _function() -> Any:
    return callback(_walls, SIGNATURE)


@POTENTIALS.register
class Box(Potential):
    """U is 0 on [0, 1] × [0, width]^(d − 1) and infinite outside. The walls reflect."""

    name = param.String("box")
    title, menu_order = "Thin box", 120
    aliases = ("thin-box", "uniform")
    tex = r"0\text{ on }[0,1]\times[0,\varepsilon]^{d-1},\ \infty\text{ outside}"
    has_walls = True

    width = number(
        0.4, (1e-3, 1e3), (0.02, 1.0), label="Width ε", doc="Of all sides but the first."
    )

    @property
    def starts(self) -> tuple[tuple[float, ...], ...]:  # type: ignore[override]
        return (0.25, 0.75 * self.width), (0.75, 0.25 * self.width)

    def sides(self, dimension: int) -> Floats:
        return np.array([1.0] + [self.width] * (dimension - 1))

    def field(self, dimension: int) -> Field:
        return Field(_function().address, dimension, self.sides(dimension))

    def telling_dimension(self, dimension: int) -> int:
        return min(dimension, 2)

    def curvature(self, dimension: int) -> Curvature:
        return Curvature(kappa=np.zeros_like, lipschitz=0.0, stretch=lambda r, h: r)
