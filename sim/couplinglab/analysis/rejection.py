"""How often MALA rejects, and how far that takes a coupled pair from Euler's."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.estimates.bands import mean_band
from couplinglab.theory.metropolis import Sites, acceptance
from couplinglab.theory.pairs import typical_points

if TYPE_CHECKING:
    from couplinglab.scenario import Scenario


@dataclass(frozen=True, eq=False)
class Departures:
    """For each of `values`, a mean and its 95% band, as rows (mean, low, high).

    `rejection` is the chance that a step is refused. `distance` is E|R′_MALA − R′_Euler|, for
    pairs of independent typical points whose proposals are coupled by `reflection-maximal`.
    """

    values: Floats
    rejection: Floats
    distance: Floats

    def order(self, means: Floats) -> float:
        """The power of `values` that the lower half of `means` follows."""
        half = slice(max(len(means) // 2, 2))
        if len(means) < 2 or not (means[half] > 0).all():
            return math.nan
        return float(np.polyfit(np.log(self.values[half]), np.log(means[half]), 1)[0])


def departures_by_step(scenario: Scenario, steps: Sequence[float] | Floats) -> Departures:
    pairs = _typical_pairs(scenario, 4096)
    return _gathered(steps, [_one_step(scenario, pairs, h) for h in steps])


def departures_by_dimension(scenario: Scenario, dimensions: Sequence[int]) -> Departures:
    others = (scenario.replace(dimension=d, coupling="reflection-maximal") for d in dimensions)
    found = [_one_step(other, _typical_pairs(other, 512), other.step_size) for other in others]
    return _gathered(dimensions, found)


def _typical_pairs(scenario: Scenario, most: int) -> Sites:
    count = max(2 * most // max(scenario.dimension, 2), 64 if scenario.dimension > 100 else 128)
    points = typical_points(scenario, 2 * count).reshape(count, 2, 1, -1)
    return Sites.at(scenario.potential, points.swapaxes(0, 1))


def _one_step(scenario: Scenario, pairs: Sites, h: float) -> Floats:
    """The two measures for each pair, averaged over a few steps from it."""
    random, (_, count, _, d) = np.random.default_rng(scenario.seed), pairs.x.shape
    noise = math.sqrt(h) * random.normal(size=(count, np.clip(12_000 // count // d, 1, 16), d))
    with np.errstate(all="ignore"):
        x, y = pairs.drifted(h)
        square, along = (((x - y) * other).sum(axis=2, keepdims=True) for other in (x - y, noise))
        coincide = h * random.exponential(size=along.shape) > square / 2 + along
        mirrored = y + noise - 2 * along / square * (x - y)
        proposals = np.stack([x + noise, np.where(coincide, x + noise, mirrored)])
        chances = acceptance(pairs, Sites.at(scenario.potential, proposals), h)
        euler = np.linalg.norm(proposals[0] - proposals[1], axis=2)
        # The common uniform is integrated out: X alone moves, or Y alone, or neither.
        cases = (
            ((chances[0] - chances[1]).clip(0), proposals[0] - pairs.x[1]),
            ((chances[1] - chances[0]).clip(0), pairs.x[0] - proposals[1]),
            (1 - chances.max(axis=0), pairs.x[0] - pairs.x[1]),
        )
        distance = sum(chance * abs(np.linalg.norm(gap, axis=2) - euler) for chance, gap in cases)
    return np.array([1 - chances.mean(axis=(0, 2)), np.mean(distance, axis=1)])


def _gathered(values: Sequence[float] | Floats, samples: list[Floats]) -> Departures:
    with np.errstate(all="ignore"):
        means = np.array([sample.mean(axis=1) for sample in samples])
        variances = np.array([sample.var(axis=1) / sample.shape[1] for sample in samples])
    one_more = np.array([sample.max(axis=1) / sample.shape[1] for sample in samples])
    rejection, distance = np.transpose([means, *mean_band(means, variances, one_more)], (2, 1, 0))
    return Departures(np.array(values, float), rejection.clip(max=1), distance)
