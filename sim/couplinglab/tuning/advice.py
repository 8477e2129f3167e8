"""From the points of a sweep to the one to use, and why."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from couplinglab.estimates.bands import Estimate
from couplinglab.estimates.observables import read_observable
from couplinglab.estimates.pilot import FROZEN
from couplinglab.potentials.landscape import NOT_CONFINING, problem_with
from couplinglab.samplers.base import Landmark
from couplinglab.settings import Key, Settings, choice, number
from couplinglab.tuning.axes import Axis
from couplinglab.tuning.point import Point, phrase

# Shares of its time that a chain spends stuck: too much to use it, and enough to bias estimates.
_MOST_STUCK, _SOME_STUCK = 0.05, 0.003
# However wide its interval, a point this much dearer than the best is not as good.
CLOSE = 1.3
# Among costs of a sample that are within this factor of the least, the burn-in decides.
_TIED = 1.1


class Goal(Settings):
    """What a sweep looks for."""

    objective = choice(
        {"auto": (), "mixing": (), "ess": ("effective-samples",), "worst-ess": ()},
        label="Fewest gradients for",
        doc="Reaching equilibrium from x0, or each effective sample once there.",
    )
    observable: Any = Key(
        "x1", read_observable, label="Samples of", doc="Whose effective samples are counted."
    )
    bias_tolerance = number(
        0.05, (1e-6, 1e6), (0.01, 0.5), label="Bias at most", doc="A relative error."
    )

    def settled(self, axes: Sequence[Axis]) -> Goal:
        """With the objective that `auto` stands for.

        Pairs meet more easily the more often their velocities are redrawn, so for any setting but
        the step, meeting would tune the coupling.
        """
        refreshes = any(axis.is_tuned and axis.key != "step_size" for axis in axes)
        usual = {"objective": "worst-ess" if refreshes else "mixing"}
        return Goal(**self.table() | usual) if self.objective == "auto" else self

    def cost(self, point: Point) -> Estimate:
        """In gradient evaluations."""
        if self.objective == "mixing":
            return point["mixing_gradients"]
        worst = "worst_" * (self.objective == "worst-ess")
        return point[f"{worst}ess_per_gradient"].inverted()

    def flaw(self, point: Point) -> str:
        """Why `point` cannot be recommended, or nothing."""
        if point.meetings.diverged:
            return "blew up"
        if point["acceptance"].value < FROZEN:
            return "frozen"
        if point.is_trapped:
            return "trapped"
        if point.stuck_share > _MOST_STUCK:
            return "sticks"
        if self.objective == "mixing" and math.isinf(point["mixing_time"].value):
            return "censored"
        if point["bias"].high > self.bias_tolerance:
            return "too biased"
        cost = self.cost(point).value
        # A run of a few correlation times cannot see the longest, and would look too good.
        most = math.inf if self.objective == "mixing" else point.gradients_run / 10
        return "" if 0 < cost < most else "unmeasured"


@dataclass(frozen=True)
class Recommendation:
    """`best` is None if no point can be trusted. `reason` says why either way.

    `as_good` are the points that are close to it and cannot be told from it at the 95% level,
    itself among them.
    `edges` are the keys for which it is the least or the greatest value tried.
    """

    best: Point | None
    reason: str
    as_good: tuple[Point, ...] = ()
    edges: tuple[str, ...] = ()

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """For each key, the least and greatest value among the points that are as good."""
        keys = self.best.changes if self.best else {}
        columns = {key: [point.changes[key] for point in self.as_good] for key in keys}
        return {key: (min(column), max(column)) for key, column in columns.items()}


def is_study(axes: Sequence[Axis]) -> bool:
    """Whether a sweep varies anything but the sampler's own settings."""
    return any(not axis.is_tuned for axis in axes)


def recommend(points: Sequence[Point], axes: Sequence[Axis], goal: Goal) -> Recommendation:
    if is_study(axes):
        keys = " and ".join(axis.key for axis in axes if not axis.is_tuned)
        return Recommendation(
            None,
            f"This is a study of how the cost depends on {keys}. Nothing is recommended, since only"
            " the sampler's own settings can be chosen without changing the problem.",
        )
    sound = [point for point in points if not goal.flaw(point)]
    if not sound:
        return Recommendation(None, _refusal(points, goal))
    best = cheapest = min(sound, key=lambda point: goal.cost(point).value)
    if goal.objective == "worst-ess":
        # That cost is often level down to rates so low that a slow particle stays slow for long.
        tied = (p for p in sound if goal.cost(p).value <= _TIED * goal.cost(cheapest).value)
        met = (point for point in tied if point.meetings.is_complete)
        best = min(met, key=lambda point: point["mixing_gradients"].value, default=cheapest)
    least = goal.cost(best)
    # Censoring leaves no high edge, but the spread between pairs is still about the same.
    reach = least.high - least.value if math.isfinite(least.high) else least.value - least.low

    def is_as_good(point: Point) -> bool:
        value, low, high = goal.cost(point)
        allowed = min(math.hypot(reach, value - low), (CLOSE - 1) * least.value)
        is_known = math.isfinite(high) or math.isinf(least.high)
        return point is best or (value - least.value <= allowed and is_known)

    as_good = tuple(filter(is_as_good, sound))
    edges = tuple(axis.key for axis in axes if axis.ends_at(best.changes[axis.key]))
    return Recommendation(best, _reason(best, best is cheapest, edges, goal), as_good, edges)


def count_phrase(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.10g}"


def divergence_phrase(share: float) -> str:
    percent = f"{float(f'{100 * share:.2g}'):.8f}".rstrip("0").rstrip(".")
    return f"{percent}% of flights diverge: in places U is too steep for this step, or undefined."


def _reason(best: Point, is_cheapest: bool, edges: tuple[str, ...], goal: Goal) -> str:
    cost, evaluated = count_phrase(goal.cost(best).value), best.scenario.process.evaluated
    if goal.objective == "mixing":
        amount = f"at least {cost}" if best.meetings.censored else cost
        merit = f"its bound on total variation falls below 1/4 after {amount} {evaluated}"
    else:
        slowest = "the slowest of the coordinates, their squares and U"
        whose = goal.observable if goal.objective == "ess" else slowest
        merit = f"each effective sample of {whose} takes {cost} {evaluated}"
    rivals = "any value tried"
    if "bias" in best.measures:
        rivals = (
            f"any value whose bias is within {100 * goal.bias_tolerance:g}%"
            f" (here {best['bias'].value:.1%})"
        )
    edge = f"; it is at the edge of the range of {' and '.join(edges)}, so look beyond it"
    rank = f"the fewest of {rivals}"
    if not is_cheapest:
        rank = f"within {_TIED - 1:.0%} of {rank}, and of those it settles soonest"
    use = f"Use {phrase(best.changes)}: {merit}, {rank}{edge if edges else ''}."
    notes = [use] if goal.objective == "mixing" else [use, _burn_in(best)]
    return " ".join([*notes, *cautions(best)])


def cautions(best: Point) -> list[str]:
    """What is amiss at a point that can still be recommended."""
    notes = []
    if best.stuck_share > _SOME_STUCK:
        notes.append(
            f"There the chain is stuck for {best.stuck_share:.1%} of the time, so a precise"
            " estimate may need a shorter step, or a change of variables."
        )
    if best["divergent"].value > 0:
        notes.append(f"There {divergence_phrase(best['divergent'].value)}")
    return notes


def _burn_in(best: Point) -> str:
    if not best.meetings.is_complete:
        return "Not all of its pairs met, so this sweep does not bound its burn-in."
    time = best["mixing_time"].value
    steps = best.scenario.process.in_steps(time)
    burn_in = f"{count_phrase(time)}, or {steps}" if steps else count_phrase(time)
    return f"Its bound on total variation falls below 1/4 after a burn-in time of {burn_in}."


REMEDIES = {
    "blew up": "pairs blew up (try shorter steps)",
    "frozen": "hardly any step was ever accepted (try shorter steps)",
    "trapped": "the chains missed a basin that holds much of the target (try a flatter target)",
    "sticks": "the chains stuck where the target narrows (try a change of variables)",
    "censored": "too many pairs never met (try more effort, or a start nearer the bulk)",
    "too biased": "the bias is above the tolerance (try shorter steps, or MALA)",
    "unmeasured": "correlations outlasted the run (try more effort, or a longer lag)",
}


def _refusal(points: Sequence[Point], goal: Goal) -> str:
    flaws = [goal.flaw(point) for point in points]
    causes = [
        f"at {flaws.count(flaw)} of {len(flaws)} {remedy}"
        for flaw, remedy in REMEDIES.items()
        if flaw in flaws
    ]
    scenario = points[0].scenario
    problem = problem_with(scenario.potential, scenario.dimension)
    if problem == NOT_CONFINING:
        return f"No value can be recommended: {problem}"
    notes = [problem, *scenario.process.remarks]
    return " ".join([f"No value can be recommended: {'; '.join(causes)}.", *filter(None, notes)])


def landmarks(points: Sequence[Point]) -> list[Landmark]:
    """Those that bear on a sweep. Each holds only under its conditions."""
    seen = {*points[0].measures, *points[0].changes}
    return [mark for mark in points[0].scenario.process.landmarks if mark.quantity in seen]
