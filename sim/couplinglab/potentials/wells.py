"""Two wells along the first coordinate, or along every one."""

import math
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np
import param

from couplinglab.arrays import Floats
from couplinglab.compiled.field import Field
from couplinglab.formulas.codegen import sum_function
from couplinglab.formulas.expression import symbol
from couplinglab.formulas.parser import parse
from couplinglab.potentials.base import (
    POTENTIALS,
    Curvature,
    Potential,
    WrittenPotential,
    stiffness_key,
)
from couplinglab.settings import number

_DOUBLE_WELL = """barrier * (min((x/half_width)^2, 1) - 1)^2
    + 4 * barrier * max(abs(x/half_width) - 1, 0)^2"""
_WELL_TEX = (
    r"B\begin{cases}\left(x_1^2/a^2-1\right)^2,&|x_1|\le a\\"
    r"4\left(|x_1|/a-1\right)^2,&|x_1|>a\end{cases}"
)


class _Wells(Potential):
    barrier = number(2.0, (1e-6, 200.0), (0.25, 8.0), label="Barrier B", doc="Height of the hump.")
    half_width = number(
        1.0, (1e-3, 1e3), (0.4, 2.5), label="Half width a", doc="The wells lie at ±half_width."
    )

    @property
    def wall(self) -> float:
        """U″ at the bottom of a well, and beyond it on `double-well`."""
        return 8 * self.barrier / self.half_width**2

    def quartic_kappa(self, r: Floats) -> Floats:
        return self.wall * ((r / self.half_width) ** 2 / 8 - 0.5)

    def well_kappa(self, r: Floats) -> Floats:
        """2U′(r/2)/r: U″ grows with |x|, so the worst pair lies symmetrically about the hump."""
        span = 2 * self.half_width
        outside = self.wall * (1 - span / np.maximum(r, span))
        return np.where(r < span, self.quartic_kappa(r), outside)

    def well_stretch(self, r: Floats, h: float) -> Floats:
        # A chord of U′ has a slope between κ(r) and the wall's, and both occur.
        return r * np.maximum(abs(1 - h * self.well_kappa(r) / 2), abs(1 - h * self.wall / 2))


def _beside_harmonic(
    excess: Callable[[Floats], Floats], scale: float
) -> Callable[[Floats], Floats]:
    """The largest `excess(s)` for s ≤ r, where s is the first coordinate's share of the gap."""
    shares = scale * np.geomspace(1e-3, 1e9, 20_000)
    records = np.maximum.accumulate(np.append(0.0, excess(shares)))
    return lambda r: np.maximum(records[np.searchsorted(shares, r)], excess(r))


class _FirstCoordinateWells(_Wells, WrittenPotential):
    stiffness = stiffness_key()

    def in_dimension(self, line: Curvature, dimension: int) -> Curvature:
        """From the curvature along the first coordinate to that with harmonic ones beside it."""
        if dimension == 1:
            return line

        deficit = _beside_harmonic(
            lambda s: s**2 * (self.stiffness - line.kappa(s)), self.half_width
        )

        def kappa(r: Floats) -> Floats:
            return self.stiffness - deficit(r) / r**2

        def shrunk(r: Floats, h: float) -> Floats:
            return (r * (1 - h * self.stiffness / 2)) ** 2

        @lru_cache(maxsize=2)
        def excess(h: float) -> Callable[[Floats], Floats]:
            return _beside_harmonic(
                lambda s: self.well_stretch(s, h) ** 2 - shrunk(s, h), self.half_width
            )

        def stretch(r: Floats, h: float) -> Floats:
            return np.sqrt(shrunk(r, h) + excess(h)(r))

        return Curvature(kappa, max(line.lipschitz, self.stiffness), line.stretch and stretch)


@POTENTIALS.register
class DoubleWell(_FirstCoordinateWells):
    """The quartic well, continued by parabolas so that ∇U is Lipschitz and every theorem holds."""

    name = param.String("double-well")
    title, menu_order = "Double well", 10
    text = _DOUBLE_WELL
    tex = _WELL_TEX

    def curvature(self, dimension: int) -> Curvature:
        line = Curvature(self.well_kappa, self.wall, self.well_stretch)
        return self.in_dimension(line, dimension)


@POTENTIALS.register
class Quartic(_FirstCoordinateWells):
    """The textbook well. Euler's chain is transient on it at every step size."""

    name = param.String("quartic")
    title, menu_order = "Quartic well", 20
    text = "barrier * ((x/half_width)^2 - 1)^2"
    tex = r"B\left(x_1^2/a^2-1\right)^2"

    def curvature(self, dimension: int) -> Curvature:
        return self.in_dimension(Curvature(self.quartic_kappa), dimension)


@cache
def _product_function() -> Any:
    return sum_function(parse(_DOUBLE_WELL).expression, (symbol("barrier"), symbol("half_width")))


@POTENTIALS.register
class ProductWell(_Wells):
    """`double-well` in every coordinate. Its non-convex region grows like √d."""

    name = param.String("product-well")
    title, menu_order = "Product of wells", 50
    tex = r"\textstyle\sum_i " + _WELL_TEX.replace("x_1", "x_i")
    starts = ((-1.0, 1.0), (1.0, -1.0))

    @property
    def factor(self) -> DoubleWell:
        """The potential of each coordinate."""
        return DoubleWell(barrier=self.barrier, half_width=self.half_width)

    def field(self, dimension: int) -> Field:
        parameters = np.array([self.barrier, self.half_width])
        return Field(_product_function().address, dimension, parameters)

    def telling_dimension(self, dimension: int) -> int:
        return min(dimension, 2)

    def curvature(self, dimension: int) -> Curvature:
        root = math.sqrt(dimension)

        def kappa(r: Floats) -> Floats:
            # s²κ(s) is convex in s², so the worst gap is shared equally between the coordinates.
            return self.well_kappa(r / root)

        def stretch(r: Floats, h: float) -> Floats:
            if dimension == 1:
                return self.well_stretch(r, h)
            # Each coordinate's squared slope is at most its chord between −Λ/2 and Λ.
            slope, wall = kappa(r), self.wall
            worst = 1 - h * slope + h**2 * wall * (slope + wall) / 8
            return r * np.sqrt(np.maximum(worst, (1 - h * wall / 2) ** 2))

        return Curvature(kappa, self.wall, stretch)
