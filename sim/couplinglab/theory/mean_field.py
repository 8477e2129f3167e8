"""Rates for mean-field particles that do not depend on their number (after Eberle, 2016).

In one step the interaction adds at most 2h|α|M·Σrᵢ to the sum of the partners' distances r̂ᵢ, where
M = sup‖∇²W‖ is 1 for both shapes of W. E f(R′) is 1-Lipschitz in r̂, and r ≤ f(r)/m with
m = inf f(r)/r. So if f gives one particle the rate c, Σf(rᵢ) has the rate c − θ|α| with θ = 2M/m.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.scheduling.scheduler import pause
from couplinglab.theory.chain import EulerInequality
from couplinglab.theory.concave import LINEAR, Concave, integral
from couplinglab.theory.inequality import SMALLEST_RATE, Inequality

if TYPE_CHECKING:
    from couplinglab.scenario import Scenario

_KNOTS, _CELLS = 32, 8
# Shares of the best rate that are tried. The best f's own slope falls to 0, which makes θ infinite.
_SHARES = (*np.linspace(0.3, 0.95, 14), 0.975, 0.99, 0.997)


class Bargain(NamedTuple):
    """An f, its rate c for one particle, and the θ with which the interaction eats into that."""

    f: Concave
    rate: float
    theta: float

    def left(self, interaction: Any) -> Any:
        return self.rate - self.theta * abs(interaction)


@dataclass(frozen=True)
class Tolerance:
    """How much interaction the rate of one particle's `chain` can bear."""

    chain: EulerInequality

    def theta(self, f: Concave) -> float:
        chain, far = self.chain, self.chain.radii[-1]
        least_slope = float(f(far) / far if chain.region else f.slopes[-1])
        # The chance of not meeting, which the jump multiplies, is steepest in r̂ at 0.
        lipschitz = 1 + chain.reflects * chain.jump / math.sqrt(2 * math.pi * chain.step)
        return 2 * lipschitz / max(least_slope, 1e-100)

    @cached_property
    def bargains(self) -> list[Bargain]:
        """Functions that trade c against θ. None has both a higher c and a much lower θ."""
        best = self.chain.best
        if best is None:
            return []
        bends = best.f.bends.any()
        options = [best.f, LINEAR, *(_straightest(self.chain, *best) if bends else [])]
        return [Bargain(f, self.chain.rate(f), self.theta(f)) for f in options]

    def best_for(self, interaction: float) -> Bargain | None:
        """The f with the highest c − θ|α|, if that is positive."""
        found = max(self.bargains, key=lambda option: option.left(interaction), default=None)
        return found if found and found.left(interaction) > SMALLEST_RATE else None

    @property
    def largest_interaction(self) -> float:
        """The |α| up to which some f proves a rate."""
        return max([0.0, *(option.rate / option.theta for option in self.bargains)])


def _straightest(chain: EulerInequality, best: Concave, rate: float) -> list[Concave]:
    """For each share of `rate`, the f with that rate whose far slope is highest.

    −f″ is a sum of hats, in whose weights the inequality is linear: a linear programme.
    """
    from scipy.optimize import linprog

    nodes = chain.reach * np.linspace(0, 1, _KNOTS * _CELLS + 1) ** 1.25
    hats = np.array([np.interp(nodes, nodes[::_CELLS], top) for top in np.eye(_KNOTS + 1)[:-1]])
    fallen = np.array([integral(hat, nodes) for hat in hats])
    hats, slopes = hats / fallen[:, -1:], 1 - fallen / fallen[:, -1:]
    pieces = [LINEAR, *(Concave(nodes, slope, np.zeros_like(slope)) for slope in slopes)]
    radii = chain.radii
    sizes = np.array([piece(radii) + chain.jump for piece in pieces]).T
    losses = sizes * np.array([chain.local_rates(piece, radii) for piece in pieces]).T
    # Weights and rows are scaled by the best f, whose slope can span many orders of magnitude.
    units = np.append(best.slope(nodes[len(nodes) // 2]), best.slope(nodes[:-1:_CELLS]))
    scale = units / (rate * (best(radii) + chain.jump))[:, None]
    found = []
    for share in _SHARES:
        pause()
        rows = (share * rate * sizes - losses) * scale
        aim = -np.eye(len(pieces))[0]
        solved = linprog(aim, rows, np.zeros(len(rows)), units[None], [1.0])
        if solved.success and solved.x[0] > 0:
            weights = np.maximum(solved.x, 0) * units
            weights /= weights.sum()
            slope = weights[0] + weights[1:] @ slopes
            found.append(Concave(nodes, slope, weights[1:] @ hats / slope))
    return found


_shared = lru_cache(maxsize=64)(Tolerance)


def tolerance_of(scenario: Scenario, reflects: bool = True) -> Tolerance:
    """Under `componentwise` coupling or, without `reflects`, under `synchronous`."""
    return _shared(EulerInequality.of(scenario, reflects))


class MeanFieldInequality(Inequality):
    """One particle's local rates, less θ|α|."""

    def __init__(self, tolerance: Tolerance, interaction: float) -> None:
        self.tolerance, self.interaction, chain = tolerance, interaction, tolerance.chain
        self.process = f"swarms of any size at h = {chain.step:g}"
        self.step, self.jump, self.reflects = chain.step, chain.jump, chain.reflects
        self.radii, self.region, self.reach = chain.radii, chain.region, chain.reach
        self.is_sampled = chain.is_sampled

    def local_rates(self, f: Concave, radii: Floats) -> Floats:
        toll = self.tolerance.theta(f) * abs(self.interaction)
        return self.tolerance.chain.local_rates(f, radii) - toll

    def _best_f(self) -> Concave | None:
        found = self.tolerance.best_for(self.interaction)
        return found and found.f

    def note(self, f: Concave) -> str:
        rate, theta = self.tolerance.chain.rate(f), self.tolerance.theta(f)
        largest = self.tolerance.largest_interaction
        covered = f"|α| < {rate / theta:.2g}" if rate > 0 else "no α"
        terms = f"c = {rate:.3g} and θ = {theta:.3g}"
        return f"c − θ|α| with {terms} covers {covered} (limit {largest:.2g})."


def mean_field_inequality(scenario: Scenario, reflects: bool) -> MeanFieldInequality | str:
    tolerance = tolerance_of(scenario, reflects)
    if tolerance.bargains and not tolerance.best_for(scenario.interaction):
        return (
            f"No f makes c − θ|α| positive at α = {scenario.interaction:g}: the proof covers"
            f" |α| < {tolerance.largest_interaction:.2g}. The systems may contract all the same."
        )
    return MeanFieldInequality(tolerance, scenario.interaction)
