"""The pairs on a line at which an inequality is checked when no formula gives the worst."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.potentials.landscape import landscape, steepest_curvature

if TYPE_CHECKING:
    from couplinglab.scenario import Scenario

Interval = tuple[float, float]

_FEWEST_MIDDLES, MOST_MIDDLES, _FEWEST_RADII, _MOST_RADII = 64, 400, 96, 320
_NEAR = (1e-4, 0.001, 0.003, 0.01, 0.03, 0.06, 0.12, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 6)
_GOLDEN = (math.sqrt(5) - 1) / 2


@dataclass(frozen=True, eq=False)
class Pairs:
    """`x` and `y` are (distance, pair), in `box`. Each row is one of `radii` apart, and in order.

    f's shape matters within `reach`.
    """

    radii: Floats
    x: Floats
    y: Floats
    reach: float
    box: Interval

    @property
    def region(self) -> str:
        return "[{:.9g}, {:.9g}]".format(*self.box)

    @property
    def remoteness(self) -> Floats:
        """How far each pair's farther point is from the origin."""
        return np.maximum(abs(self.x), abs(self.y))

    def moved_to(self, radii: Floats, middles: Floats) -> Pairs:
        """Pairs at these distances, with their middles as near `middles` as the box allows."""
        (low, high), radii = self.box, radii.clip(self.radii[0], self.radii[-1])
        half = radii[:, None] / 2
        middles = np.minimum(np.maximum(middles, low + half), high - half)
        return Pairs(radii, middles + half, middles - half, self.reach, self.box)


def shortest_step(reach: float) -> float:
    """The h below which distances up to `reach` cannot be checked as finely as a step moves."""
    return (reach / _MOST_RADII / 1.5) ** 2


def covering_pairs(
    h: float, reach: float, box: Interval, core: Interval, spacing: float, kinks: Floats
) -> Pairs:
    """A grid of pairs, about `spacing` apart in `core`. In a much wider box it thins outwards."""
    low, high = box
    apart = min(0.7 * math.sqrt(h), 3 * spacing)
    count = min(max(math.ceil(reach / apart), _FEWEST_RADII), _MOST_RADII)
    radii = _radii(np.linspace(0, reach, count + 1)[1:], h)
    if high - low > reach:
        octaves = math.log2((high - low) / reach)
        radii = np.append(radii, np.geomspace(reach, high - low, 8 + math.ceil(6 * octaves))[1:])
    half, is_wide = radii[:, None] / 2, high - low > 2 * (core[1] - core[0])
    span = core[1] - core[0] if is_wide else high - low
    count = min(max(math.ceil(span / spacing), _FEWEST_MIDDLES), MOST_MIDDLES)
    if is_wide:
        middle, scale = (core[0] + core[1]) / 2, span / 4
        ends = np.arcsinh((np.array(box) - middle) / scale)
        places = middle + scale * np.sinh(np.linspace(ends[0], ends[1], 2 * count))
        # The pair's middle, or either of its ends, is put at each place.
        middles = np.hstack([places + 0 * half, places[::3] + half, places[1::3] - half])
    else:
        # Each distance has its own offset, so that its neighbours see what falls between its pairs.
        offsets = np.arange(len(radii))[:, None] * _GOLDEN % 1
        shares = ((np.arange(-1, count + 1) + offsets) / count).clip(0, 1)
        middles = low + half + (high - low - 2 * half) * shares
    sides = np.add.outer(kinks, np.array([-1e-8, 1e-8]) * span).ravel()
    middles = np.hstack([middles, sides + half, sides - half, kinks + 0 * half])
    return Pairs(radii, half, half, reach, box).moved_to(radii, np.sort(middles, axis=1))


def typical_points(scenario: Scenario, count: int) -> Floats:
    """The ends of short Euler runs with small steps, which stand in for draws from the target."""
    potential, d = scenario.potential, scenario.dimension
    low = landscape(potential, potential.telling_dimension(d), 5.0).points
    h = min(max(0.1 / max(steepest_curvature(potential, low), 1e-9), 1e-8), 1.0)
    starts = [list(low[pick(low[:, 0])]) for pick in (np.argmin, np.argmax)]
    keys = {"sampler": "euler", "coupling": "independent", "step_size": h, "dimension": d}
    run = type(scenario)(potential=potential, x0=starts[0], y0=starts[1], **keys)
    ensemble = run.process.start(range(math.ceil(count / 2)))
    steps = 800 if d <= 100 else 250
    points = ensemble.advance(np.array([steps * h]), d).positions[0].swapaxes(0, 1).reshape(-1, d)
    return np.where(abs(points) < 1e6, points, 0.0)[:count]


def _radii(even: Floats, h: float) -> Floats:
    """`even`, and more within a few steps of 0, where pairs meet."""
    near = min(math.sqrt(h), even[-1] / 12) * np.array(_NEAR)
    apart = abs(near[:, None] - even).min(axis=1) > 0.05 * near
    return np.union1d(even, near[apart])
