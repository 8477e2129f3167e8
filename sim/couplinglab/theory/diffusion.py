"""Rates for the diffusion, under which the drift of f(R) is at most 2f″ − rκf′/2."""

import math
from functools import cached_property

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.compiled.jit import kernel
from couplinglab.theory.concave import LINEAR, Concave, integral
from couplinglab.theory.geometry import Geometry
from couplinglab.theory.inequality import Inequality, Rated

_NODES = 4000


class DiffusionInequality(Inequality):
    """Under reflection or, without `reflects`, under synchronous coupling."""

    process, step = "the diffusion", 0.0

    def __init__(self, geometry: Geometry, jump: float = 0.0, reflects: bool = True) -> None:
        self.kappa, self.jump, self.reflects = geometry.kappa, jump, reflects
        self.region, self.reach = self.kappa.region, geometry.reach
        self.radii = geometry.radii(_NODES // 4, self.kappa)
        self.is_sampled = geometry.is_opaque

    def local_rates(self, f: Concave, radii: Floats) -> Floats:
        pull = 2 * self.reflects * f.bend(radii) + radii * self.kappa.at(radii) / 2
        return pull * f.slope(radii) / (f(radii) + self.jump)

    def _best_f(self) -> Concave | None:
        return LINEAR

    @cached_property
    def best(self) -> Rated | None:
        if not self.reflects:
            return super().best
        low, high = -230.0, math.log(1e4 / self.reach**2 + self._pull.max() / self.reach)
        if self.steepest(math.exp(low)) is None:
            return None
        while high - low > 1e-6:
            middle = (low + high) / 2
            low, high = (low, middle) if self.steepest(math.exp(middle)) is None else (middle, high)
        # The rate holds by construction. Checking it again would cancel it away on a high barrier.
        f = self.steepest(math.exp(low))
        return None if f is None else Rated(f, math.exp(low))

    def steepest(self, rate: float) -> Concave | None:
        """Of all concave f with this rate, the one that bends least. None if there is no such f.

        Bending no more than is needed keeps f′/f as large as it can be at every r, and a larger
        f′/f never makes the inequality harder later. So this succeeds whenever any f does. At the
        highest rate it is the lowest Dirichlet eigenfunction, where that is concave.
        """
        nodes, bends = self._nodes, np.zeros(_NODES + 1)
        ratio = _bend_as_needed(rate, self.jump, nodes[1], self._pull, bends)
        far, far_pull = self._far
        if not (ratio > 0 and (far_pull >= rate * (ratio + far - self.reach)).all()):
            return None
        return Concave.from_bends(nodes, bends)

    @cached_property
    def _nodes(self) -> Floats:
        return np.linspace(0, self.reach, _NODES + 1)

    @cached_property
    def _pull(self) -> Floats:
        return self._pull_at(self._nodes)

    def _pull_at(self, nodes: Floats) -> Floats:
        """r·κ/2 at even `nodes` from 0, lowered until its chords pass below it."""
        pull = np.append(0.0, nodes[1:] * self.kappa.at(nodes[1:]) / 2)
        between = np.append(nodes[1:] - nodes[1] / 2, self.kappa.corners)
        between = between[between < nodes[-1]]
        excess = np.interp(between, nodes, pull) - between * self.kappa.at(between) / 2
        sags = np.zeros(len(nodes) + 1)
        np.maximum.at(sags, np.searchsorted(nodes, between), excess)
        return pull - np.maximum(sags[1:], sags[:-1])

    @cached_property
    def _far(self) -> tuple[Floats, Floats]:
        far = self.radii[self.radii > self.reach]
        return far, far * self.kappa.at(far) / 2

    @cached_property
    def radii_of_eberle(self) -> tuple[float, float]:
        """R₀, beyond which κ ≥ 0, and R₁, beyond which κ·R₁·(R₁ − R₀) ≥ 8. Either may be ∞."""
        r = np.union1d(self._nodes[1:], self.radii)
        floor = np.minimum.accumulate(self.kappa.at(r)[::-1])[::-1]
        r0 = _first_zero(r, floor)
        return r0, r0 if math.isinf(r0) else _first_zero(r, floor * r * np.maximum(r - r0, 0) - 8)

    @cached_property
    def eberle_parts(self) -> tuple[Floats, Floats, Floats, Floats, float] | None:
        """Distances up to R₁, with φ, Φ and g at each, and the constant c (Eberle, 2016)."""
        r1 = self.radii_of_eberle[1]
        if math.isinf(r1):
            return None
        r = np.linspace(0, r1, _NODES + 1)
        climb = integral(self._push(r), r)
        # Beyond this the constant is below any rate that `best` looks for.
        if climb[-1] > 200:
            return None
        phi = np.exp(-climb)
        resistance = integral(integral(phi, r) / phi, r)
        c = float(1 / resistance[-1])
        return r, phi, integral(phi, r), 1 - c * resistance / 2, c

    @cached_property
    def eberle(self) -> Rated | None:
        """Eberle's explicit f = ∫φg, with the constant of his theorem."""
        if self.eberle_parts is None:
            return None
        r, phi, big_phi, g, c = self.eberle_parts
        return Rated(Concave(r, phi * g, self._push(r) + c / 2 * big_phi / phi / g, (r[-1],)), c)

    @cached_property
    def cubic(self) -> Concave | None:
        """r − r³/6R₁² up to R₁, then straight: Eberle's f where κ is nowhere negative."""
        r1 = self.radii_of_eberle[1]
        if math.isinf(r1):
            return None
        r = np.linspace(0, r1, _NODES + 1)
        slopes = 1 - (r / r1) ** 2 / 2
        return Concave(r, slopes, r / r1**2 / slopes, (r1,))

    def _push(self, r: Floats) -> Floats:
        return np.maximum(-self._pull_at(r), 0) / 2


def _first_zero(r: Floats, rising: Floats) -> float:
    first = int(np.searchsorted(rising, 0.0))
    if first in (0, len(r)):
        return math.inf if first else 0.0
    return float(np.interp(0.0, rising[first - 1 : first + 1], r[first - 1 : first + 1]))


@kernel
def _bend_as_needed(rate: float, jump: float, spacing: float, pull: Floats, bends: Floats) -> float:
    """Fill `bends` so that (2·bend + pull)·f′ ≥ rate·ρ. Returns the last ρ/f′, or 0 on failure."""
    ratio, bends[0] = jump, max(0.0, rate * jump - pull[0]) / 2
    for i in range(1, len(pull)):
        bend, new_ratio, is_settled = bends[i - 1], ratio, False
        for _ in range(40):
            growth = math.exp(spacing * (bends[i - 1] + bend) / 2)
            new_ratio = (ratio + spacing / 2) * growth + spacing / 2
            needed = max(0.0, (rate * new_ratio - pull[i]) / 2)
            is_settled, bend = abs(needed - bend) <= 1e-9 * rate * new_ratio + 1e-14 * bend, needed
            if is_settled:
                break
        if not (is_settled and bend * spacing < 2.0):
            return 0.0
        bends[i], ratio = bend, new_ratio
    return ratio
