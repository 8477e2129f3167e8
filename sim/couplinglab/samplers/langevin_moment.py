"""One step of one Euler or MALA pair, taken apart for the stage."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, cast

import numpy as np

from couplinglab.engine.film import Mark, Moment, Role, block_of
from couplinglab.samplers.langevin_ensemble import LangevinEnsemble
from couplinglab.samplers.langevin_steps import Link

if TYPE_CHECKING:
    from couplinglab.scenario import Scenario

_ROLES: tuple[Role, Role] = ("x", "y")
_NOISE = {
    Link.INDEPENDENT: "Each chain draws its own noise.",
    Link.SYNCHRONOUS: "Both chains get the same noise.",
    Link.REFLECTION: "Y gets the mirror image of X's noise.",
    Link.MAXIMAL: "Y gets the mirror image of X's noise.",
}


def explain_step(scenario: Scenario, pair: int, time: float, h: float, link: Link) -> Moment:
    """Replay the pair, and show the drift, the noise and the verdict of its next step."""
    step, d = math.floor(time / h + 1e-6), scenario.dimension
    ensemble = cast(LangevinEnsemble, scenario.process.start(scenario, block_of(scenario, pair)))
    seen = ensemble.advance(np.array([step, step + 1]) * h, d)
    (before, after), gaps = seen.positions[:, :, -1], seen.distances[:, -1, 0]
    if np.isinf(gaps[1]):
        return Moment((step + 1) * h, after[:, :2], (), "This pair has blown up.")
    adjusted = bool(ensemble.outcome().tallies)
    proposals = ensemble.last_proposals() if adjusted else after
    drifted = before - h / 2 * scenario.potential.evaluate(before)[1]
    if scenario.rotation:
        drifted[:, :2] += h * scenario.rotation * before[:, 1::-1] * [-1, 1]

    together = gaps[0] == 0 and link != Link.INDEPENDENT
    coincide = link == Link.MAXIMAL and np.array_equal(*proposals)
    marks, verdicts = [], []
    for i, role in enumerate(("together",) if together else _ROLES):
        start, drift, end = (tuple(points[i, :2]) for points in (before, drifted, proposals))
        marks += [Mark("dashed", role, start, drift), Mark("arrow", role, drift, end)]
        if adjusted:
            moved = np.array_equal(after[i], proposals[i])
            marks += [] if moved else [Mark("cross", "warning", end, text="rejected")]
            who = "The chain" if together else role.upper()
            verdicts.append(f"{who} {'accepts' if moved else 'rejects'}.")
    if together:
        noise = "The pair has met, and moves as one chain."
    elif coincide:
        noise = "Y takes X's proposal" + (", and they meet." if gaps[1] == 0 else ".")
    else:
        noise = _NOISE[link]
        if link in (Link.REFLECTION, Link.MAXIMAL):
            middle, normal = drifted.mean(axis=0), drifted[0] - drifted[1]
            marks.append(Mark("mirror", "neutral", tuple(middle[:2]), tuple(normal[:2])))
    caption = " ".join([f"Step {step + 1:,}: drift (dashed), then noise.", noise, *verdicts])
    return Moment((step + 1) * h, after[:, :2], tuple(marks), caption)
