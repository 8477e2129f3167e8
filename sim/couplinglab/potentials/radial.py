"""Potentials that depend on |x| alone."""

import numpy as np
import param

from couplinglab.arrays import Floats
from couplinglab.potentials.base import POTENTIALS, Curvature, WrittenPotential, stiffness_key
from couplinglab.settings import number


@POTENTIALS.register
class FlatWell(WrittenPotential):
    """Convex, but flat within a ball: the rate is of order half_width⁻² in every dimension."""

    name = param.String("flat-well")
    title, menu_order = "Flat well", 40
    # The inner max keeps the square root away from 0, where its derivative is infinite.
    text = "stiffness/2 * (sqrt(max(norm(x)^2, half_width^2)) - half_width)^2"
    tex = r"\tfrac K2\left(\lVert x\rVert-a\right)_+^2"

    half_width = number(1.0, (1e-3, 1e3), (0.2, 4.0), label="Half width a", doc="Flat radius.")
    stiffness = stiffness_key("Curvature of the wall.")

    def curvature(self, dimension: int) -> Curvature:
        # ∇U = K·(x − its projection on the ball), and two projections are within a diameter.
        def flat_share(r: Floats) -> Floats:
            return np.minimum(1, 2 * self.half_width / r)

        def stretch(r: Floats, h: float) -> Floats:
            pull = h * self.stiffness / 2
            if pull <= 1:
                return r * (1 - pull + pull * flat_share(r))
            # The step's Jacobian has its eigenvalues between 1 − pull and 1.
            return r * np.minimum(max(1, pull - 1), pull - 1 + pull * flat_share(r))

        k, corners = self.stiffness, (2 * self.half_width,)
        return Curvature(lambda r: k * (1 - flat_share(r)), k, stretch, corners)


@POTENTIALS.register
class Power(WrittenPotential):
    """Tails from heavy to thin."""

    name = param.String("power")
    title, menu_order = "Power tails", 60
    text = "(1 + norm(x)^2)^(exponent/2)"
    tex = r"\left(1+\lVert x\rVert^2\right)^{p/2}"

    exponent = number(1.5, (0.25, 16.0), (0.5, 4.0), label="Exponent p", doc="U grows like |x|^p.")

    def curvature(self, dimension: int) -> Curvature:
        p = self.exponent
        if p > 2:
            return Curvature(lambda r: p * (1 + r**2 / 4) ** (p / 2 - 1))
        # The Hessian is largest at 0 and vanishes far out. For p < 1 it dips below 0 on the way,
        # most at |x|² = 3/(1 − p), and that lower bound stands for κ.
        least = -2 * p * ((4 - p) / (1 - p)) ** (p / 2 - 2) if p < 1 else (2.0 if p == 2 else 0.0)
        return Curvature.between(least, p)


@POTENTIALS.register
class Ring(WrittenPotential):
    """A circular valley, or a spherical shell."""

    name = param.String("ring")
    title, menu_order = "Ring", 90
    aliases = ("donut", "doughnut", "mexican-hat")
    text = "barrier * (norm(x)^2/radius^2 - 1)^2"
    tex = r"B\left(\lVert x\rVert^2/a^2-1\right)^2"

    barrier = number(3.0, (1e-6, 200.0), (0.5, 16.0), label="Barrier B", doc="U at the centre.")
    radius = number(1.5, (1e-3, 1e3), (0.5, 3.0), label="Radius a", doc="Of the valley's floor.")

    def curvature(self, dimension: int) -> Curvature:
        # Opposite points are the worst pair, as on the quartic well.
        return Curvature(lambda r: self.barrier * (r**2 / self.radius**4 - 4 / self.radius**2))
