"""Euler's measured and certified rates against the dimension, on three wells."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from couplinglab.analysis.rate_survey import Measured, Probe, survey
from couplinglab.arrays import Floats
from couplinglab.samplers.base import Segment
from couplinglab.scenario import Scenario
from couplinglab.theory.certificate import inequality_of

DIMENSIONS = (1, 2, 4, 10, 30, 100, 300, 1000)
# Potentials and couplings, with their shares of work. A product's coordinates average out.
CASES = {
    ("flat-well", "reflection-maximal"): 1.0,
    ("double-well", "reflection-maximal"): 1.0,
    ("double-well", "two-scale"): 1.0,
    ("product-well", "reflection-maximal"): 0.2,
    ("product-well", "componentwise"): 0.02,
}
_DURATION, _MOST_STEPS, _WORK, _MOST_PAIRS = 16.0, 2000, 6e8, 4096


@dataclass(frozen=True, eq=False)
class Ladder:
    """One potential and coupling in each dimension. What has not been run yet is None or NaN.

    `certified` is the best f's rate: 0 if none is positive, and NaN where no inequality applies.
    """

    measured: list[Measured | None]
    certified: Floats


@dataclass(frozen=True, eq=False)
class DimensionStudy:
    dimensions: tuple[int, ...]
    ladders: dict[tuple[str, str], Ladder]
    step_size: float
    progress: float


def weak_distance(scenario: Scenario, seen: Segment) -> Floats:
    """The norm in which the coordinates after the first weigh as much as one in all."""
    whole, rest = seen.distances[:, :, 0], max(scenario.dimension - 1, 1)
    with np.errstate(all="ignore"):
        head = seen.positions[:, 0, :, 0] - seen.positions[:, 1, :, 0]
        weak = np.sqrt(head**2 + np.maximum(whole**2 - head**2, 0) / rest)
    return np.where(np.isfinite(whole), weak, np.inf)


def dimension_study_gradually(
    scenario: Scenario, dimensions: Sequence[int] = DIMENSIONS, work: float = _WORK
) -> Iterator[DimensionStudy]:
    """Ever better studies, with up to about `work` updates for each point in the last.

    The scenario gives the step size, the seed and the potentials' keys. X and Y start at
    ∓half_width in every coordinate. The distance is Euclidean under one mirror, the coordinates'
    mean under `componentwise`, and `weak_distance` under `two-scale`.
    """
    h = scenario.step_size
    base = Scenario(step_size=h, duration=min(_DURATION, _MOST_STEPS * h), seed=scenario.seed)

    def probe(name: str, coupling: str, d: int) -> Probe:
        potential = scenario.replace(potential=name).potential
        point = base.replace(potential=potential, coupling=coupling, dimension=d)
        pairs = min(CASES[name, coupling] * work / point.cost, _MOST_PAIRS)
        a, block = potential.half_width, point.process.block
        point = point.replace(x0=-a, y0=a, pairs=block * math.ceil(pairs / block))
        return Probe(point, weak_distance) if coupling == "two-scale" else Probe(point)

    def rate(each: Probe) -> float:
        return best_rate(each.scenario) if each.measured else math.nan

    best_rate = cache(_best_rate)
    probes = {case: [probe(*case, d) for d in dimensions] for case in CASES}
    # Low dimensions are quick, so they come first.
    for progress in survey([probes[case][k] for k in np.argsort(dimensions) for case in CASES]):
        ladders = {
            case: Ladder([each.measured for each in row], np.array([rate(each) for each in row]))
            for case, row in probes.items()
        }
        yield DimensionStudy(tuple(dimensions), ladders, h, progress)


def dimension_study(
    scenario: Scenario, dimensions: Sequence[int] = DIMENSIONS, work: float = _WORK
) -> DimensionStudy:
    """The last of `dimension_study_gradually`."""
    *_, last = dimension_study_gradually(scenario, dimensions, work)
    return last


def _best_rate(scenario: Scenario) -> float:
    proof = inequality_of(scenario)
    if isinstance(proof, str):
        return math.nan
    return proof.best.rate if proof.best else 0.0
