"""The test densities of the MCMC and chemistry literature."""

from functools import cached_property

import numpy as np
import param

from couplinglab.arrays import Floats
from couplinglab.formulas.expression import Expression, substitute, symbol
from couplinglab.formulas.parser import REST
from couplinglab.potentials.base import POTENTIALS, Curvature, WrittenPotential, stiffness_key
from couplinglab.settings import number


@POTENTIALS.register
class Mixture(WrittenPotential):
    """Two Gaussians of variance 1/stiffness, at ±half_width on the first axis."""

    name = param.String("mixture")
    title, menu_order = "Gaussian mixture", 70
    aliases = ("gaussian-mixture", "bimodal")
    _tilt = "(stiffness * half_width * x + log(weight/(1 - weight))/2)"
    text = f"stiffness * x^2/2 - logsumexp({_tilt}, -{_tilt})"
    tex = r"-\log\left(w\,e^{-\frac K2(x_1-a)^2}+(1-w)\,e^{-\frac K2(x_1+a)^2}\right)"

    half_width = number(1.0, (1e-3, 1e3), (0.2, 2.5), label="Half width a", doc="Modes at ±a.")
    weight = number(0.6, (0.001, 0.999), (0.05, 0.95), label="Weight w", doc="Of the right mode.")
    stiffness = stiffness_key("One over each component's variance.")

    def curvature(self, dimension: int) -> Curvature:
        # ∇U = K·x − K·a·tanh(tilt)·e₁, and tanh climbs most across its middle.
        k, slope = self.stiffness, self.stiffness * self.half_width

        def deficit(r: Floats) -> Floats:
            return 2 * slope * np.tanh(slope * r / 2)

        def stretch(r: Floats, h: float) -> Floats:
            kept = 1 - h * k / 2
            steepest = max(abs(kept), abs(kept + h * slope**2 / 2))
            return np.minimum(abs(kept) * r + h * deficit(r) / 2, steepest * r)

        return Curvature(lambda r: k - deficit(r) / r, max(k, slope**2 - k), stretch)


@POTENTIALS.register
class Banana(WrittenPotential):
    """A Gaussian bent along a parabola (Haario, Saksman and Tamminen, 1999)."""

    name = param.String("banana")
    title, menu_order = "Banana", 80
    aliases = ("rosenbrock",)
    text = "x^2/2 + stiffness/2 * (y - twist * (x^2 - 1))^2"
    tex = r"\tfrac12x_1^2+\tfrac K2\left(x_2-b(x_1^2-1)\right)^2"

    twist = number(0.4, (-100.0, 100.0), (0.0, 1.5), label="Twist b", doc="How far it bends.")
    stiffness = stiffness_key("Curvature across the valley.")


@POTENTIALS.register
class Funnel(WrittenPotential):
    """The first coordinate is the log variance of the others (Neal, 2003)."""

    name = param.String("funnel")
    title, menu_order = "Funnel", 100
    aliases = ("neals-funnel",)
    text = "(x/spread)^2/2 + others * x/2 + exp(-x) * squares/2"
    tex = r"\tfrac{x_1^2}{2s^2}+\tfrac12\textstyle\sum_{i>1}\left(x_i^2e^{-x_1}+x_1\right)"

    spread = number(1.2, (0.01, 10.0), (0.5, 3.0), label="Spread s", doc="Of the first coordinate.")

    @cached_property
    def energy(self) -> Expression:
        return substitute(self.parsed.expression, {symbol("squares"): REST})

    def constants(self, dimension: int) -> dict[str, float]:
        return {"spread": self.spread, "others": dimension - 1.0}


@POTENTIALS.register
class MullerBrown(WrittenPotential):
    """Three basins joined by two saddles (Müller and Brown, 1979)."""

    name = param.String("muller-brown")
    title, menu_order = "Müller–Brown", 110
    aliases = ("müller-brown", "mueller-brown")
    text = """(-200 exp(-(x - 1)^2 - 10 y^2) - 100 exp(-x^2 - 10 (y - 0.5)^2)
        - 170 exp(-6.5 (x + 0.5)^2 + 11 (x + 0.5)(y - 1.5) - 6.5 (y - 1.5)^2)
        + 15 exp(0.7 (x + 1)^2 + 0.6 (x + 1)(y - 1) + 0.7 (y - 1)^2)) / temperature"""
    tex = r"\tfrac1T\textstyle\sum_{k=1}^4A_k\,e^{Q_k(x_1,x_2)}"
    starts = ((-0.55, 1.45), (0.6, 0.05))

    temperature = number(40.0, (1.0, 1e4), (10.0, 80.0), label="Temperature T", doc="Divides U.")
    stiffness = stiffness_key()
