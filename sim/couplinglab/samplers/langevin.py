"""The Langevin diffusion dX = −∇U/2 dt + dB, its Euler chain, and MALA."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.engine.film import Moment
from couplinglab.errors import InputError
from couplinglab.potentials.base import Potential
from couplinglab.potentials.landscape import BOX_LEVEL, landscape, steepest_curvature
from couplinglab.samplers.base import SAMPLERS, Sampler
from couplinglab.samplers.langevin_ensemble import ComponentwiseEnsemble, LangevinEnsemble, horizon
from couplinglab.samplers.langevin_moment import explain_step
from couplinglab.samplers.langevin_proposals import Link
from couplinglab.samplers.langevin_steps import Rule
from couplinglab.theory.chain import EulerInequality
from couplinglab.theory.componentwise import componentwise_inequality
from couplinglab.theory.diffusion import DiffusionInequality
from couplinglab.theory.geometry import geometry_of
from couplinglab.theory.inequality import Inequality
from couplinglab.theory.mala import mala_inequality
from couplinglab.theory.weighted import weighted_inequality

if TYPE_CHECKING:
    from couplinglab.engine.recording import Recording
    from couplinglab.scenario import Scenario

_LINKS = {
    "reflection-maximal": Link.MAXIMAL,
    "reflection": Link.REFLECTION,
    "synchronous": Link.SYNCHRONOUS,
    "independent": Link.INDEPENDENT,
    "componentwise": Link.COMPONENTWISE,
    "two-scale": Link.TWO_SCALE,
}
NEVER_MEETS = {
    Link.INDEPENDENT: "Independent chains never meet.",
    Link.SYNCHRONOUS: "With the same noise only the drift moves the gap, so pairs never meet.",
    Link.REFLECTION: "Mirrored steps overshoot each other, so pairs come close but never meet.",
}
_NO_PULL = "Independent noise pushes a close pair apart, whatever f is."


def round_down(step: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    decade = math.floor(math.log10(step))
    return max(s for s in (float(f"{m}e{decade}") for m in (0.5, 1, 2, 5)) if s <= step * 1.000001)


@lru_cache(maxsize=256)
def _steepness(potential: Potential, dimension: int, starts: bytes) -> float:
    known = potential.curvature(dimension)
    if known is not None and math.isfinite(known.lipschitz):
        return known.lipschitz
    telling = potential.telling_dimension(dimension)
    start_points = np.frombuffer(starts).reshape(2, -1)[:, :telling]
    points = np.concatenate([landscape(potential, telling, 5.0).points, start_points])
    return max(steepest_curvature(potential, points), 1e-9)


def steepness(scenario: Scenario) -> float:
    """The largest curvature of U, or an estimate of it where the chains mostly are."""
    return _steepness(scenario.potential, scenario.dimension, scenario.starts.tobytes())


@lru_cache(maxsize=256)
def _calm(potential: Potential, dimension: int) -> float:
    """The U above which it may be much steeper than `steepness` says."""
    known = potential.curvature(dimension)
    if known is not None and math.isfinite(known.lipschitz):
        return math.inf
    low = landscape(potential, potential.telling_dimension(dimension), 5.0).points
    padded = np.pad(low, ((0, 0), (0, dimension - low.shape[1])))
    # Each coordinate adds about ½ to a typical U.
    return float(np.fmin.reduce(potential.evaluate(padded)[0])) + BOX_LEVEL + dimension


class SteppedSampler(Sampler):
    """A chain that advances in equal steps of time."""

    def step(self, scenario: Scenario) -> float:
        return scenario.step_size

    def rate_step(self, scenario: Scenario) -> float:
        return self.step(scenario)

    def check(self, scenario: Scenario) -> None:
        if scenario.potential.has_walls:
            raise InputError(
                f"potential.name = '{scenario.potential.name}' has walls, which sampler ="
                f" '{self.name}' cannot follow. Use a velocity-jump sampler, such as bps."
            )

    def steps(self, scenario: Scenario, time: float) -> int:
        """The nearest number of steps, but at least one for any time but 0."""
        return int(math.copysign(max(round(abs(time) / self.step(scenario)), time != 0), time))

    def cost(self, scenario: Scenario) -> float:
        steps = self.steps(scenario, scenario.duration) + self.steps(scenario, scenario.lag)
        return steps * scenario.potential.cost(scenario.dimension)

    def lead(self, scenario: Scenario) -> float:
        return self.steps(scenario, scenario.lag) * self.step(scenario)

    def times(self, scenario: Scenario, first: float, last: float, intervals: int) -> Floats:
        ends = self.steps(scenario, first), self.steps(scenario, last)
        marks = np.rint(np.linspace(*ends, min(intervals, ends[1] - ends[0]) + 1))
        step = self.step(scenario)
        return np.round(marks * step, 12 - math.floor(math.log10(step)))

    def speed(self, scenario: Scenario) -> float:
        """Twice the drift's Lipschitz constant. Steps must be short against its inverse."""
        return steepness(scenario) + 2 * abs(scenario.rotation)

    def remedy(self, scenario: Scenario) -> dict[str, float]:
        stable = 1 / self.speed(scenario)
        step = max(round_down(min(stable, scenario.step_size / 2)), 1e-16)
        return {"step_size": step} if "step_size" in scenario.keys else {}


class _Overdamped(SteppedSampler):
    couplings: ClassVar[tuple[str, ...]] = tuple(
        name for name, link in _LINKS.items() if link <= Link.MAXIMAL
    )
    adjusted = False

    def link(self, scenario: Scenario) -> Link:
        return _LINKS[scenario.coupling]

    def rule(self, scenario: Scenario) -> Rule:
        step, link = self.step(scenario), self.link(scenario).value
        return Rule(step, link, self.adjusted, scenario.rotation, horizon(scenario))

    def start(self, scenario: Scenario, pairs: range) -> LangevinEnsemble:
        rule = self.rule(scenario)
        kind = ComponentwiseEnsemble if rule.link == Link.COMPONENTWISE else LangevinEnsemble
        return kind(scenario, pairs, rule)

    def explain(self, scenario: Scenario, pair: int, time: float) -> Moment:
        return explain_step(scenario, pair, time, self.step(scenario), self.link(scenario))

    def remarks(self, scenario: Scenario) -> list[str]:
        link = self.link(scenario)
        return [NEVER_MEETS[link]] if link in NEVER_MEETS else []


class Langevin(_Overdamped):
    """The diffusion, followed by Euler steps that are short for the potential.

    Its rates are the diffusion's. The simulation departs from it by an error of order h.
    """

    name, title, menu_order = "langevin", "Langevin diffusion", 10
    aliases = ("diffusion", "overdamped-langevin")
    update_tex = r"dX=-\tfrac12\nabla U(X)\,dt+dB"

    def keys(self, scenario: Scenario) -> tuple[str, ...]:
        return ("lag", "rotation")

    def step(self, scenario: Scenario) -> float:
        return round_down(min(0.032 / self.speed(scenario), 0.01))

    def rate_step(self, scenario: Scenario) -> float:
        return 0.0

    def rule(self, scenario: Scenario) -> Rule:
        calm = _calm(scenario.potential, scenario.dimension)
        plain = super().rule(scenario)
        return plain._replace(rotation=0.0, exact_rotation=scenario.rotation, calm=calm)

    def link(self, scenario: Scenario) -> Link:
        # Mirrored diffusions meet when they cross, and the maximal step is what discretises that.
        return Link.MAXIMAL if scenario.coupling == "reflection" else super().link(scenario)

    def inequality(self, scenario: Scenario) -> Inequality | str:
        link = self.link(scenario)
        if link == Link.INDEPENDENT:
            return _NO_PULL
        if scenario.metric.lyapunov:
            return "The Lyapunov term is for chains. Choose the Euler sampler to use it."
        geometry, h, jump = geometry_of(scenario), self.step(scenario), scenario.metric.jump
        if geometry.kinks or geometry.finest_feature < math.sqrt(h):
            # Steps that leap over a feature of U need not keep to the diffusion's line.
            return EulerInequality(geometry, h, jump, link == Link.MAXIMAL)
        return DiffusionInequality(geometry, jump, link == Link.MAXIMAL)

    def remarks(self, scenario: Scenario) -> list[str]:
        note = f"The diffusion is followed by Euler steps of h = {self.step(scenario):g}."
        return [note, *super().remarks(scenario)]


class Euler(_Overdamped):
    """The unadjusted chain. Its equilibrium is not the target, and long steps blow it up."""

    name, title, menu_order = "euler", "Euler (ULA)", 20
    aliases = ("ula", "euler-maruyama", "unadjusted")
    couplings = tuple(_LINKS)
    update_tex = r"X'=X-\tfrac h2\nabla U(X)+\sqrt h\,Z"

    def keys(self, scenario: Scenario) -> tuple[str, ...]:
        own = ("step_size", "lag", "rotation")
        return (*own, "reflected") if scenario.coupling == "two-scale" else own

    def parts(self, scenario: Scenario) -> int:
        return scenario.dimension if scenario.coupling == "componentwise" else 1

    def inequality(self, scenario: Scenario) -> Inequality | str:
        if scenario.coupling == "independent":
            return _NO_PULL
        if scenario.coupling == "reflection":
            return "A mirrored step throws a close pair about √h apart, whatever f is."
        if scenario.coupling == "two-scale" and scenario.reflected < scenario.dimension:
            return "No constants are known for the two-scale coupling: its rate is only estimated."
        if scenario.coupling == "componentwise":
            unproved = "No rate is computed for the componentwise coupling with a Lyapunov term."
            return unproved if scenario.metric.lyapunov else componentwise_inequality(scenario)
        if scenario.metric.lyapunov:
            return weighted_inequality(scenario)
        return EulerInequality.of(scenario, reflects=scenario.coupling != "synchronous")


class Mala(_Overdamped):
    """Euler's proposal with a Metropolis–Hastings correction. The coupling is not optimal."""

    name, title, menu_order = "mala", "MALA", 30
    aliases = ("metropolis-adjusted", "metropolis-adjusted-langevin")
    update_tex = Euler.update_tex + r",\text{ if accepted}"
    adjusted = True

    def keys(self, scenario: Scenario) -> tuple[str, ...]:
        return ("step_size", "lag")

    def inequality(self, scenario: Scenario) -> Inequality | str:
        return mala_inequality(scenario)

    def shares(self, recording: Recording) -> dict[str, float]:
        accepted = recording.acceptance or 0.0
        return {"accepted": accepted, "rejected": 1 - accepted}


for _sampler in (Langevin, Euler, Mala):
    SAMPLERS.register(_sampler())
