"""Why a lagged run may give no numbers, and what to try then."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from couplinglab.arrays import Floats
from couplinglab.estimates.meetings import Meetings
from couplinglab.potentials.landscape import NOT_CONFINING, problem_with

if TYPE_CHECKING:
    from couplinglab.scenario import Scenario


@dataclass(frozen=True)
class Doubt:
    """`kind` is a fixed name for programs. `cause` and `remedy` are sentences."""

    kind: str
    cause: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}".strip()


UNCHECKED = Doubt("unchecked", "The pairs are still running, and will then be checked.", "")
NO_EQUILIBRIUM = Doubt("no equilibrium", NOT_CONFINING, "Add a term that grows, such as a prior.")


def _percent(share: float) -> str:
    return f"{float(f'{100 * min(share, 1):.2g}'):g}%"


def _place(point: Floats, width: float) -> str:
    """The first coordinates, with those that are 0 but for the search's error written as 0."""
    shown = [f"{value if abs(value) > width / 20 else 0:.3g}" for value in point[:3]]
    text = ", ".join([*shown, "…"] if len(point) > 3 else shown).replace("-", "−")
    return f"x = ({text})" if len(point) > 1 else f"x = {text}"


def blew_up(scenario: Scenario, meetings: Meetings) -> Doubt:
    problem = problem_with(scenario.potential, scenario.dimension)
    remedy = "Take shorter steps, or use MALA." if "step_size" in scenario.keys else "Try MALA."
    cause = f"{meetings.diverged:,} of {meetings.pairs:,} pairs blew up or left U's domain."
    return Doubt("blew up", cause, problem or remedy)


def jumps(where: str) -> Doubt:
    cause = f"{where}, and an unadjusted chain feels only slopes."
    return Doubt("jumps", cause, "Use MALA, or smooth the jump with tanh.")


def frozen(acceptance: float) -> Doubt:
    share = f"Only {_percent(acceptance)} of the" if acceptance else "None of the"
    return Doubt("frozen", f"{share} proposals were accepted.", "Take shorter steps.")


def censored(scenario: Scenario, meetings: Meetings) -> Doubt:
    notes = [note for note in scenario.process.remarks if "never" in note]
    remedy = problem_with(scenario.potential, scenario.dimension) or " ".join(notes)
    last = meetings.followed[~meetings.met]
    count = int((last == last.max()).sum()) if meetings.met.mean() > 0.5 else meetings.censored
    return Doubt(
        "censored",
        f"{count:,} of {meetings.pairs:,} pairs {'were' if count > 1 else 'was'} still apart at"
        f" time {last.max():.3g}, where the work allowed ran out.",
        remedy or "Tune the sampler, start nearer the bulk of the target, or give a longer lag.",
    )


def sticks(share: float, steps: float) -> Doubt:
    return Doubt(
        "sticks",
        f"The chain sticks: for {_percent(share)} of the time it had refused {steps:,.0f} or more"
        " moves in a row, so it cannot enter the narrowest or steepest parts of the target.",
        "Take shorter steps, or change variables so that the target has one scale throughout"
        " (for a hierarchical model, the non-centred form).",
    )


def missed_basin(centre: Floats, width: float, share: float, time: float) -> Doubt:
    return Doubt(
        "missed basin",
        f"The basin at {_place(centre, width)} holds roughly {_percent(share)} of the target, and"
        f" chains started there had not all joined those from x0 by time {time:.3g}.",
        "Try longer steps or a flatter target, or study each basin by itself.",
    )


def unreached(point: Floats, share: float, time: float) -> Doubt:
    return Doubt(
        "unreached",
        f"Roughly {_percent(share)} of the target lies where the chains hardly go, as at"
        f" {_place(point, 0.0)}: chains started there had not come back by time {time:.3g}.",
        "For heavy tails or a narrow peak, change variables. For steep tails, take shorter steps.",
    )


def rare_values(observable: str) -> Doubt:
    return Doubt(
        "rare values",
        f"The mean of {observable} depends on values more extreme than any that a chain had.",
        "It may be infinite. Try more pairs, or an observable that grows more slowly.",
    )
