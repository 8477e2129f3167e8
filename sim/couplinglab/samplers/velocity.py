"""The Bouncy Particle Sampler and its relatives: straight flights, bounces and refreshments."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from couplinglab.compiled.jit import LANES
from couplinglab.engine.film import Film, Moment
from couplinglab.errors import InputError
from couplinglab.formulas.expression import in_order
from couplinglab.potentials.base import WrittenPotential
from couplinglab.potentials.box import Box
from couplinglab.potentials.jumps import jump_phrase
from couplinglab.potentials.rays import has_ray
from couplinglab.samplers.base import SAMPLERS, Sampler
from couplinglab.samplers.velocity_draws import Law
from couplinglab.samplers.velocity_ensemble import ENDINGS, VelocityEnsemble
from couplinglab.samplers.velocity_film import ENDING_NAMES, film_of_events
from couplinglab.samplers.velocity_flight import Bounce, Rule
from couplinglab.samplers.velocity_moment import explain_event
from couplinglab.samplers.velocity_pairs import Link

if TYPE_CHECKING:
    from couplinglab.engine.recording import Recording
    from couplinglab.scenario import Scenario

_LINKS = {
    "look-ahead": Link.LOOK_AHEAD,
    "synchronous": Link.SYNCHRONOUS,
    "independent": Link.INDEPENDENT,
}
# A trial run ends after this much time or this many tasks.
_TRIAL_TIME, _TRIAL_TASKS = 32.0, 2000.0
# A process is lost once it has needed this many times the trial's work, and this many tasks more.
_TOLERANCE, _PATIENCE = 50.0, 50_000.0


def _rule(scenario: Scenario, patience: float, tolerance: float) -> Rule:
    sampler = scenario.process
    assert isinstance(sampler, VelocityJump)
    law, link = Law[scenario.velocity.upper()], _LINKS[scenario.coupling]
    return Rule(
        *(sampler.bounce.value, law.value, link.value, scenario.refresh_rate, scenario.rate_cap),
        *(0.0 - scenario.lag, patience, tolerance),
    )


@lru_cache(maxsize=256)
def pace(scenario: Scenario) -> float:
    """The bounds and proposals that one process needs per unit time, from a short trial."""
    if jump := jump_phrase(scenario.potential, scenario.dimension):
        raise InputError(
            f"{jump}, and a velocity-jump sampler feels only slopes. Use mala, or smooth the jump"
            " with tanh."
        )
    trial = VelocityEnsemble(scenario, range(2), _rule(scenario, _TRIAL_TASKS, 0.0))
    trial.advance(np.array([_TRIAL_TIME - scenario.lag]))
    return max(trial.pace(), scenario.refresh_rate, 1.0)


def is_velocity_jump(scenario: Scenario) -> bool:
    return isinstance(scenario.process, VelocityJump)


class VelocityJump(Sampler):
    """Simulated without a time step. The pair is not Markov, though each process is."""

    couplings = tuple(_LINKS)
    bounce: ClassVar[Bounce]

    def keys(self, scenario: Scenario) -> tuple[str, ...]:
        return ("refresh_rate", "velocity", "rate_cap", "lag")

    def check(self, scenario: Scenario) -> None:
        potential = scenario.potential
        if not has_ray(potential):
            raise InputError(
                f"sampler = '{self.name}' needs a proved bound on the gradient along a line, and a"
                " potential given as Python code has none. Type it as a formula, or use mala."
            )
        if isinstance(potential, Box):
            for key, start in zip(("x0", "y0"), scenario.starts, strict=True):
                if (start < 0).any() or (start > potential.sides(len(start))).any():
                    raise InputError(
                        f"{key} is outside the box. Its first coordinate must be from 0 to 1, and"
                        f" the others from 0 to potential.width = {potential.width:g}."
                    )

    def cost(self, scenario: Scenario) -> float:
        potential, d = scenario.potential, scenario.dimension
        if isinstance(potential, WrittenPotential):
            functions = 2.5 * (potential.cost(d) - d)
            per_task = max(len(in_order(potential.written_out(d)[:1])) / 4, functions) + d / 10
        else:
            per_task = 1.0 * d
        per_time = pace(scenario) * (5 + per_task) + scenario.refresh_rate * (4 + d)
        return per_time * (2 * scenario.duration + scenario.lag) + 100 * (4 + d / 8)

    def block(self, scenario: Scenario) -> int:
        # Pairs run one by one, so costly ones can be handed out in smaller lots.
        return LANES if scenario.dimension <= 16 else 8

    def start(self, scenario: Scenario, pairs: range) -> VelocityEnsemble:
        rule = _rule(scenario, _PATIENCE, _TOLERANCE * pace(scenario))
        return VelocityEnsemble(scenario, pairs, rule)

    def inequality(self, scenario: Scenario) -> str:
        return "The drift condition gives no explicit rate, so the decay here is estimated."

    def explain(self, scenario: Scenario, pair: int, time: float) -> Moment:
        return explain_event(scenario, pair, time, pace(scenario))

    def film(self, scenario: Scenario, pair: int, until: float) -> Film:
        return film_of_events(scenario, pair, until, pace(scenario))

    def remarks(self, scenario: Scenario) -> list[str]:
        notes = []
        if scenario.coupling == "independent":
            notes.append("Independent processes never meet.")
        elif scenario.refresh_rate == 0:
            notes.append(
                "A pair can only meet at a refreshment, so with refresh_rate = 0 it never does."
                " The process may not even reach all of the target."
            )
        elif scenario.coupling == "synchronous":
            notes.append("Equal velocities keep the gap as it is, so pairs never meet.")
        elif scenario.velocity == "sphere" and scenario.dimension == 1:
            notes.append(
                "With v = ±1 the two cross, but are never at one point when their shared clock"
                " rings, so pairs never meet. Try Gaussian velocities."
            )
        elif scenario.potential.has_walls and scenario.velocity != "sphere":
            notes.append(
                "Flat walls fold both flights alike, so even a spoilt attempt closes the gap. The"
                " pair counts as met only after an attempt with no bounce."
            )
        if math.isfinite(scenario.rate_cap) and not scenario.potential.has_walls:
            notes.append("With a capped bounce rate the equilibrium is not the target.")
        return notes

    def shares(self, recording: Recording) -> dict[str, float]:
        counts = [recording.tallies.get(name, 0) for name in ENDINGS]
        named = zip(ENDING_NAMES.values(), counts, strict=True)
        return {name: count / sum(counts) for name, count in named} if any(counts) else {}


class BouncyParticle(VelocityJump):
    """Peters and de With (2012); Bouchard-Côté, Vollmer and Doucet (2018)."""

    name, title, menu_order = "bps", "Bouncy particle", 50
    aliases = ("bouncy", "bouncy-particle", "bouncy-particle-sampler")
    update_tex = r"v'=v-2(v\cdot n)\,n\text{ at rate }(v\cdot\nabla U)_+"
    bounce = Bounce.REFLECT


class ZigZag(VelocityJump):
    """Bierkens, Fearnhead and Roberts (2019), here with rotation-invariant refreshments."""

    name, title, menu_order = "zig-zag", "Zig-Zag", 60
    aliases = ("zz", "zig-zag-sampler", "zig-zag-process")
    update_tex = r"v_i'=-v_i\text{ at rate }(v_i\,\partial_iU)_+"
    bounce = Bounce.FLIP


class RandomBounce(VelocityJump):
    """A bounce flips the part of v along ∇U and redraws the rest (Wu and Robert, 2017)."""

    name, title, menu_order = "random-bounce", "Random bounce", 70
    aliases = ("gbps", "generalised-bps", "generalized-bps", "randomised-bps", "randomized-bps")
    update_tex = r"v'=-(v\cdot n)\,n+w_\perp\text{ at rate }(v\cdot\nabla U)_+"
    bounce = Bounce.REDRAW


for _sampler in (BouncyParticle, ZigZag, RandomBounce):
    SAMPLERS.register(_sampler())
