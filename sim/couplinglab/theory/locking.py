"""Where infinitely many particles lock into one well: the self-consistent law of one of them.

Its density is ∝ exp(−U(x) − 2α·E W(x − X)), with X of that same law (Dawson, 1983). This is the
diffusion's equilibrium. Euler's steps shift it by an amount of order h.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.potentials.landscape import BOX_LEVEL, landscape
from couplinglab.potentials.wells import DoubleWell, ProductWell, Quartic

if TYPE_CHECKING:
    from couplinglab.scenario import Scenario

_NODES, _STRONGEST = 201, 100.0


@dataclass(frozen=True, eq=False)
class Locking:
    """The swarm's mean is 0 up to the `critical` α, and ±`means` at `interactions` beyond."""

    critical: float
    interactions: Floats
    means: Floats


def locking(scenario: Scenario, strongest: float) -> Locking | None:
    """Along the first coordinate, for α up to `strongest`.

    None unless U is even in that coordinate, the others do not affect it, and the swarm does lock.
    """
    from scipy.optimize import brentq

    potential = scenario.potential
    if scenario.dimension > 1 and not isinstance(potential, DoubleWell | Quartic | ProductWell):
        return None
    x = np.linspace(-1, 1, _NODES) * abs(landscape(potential, 1, BOX_LEVEL).points).max()
    energy = potential.evaluate(x[:, None])[0]
    if not np.allclose(energy, energy[::-1], rtol=1e-6, atol=1e-6):
        return None
    bounded = scenario.interaction_shape == "bounded"
    # Up to a constant, −E W(x − X) is odd(x)·E odd(X) + even(x)·E weight(X).
    odd, even = (np.sin(x), np.cos(x)) if bounded else (x, -(x**2) / 2)
    weight = even if bounded else np.ones_like(x)

    def settled(alphas: Floats, start: Floats, rounds: int, lopsided: bool) -> Floats:
        laws = np.tile(start / start.sum(), (len(alphas), 1))
        for _ in range(rounds):
            felt = np.outer(laws @ odd * lopsided, odd) + np.outer(laws @ weight, even)
            logs = 2 * alphas[:, None] * felt - energy
            laws = np.exp(logs - logs.max(axis=1, keepdims=True))
            laws /= laws.sum(axis=1, keepdims=True)
        return laws

    def growth(alpha: float) -> float:
        """By how much the symmetric law amplifies a small lean to one side, less 1."""
        law = settled(np.array([alpha]), np.exp(energy.min() - energy), 30, lopsided=False)[0]
        return float(2 * alpha * law @ odd**2 - 1)

    trials = np.geomspace(1 / _STRONGEST**2, _STRONGEST, 25)
    unstable = next((alpha for alpha in trials if growth(alpha) > 1e-3), None)
    if unstable is None:
        return None
    critical = brentq(growth, 0.0, unstable)
    alphas = critical * max(strongest / critical, 1.0) ** np.linspace(0.1, 1, 24) ** 2
    laws = settled(alphas, np.exp(energy.min() - energy) * (x > 0), 400, lopsided=True)
    return Locking(critical, np.append(critical, alphas), np.append(0.0, laws @ x))
