"""The mean-field rate against the interaction α, for several numbers of particles."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from couplinglab.analysis.rate_survey import Measured, Probe, survey
from couplinglab.arrays import Floats
from couplinglab.theory.certificate import inequality_of
from couplinglab.theory.inequality import Status
from couplinglab.theory.locking import Locking, locking
from couplinglab.theory.mean_field import MeanFieldInequality

if TYPE_CHECKING:
    from couplinglab.scenario import Scenario

INTERACTIONS = (0.001, 0.004, 0.015, 0.05, 0.12, 0.25, 0.4, 0.6, 0.85, 1.2, 1.8, 3.0)
PARTICLES = (2, 8, 32, 128)
_MOST_STEPS, _WORK, _MOST_PAIRS = 4000, 4e7, 4096


@dataclass(frozen=True, eq=False)
class Phase:
    """`measured[n][k]` is the partners' mean distance at `interactions[k]`, None until it is run.

    The best f for each α proves `proved_rates` at `proved_interactions`, which end at the largest
    α covered. They are empty if `status` is none.
    """

    interactions: Floats
    measured: dict[int, list[Measured | None]]
    status: Status
    proved_interactions: Floats
    proved_rates: Floats
    locking: Locking | None
    progress: float


def phase_gradually(
    scenario: Scenario,
    interactions: Sequence[float] = INTERACTIONS,
    particles: Sequence[int] = PARTICLES,
    work: float = _WORK,
) -> Iterator[Phase]:
    """Ever better diagrams, with about `work` updates for each point in the last.

    The scenario gives everything but α, n and `pairs`. Its duration is cut to 4,000 steps.
    """
    duration = max(min(scenario.duration, _MOST_STEPS * scenario.step_size), 1e-6)
    coupling = scenario.coupling if scenario.process.has_particles else "componentwise"
    base = scenario.replace(sampler="mean-field", coupling=coupling, duration=duration)
    base = base.replace(metric={"lyapunov": 0.0})

    def probe(n: int, alpha: float) -> Probe:
        point = base.replace(particles=n, interaction=alpha)
        pairs = np.clip(work // point.cost, 16, _MOST_PAIRS)
        return Probe(point.replace(pairs=pairs), to_the_end=True)

    probes = {n: [probe(n, alpha) for alpha in interactions] for n in particles}
    proof, limit = _proved(base), locking(base, max(interactions))
    for progress in survey([each for row in probes.values() for each in row]):
        measured = {n: [each.measured for each in row] for n, row in probes.items()}
        yield Phase(np.array(interactions), measured, *proof, limit, progress)


def phase(
    scenario: Scenario,
    interactions: Sequence[float] = INTERACTIONS,
    particles: Sequence[int] = PARTICLES,
    work: float = _WORK,
) -> Phase:
    """The last of `phase_gradually`."""
    *_, last = phase_gradually(scenario, interactions, particles, work)
    return last


def _proved(scenario: Scenario) -> tuple[Status, Floats, Floats]:
    proof = inequality_of(scenario.replace(interaction=0.0))
    if not isinstance(proof, MeanFieldInequality) or not proof.best:
        return "none", np.empty(0), np.empty(0)
    shares = np.union1d(np.geomspace(1e-4, 1, 80), 1 - np.geomspace(1e-3, 0.5, 24))
    alphas = proof.tolerance.largest_interaction * shares
    rates = np.max([option.left(alphas) for option in proof.tolerance.bargains], axis=0)
    return proof.status, alphas, rates
