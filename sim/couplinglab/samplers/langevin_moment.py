"""One step of one Euler or MALA pair, taken apart for the stage."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, cast

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.engine.film import Mark, Moment, Role, block_of
from couplinglab.samplers.langevin_ensemble import LangevinEnsemble
from couplinglab.samplers.langevin_proposals import Link

if TYPE_CHECKING:
    from couplinglab.scenario import Scenario

_ROLES: tuple[Role, Role] = ("x", "y")
_NOISE = {
    Link.INDEPENDENT: "Each chain draws its own noise.",
    Link.SYNCHRONOUS: "Both chains get the same noise.",
    Link.REFLECTION: "Y gets the mirror image of X's noise.",
    Link.MAXIMAL: "Y gets the mirror image of X's noise.",
    Link.COMPONENTWISE: "Each coordinate of Y takes X's, or gets the opposite of its noise.",
    Link.TWO_SCALE: "The first coordinates are mirrored. The rest join in once they are within √h.",
}


def step_marks(
    before: Floats, drifted: Floats, ends: Floats, *, together: bool, mirrored: bool
) -> list[Mark]:
    """The drift, the noise and the mirror of a step, from points shaped (X or Y, coordinate)."""
    marks = []
    for i, role in enumerate(("together",) if together else _ROLES):
        start, drift, end = (tuple(points[i, :2]) for points in (before, drifted, ends))
        marks += [Mark("dashed", role, start, drift), Mark("arrow", role, drift, end)]
    if mirrored:
        middle, normal = drifted.mean(axis=0), drifted[0] - drifted[1]
        marks.append(Mark("mirror", "neutral", tuple(middle[:2]), tuple(normal[:2])))
    return marks


def explain_step(scenario: Scenario, pair: int, time: float, h: float, link: Link) -> Moment:
    """Replay the pair, and show the drift, the noise and the verdict of its next step."""
    step, d = math.floor(time / h + 1e-6), scenario.dimension
    ensemble = cast(LangevinEnsemble, scenario.process.start(scenario, block_of(scenario, pair)))
    seen = ensemble.advance(np.array([step, step + 1]) * h, d)
    (before, after), gaps = seen.positions[:, :, -1], seen.distances[:, -1].max(axis=1)
    if np.isinf(gaps[1]):
        return Moment((step + 1) * h, after[:, :2], (), "This pair has blown up.")
    adjusted = bool(ensemble.outcome().tallies)
    proposals = ensemble.last_proposals() if adjusted else after
    drifted = before - h / 2 * scenario.potential.evaluate(before)[1]
    if scenario.rotation:
        drifted[:, :2] += h * scenario.rotation * before[:, 1::-1] * [-1, 1]

    together = gaps[0] == 0 and link != Link.INDEPENDENT
    coincide = link >= Link.MAXIMAL and np.array_equal(*proposals)
    mirrored = link in (Link.REFLECTION, Link.MAXIMAL) and not (together or coincide)
    marks = step_marks(before, drifted, proposals, together=together, mirrored=mirrored)
    verdicts = []
    for i, who in enumerate(("The chain",) if together else "XY") if adjusted else ():
        moved = np.array_equal(after[i], proposals[i])
        if not moved:
            marks.append(Mark("cross", "warning", tuple(proposals[i, :2]), text="rejected"))
        verdicts.append(f"{who} {'accepts' if moved else 'rejects'}.")
    if together:
        noise = "The pair has met, and moves as one chain."
    elif coincide:
        noise = "Y takes X's proposal" + (", and they meet." if gaps[1] == 0 else ".")
    else:
        noise = _NOISE[link]
    caption = " ".join([f"Step {step + 1:,}: drift (dashed), then noise.", noise, *verdicts])
    return Moment((step + 1) * h, after[:, :2], tuple(marks), caption)
