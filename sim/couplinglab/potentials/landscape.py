"""Where a potential is low, found by a seeded search. It can miss a far, narrow well."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.potentials.base import Potential

# Where U is this far above its least value, chains all but never go.
BOX_LEVEL = 16.0
# A low region that reaches this far counts as unbounded.
_FAR = 1e6
_CLOUD, _ROUNDS = 768, 24


@dataclass(frozen=True)
class Landscape:
    """Points where U is within some level of the least value found, and the box around them."""

    points: Floats
    low: Floats
    high: Floats
    confines: bool
    finite: bool


def problem_with(potential: Potential, dimension: int) -> str:
    """What is wrong with a potential that a user supplied, if anything."""
    if potential.is_built_in:
        return ""
    found = landscape(potential, potential.telling_dimension(dimension), BOX_LEVEL)
    if not found.confines:
        return "U does not confine: it stays low far out, so there is no equilibrium to reach."
    return "" if found.finite else "U is not finite everywhere that the chains can step."


@lru_cache(maxsize=64)
def landscape(potential: Potential, dimension: int, level: float) -> Landscape:
    """Explore U in `dimension` coordinates: step from known low points, and keep the outermost."""
    random = np.random.default_rng(0)
    points = random.normal(size=(_CLOUD, dimension)) * 10 ** random.uniform(-3, 1, (_CLOUD, 1))
    undefined = np.empty((0, dimension))
    for _ in range(_ROUNDS):
        energies = potential.evaluate(points)[0]
        undefined = np.concatenate([undefined[:_CLOUD], points[np.isnan(energies)]])
        least = np.fmin.reduce(energies)
        if not np.isfinite(least) or abs(points[energies <= least + level]).max() > _FAR:
            edge = np.full(dimension, 3.0)
            return Landscape(np.array([-edge, edge]), -edge, edge, not np.isfinite(least), False)
        low = points[energies <= least + level]
        lowest = points[np.argsort(energies)[:8]]
        leaders = np.concatenate([low[low.argmin(0)], low[low.argmax(0)], lowest])
        kept = np.concatenate([leaders, low[random.integers(len(low), size=len(leaders) + 24)]])
        parents = kept[random.integers(len(kept), size=_CLOUD)]
        points = np.concatenate([kept, parents + _steps(random, np.ptp(kept, axis=0))])
    lower, upper = low.min(0), low.max(0)
    near = abs(undefined - (lower + upper) / 2) < 0.6 * (upper - lower)
    return Landscape(low, lower, upper, confines=True, finite=not near.all(axis=1).any())


def _steps(random: np.random.Generator, widths: Floats) -> Floats:
    """Mostly short moves in a coordinate or two, with a few leaps to look for lower ground."""
    shape = (_CLOUD, len(widths))
    sizes = (widths + 1e-9) * 10 ** random.uniform(-2.5, 0.2, (_CLOUD, 1))
    sizes[:48] = 10 ** random.uniform(-1, 7, (48, 1))
    return sizes * random.normal(size=shape) * (random.random(shape) < 1.5 / len(widths))


def steepest_curvature(potential: Potential, points: Floats) -> float:
    """An estimate of the Hessian's largest norm at `points`, by the power method on differences."""
    gradients = potential.evaluate(points)[1]
    change = np.random.default_rng(0).normal(size=points.shape)
    reach = 0.01 * np.ptp(points, axis=0).min() + 1e-9
    for _ in range(6):
        direction = change / (np.linalg.norm(change, axis=1, keepdims=True) + 1e-300)
        change = (potential.evaluate(points + reach * direction)[1] - gradients) / reach
        change = np.nan_to_num(change, posinf=0.0, neginf=0.0).clip(-1e100, 1e100)
    return float(np.linalg.norm(change, axis=1).max())
