"""Rates for the Euler chain when ρ has a Lyapunov term."""

from __future__ import annotations

from typing import TYPE_CHECKING

from couplinglab.theory.inequality import Inequality

if TYPE_CHECKING:
    from couplinglab.scenario import Scenario


def weighted_inequality(scenario: Scenario) -> Inequality | str:
    return "No rate is computed with a Lyapunov term."
