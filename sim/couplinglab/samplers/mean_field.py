"""Euler steps for particles that feel a potential, and each other through their average."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from couplinglab.engine.film import Film, Moment
from couplinglab.errors import InputError
from couplinglab.samplers.base import SAMPLERS
from couplinglab.samplers.langevin import NEVER_MEETS, SteppedSampler, steepness
from couplinglab.samplers.langevin_proposals import Link
from couplinglab.samplers.mean_field_ensemble import MeanFieldEnsemble, link_of, systems_in_block
from couplinglab.samplers.mean_field_stage import explain_swarm_step, film_of_swarms
from couplinglab.theory.inequality import Inequality
from couplinglab.theory.mean_field import mean_field_inequality

if TYPE_CHECKING:
    from couplinglab.scenario import Scenario

MAX_DIMENSION = 3
_USUAL_PARTICLES, _FEWEST_USUAL_PAIRS = 32_768, 8


class MeanField(SteppedSampler):
    """A pair is two whole systems. Partners that have met part again while others differ.

    W(z) is |z|²/2 for the `quadratic` interaction and Σ(1 − cos zₖ) for the `bounded` one.
    """

    name, title, menu_order = "mean-field", "Mean-field particles", 40
    aliases = ("particles", "mckean-vlasov")
    couplings = ("componentwise", "reflection-maximal", "synchronous")
    update_tex = (
        r"X_i'=X_i-\tfrac h2\nabla U(X_i)"
        r"-\tfrac{h\alpha}n\textstyle\sum_j\nabla W(X_i-X_j)+\sqrt h\,Z_i"
    )

    def keys(self, scenario: Scenario) -> tuple[str, ...]:
        own = ("step_size", "particles", "interaction", "interaction_shape")
        return (*own, "threshold") if scenario.coupling == "componentwise" else own

    def check(self, scenario: Scenario) -> None:
        super().check(scenario)
        if scenario.dimension > MAX_DIMENSION:
            raise InputError(
                f"dimension = {scenario.dimension} is too high for sampler = '{self.name}', where"
                f" it is one particle's. Allowed: 1 to {MAX_DIMENSION}."
            )

    def cost(self, scenario: Scenario) -> float:
        return super().cost(scenario) * scenario.particles

    def usual_pairs(self, scenario: Scenario) -> int:
        fitting = 2 ** round(math.log2(_USUAL_PARTICLES / scenario.particles))
        return max(fitting, _FEWEST_USUAL_PAIRS)

    def block(self, scenario: Scenario) -> int:
        return systems_in_block(scenario.particles)

    def parts(self, scenario: Scenario) -> int:
        return scenario.particles

    def speed(self, scenario: Scenario) -> float:
        return steepness(scenario) + 2 * abs(scenario.interaction)

    def start(self, scenario: Scenario, pairs: range) -> MeanFieldEnsemble:
        return MeanFieldEnsemble(scenario, pairs)

    def inequality(self, scenario: Scenario) -> Inequality | str:
        link = link_of(scenario)
        if link == Link.MAXIMAL:
            return (
                "One mirror shares its reflection among all the particles, so it proves no rate"
                " for each of them. The componentwise coupling does."
            )
        if link == Link.REFLECTION:
            return "The rate needs threshold = 0: closer partners lose the mirror that proves it."
        if scenario.metric.lyapunov:
            return "No rate is computed with a Lyapunov term. Here V is taken at the swarm means."
        return mean_field_inequality(scenario, reflects=link == Link.COMPONENTWISE)

    def film(self, scenario: Scenario, pair: int, until: float) -> Film:
        return film_of_swarms(scenario, pair, until)

    def explain(self, scenario: Scenario, pair: int, time: float) -> Moment:
        return explain_swarm_step(scenario, pair, time)

    def remarks(self, scenario: Scenario) -> list[str]:
        link, alpha = link_of(scenario), scenario.interaction
        notes = [NEVER_MEETS[link]] if link in NEVER_MEETS else []
        if link == Link.REFLECTION:
            notes = ["Within δ partners get the same noise, so they never meet."]
        known = scenario.potential.curvature(scenario.dimension)
        if alpha < 0 and scenario.interaction_shape == "quadratic" and known is not None:
            wall = float(known.kappa(np.array([1e12]))[0])
            if -2 * alpha >= wall * (1 - 1e-9):
                notes.append("The repulsion outweighs U far out, so there is no equilibrium.")
        return notes


SAMPLERS.register(MeanField())
