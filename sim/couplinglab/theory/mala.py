"""MALA's rate, and its one-step change of ρ taken apart as in Eberle's talk (Bonn, 2016)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.theory.chain import next_distance_law
from couplinglab.theory.concave import Concave
from couplinglab.theory.tabulated import TabulatedInequality, rates_of_metrics, tabulated_inequality

if TYPE_CHECKING:
    from couplinglab.scenario import Scenario


@dataclass(frozen=True, eq=False)
class Split:
    """The change of E ρ per unit time, as a share of ρ, from the worst pair at each distance.

    `total` is the sum of the other three, and is minus the local rate.
    """

    radii: Floats
    # What f(r) would do under Euler's step, and how much worse the rejections make that.
    euler: Floats
    perturbation: Floats
    # Minus the jump times the chance of meeting.
    jump: Floats
    total: Floats


def mala_inequality(scenario: Scenario) -> TabulatedInequality | str:
    """`regional` in d = 1. There is none above."""
    if scenario.coupling in ("independent", "reflection"):
        return "These proposals throw a close pair about √h apart, whatever f is."
    return tabulated_inequality(scenario)


def split_of_change(proof: TabulatedInequality, f: Concave) -> Split:
    """The three parts of the change, for ρ without a Lyapunov term."""
    table, radii = proof.table, proof.radii
    worst = np.arange(len(radii)), proof.weighing(lyapunov=0.0).pair_rates(f).argmin(axis=1)
    after = f(table.drifted[worst])
    if proof.reflects:
        distances, weights = next_distance_law(table.drifted[worst], proof.step)
        after = (f(distances) * weights).sum(axis=1)
    scale = proof.step * (f(radii) + proof.jump)
    euler, mala = (after - f(radii)) / scale, table.change(f)[worst] / scale
    jump = -proof.jump * table.met[worst] / scale
    return Split(radii, euler, mala - euler, jump, mala + jump)


def rates_by_jump(proof: TabulatedInequality, f: Concave, jumps: Floats) -> Floats:
    """The rate of one f with each of `jumps`."""
    return rates_of_metrics([proof.weighing(jump=jump) for jump in jumps], f)
