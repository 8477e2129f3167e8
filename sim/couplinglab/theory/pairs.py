"""The pairs of points at which an inequality is checked when no formula gives the worst."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.potentials.base import Potential
from couplinglab.potentials.landscape import landscape, steepest_curvature
from couplinglab.theory.geometry import Geometry
from couplinglab.theory.search import worst_pairs

if TYPE_CHECKING:
    from couplinglab.scenario import Scenario

Interval = tuple[float, float]

_CENTRES, _FEWEST_RADII, _MOST_RADII = 65, 96, 320
_NEAR = (0.001, 0.003, 0.01, 0.03, 0.1, 0.25, 0.5, 1, 1.5, 2, 3, 4, 6)
_GOLDEN = (math.sqrt(5) - 1) / 2


@dataclass(frozen=True, eq=False)
class Pairs:
    """`x` and `y` are (distance, pair, coordinate), and each row is one of `radii` apart.

    They cover `region`, or are a mere sample if that is empty. f's shape matters within `reach`.
    """

    radii: Floats
    x: Floats
    y: Floats
    reach: float
    region: str = ""

    @property
    def remoteness(self) -> Floats:
        """How far each pair's farther point is from the origin."""
        return np.linalg.norm([self.x, self.y], axis=3).max(axis=0)


def shortest_step(reach: float) -> float:
    """The h below which distances up to `reach` cannot be checked as finely as a step moves."""
    return (reach / _MOST_RADII / 1.5) ** 2


def covering_pairs(
    potential: Potential,
    h: float,
    reach: float,
    box: Interval,
    core: Interval | None = None,
) -> Pairs:
    """A grid of pairs in an interval. If `core` is given, it is dense there and thins outwards."""
    low, high = box
    count = min(max(math.ceil(reach / (0.7 * math.sqrt(h))), _FEWEST_RADII), _MOST_RADII)
    radii = _radii(np.linspace(0, reach, count + 1)[1:], h)
    if high - low > reach:
        octaves = math.log2((high - low) / reach)
        radii = np.append(radii, np.geomspace(reach, high - low, 8 + math.ceil(3 * octaves))[1:])
    half = radii[:, None] / 2
    if core is None:
        # Each distance has its own offset, so that its neighbours see what falls between its pairs.
        offsets = np.arange(len(radii))[:, None] * _GOLDEN % 1
        shares = ((np.arange(-1, _CENTRES - 1) + offsets) / (_CENTRES - 2)).clip(0, 1)
        centres = low + half + (high - low - 2 * half) * shares
    else:
        middle, scale = (core[0] + core[1]) / 2, (core[1] - core[0]) / 8
        ends = np.arcsinh((np.array(box) - middle) / scale)
        places = middle + scale * np.sinh(np.linspace(ends[0], ends[1], _CENTRES))
        # The pair's middle, or either of its ends, is put at each place.
        centres = np.hstack([places + 0 * half, places[::3] + half, places[::3] - half])
        centres = np.minimum(np.maximum(centres, low + half), high - half)
    # The pair that the drift stretches most is the worst or close to it, so it is found finely.
    inner = core or box
    fine = np.minimum(np.maximum(np.linspace(*inner, 401), low + half), high - half)
    slopes = potential.evaluate(np.stack([fine + half, fine - half])[..., None])[1][..., 0]
    stretched = np.nan_to_num(abs(2 * half - h / 2 * (slopes[0] - slopes[1]))).argmax(axis=1)
    centres = np.column_stack([centres, fine[np.arange(len(radii)), stretched]])
    x, y = (centres + half)[..., None], (centres - half)[..., None]
    return Pairs(radii, x, y, reach, f"[{low:.4g}, {high:.4g}]")


def sampled_pairs(scenario: Scenario, geometry: Geometry) -> Pairs:
    """At each distance, the pair that the drift stretches most, and some where the chain goes."""
    h, d, random = scenario.step_size, scenario.dimension, np.random.default_rng(0)
    found, _, centres, directions = worst_pairs(
        scenario.potential,
        *geometry.box,
        lambda direction, chord: -np.square(direction - h / 2 * chord).sum(axis=-1),
    )
    reach, telling = min(geometry.reach, float(found[-1])), centres.shape[1]
    radii = _radii(reach * np.linspace(0, 1, 57)[1:] ** 1.3, h)
    nearest = abs(found - radii[:, None]).argmin(axis=1)
    # The same draws serve every distance, so that their noise does not look like a bend.
    typical = typical_points(scenario, 8 if d <= 100 else 3)
    middles = np.tile(typical, (len(radii), 1, 1))
    gaps = np.tile(random.normal(size=typical.shape), (len(radii), 1, 1))
    middles[:, 0, :telling] = centres[nearest]
    gaps[:, ::2] = np.pad(directions[nearest], ((0, 0), (0, d - telling)))[:, None]
    gaps *= radii[:, None, None] / 2 / np.linalg.norm(gaps, axis=2, keepdims=True)
    return Pairs(radii, middles + gaps, middles - gaps, reach)


def typical_points(scenario: Scenario, count: int) -> Floats:
    """The ends of short Euler runs with small steps, which stand in for draws from the target."""
    potential, d = scenario.potential, scenario.dimension
    low = landscape(potential, potential.telling_dimension(d), 5.0).points
    h = min(max(0.1 / max(steepest_curvature(potential, low), 1e-9), 1e-8), 1.0)
    starts = [list(low[pick(low[:, 0])]) for pick in (np.argmin, np.argmax)]
    keys = {"sampler": "euler", "coupling": "independent", "step_size": h, "dimension": d}
    run = type(scenario)(potential=potential, x0=starts[0], y0=starts[1], **keys)
    ensemble = run.process.start(run, range(math.ceil(count / 2)))
    steps = 800 if d <= 100 else 250
    points = ensemble.advance(np.array([steps * h]), d).positions[0].swapaxes(0, 1).reshape(-1, d)
    return np.where(abs(points) < 1e6, points, 0.0)[:count]


def _radii(even: Floats, h: float) -> Floats:
    """`even`, and more within a few steps of 0, where pairs meet."""
    near = min(math.sqrt(h), even[-1] / 12) * np.array(_NEAR)
    apart = abs(near[:, None] - even).min(axis=1) > 0.05 * near
    return np.union1d(even, near[apart])
