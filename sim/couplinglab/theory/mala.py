"""Rates for MALA."""

from __future__ import annotations

from typing import TYPE_CHECKING

from couplinglab.theory.inequality import Inequality

if TYPE_CHECKING:
    from couplinglab.scenario import Scenario


def mala_inequality(scenario: Scenario) -> Inequality | str:
    return "No rate is computed for MALA, and Euler's is not a bound for it."
