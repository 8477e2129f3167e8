"""Where a potential is low, found by a seeded search. It can miss a narrow well or valley."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.potentials.base import Potential
from couplinglab.potentials.valleys import stays_low_far_out

# Where U is this far above its least value, chains all but never go.
BOX_LEVEL = 16.0
# A low region that reaches this far counts as unbounded, and one this narrow as a pole.
_FAR, _NARROW = 1e6, 1e-6
_CLOUD, _ROUNDS, _MOST_ROUNDS = 768, 24, 96

NOT_CONFINING = "U does not confine: it stays too low far out, so there is no equilibrium to reach."


@dataclass(frozen=True)
class Landscape:
    """Points where U is within some level of the least value found, and the box around them.

    Where U has no such region, the box is a fixed one about the origin.
    """

    points: Floats
    low: Floats
    high: Floats
    confines: bool
    finite: bool


def problem_with(potential: Potential, dimension: int) -> str:
    """What is wrong with a potential that a user supplied, if anything."""
    if potential.is_built_in:
        return ""
    known = potential.curvature(dimension)
    if known is not None and known.kappa(np.ones(1))[0] > 0:
        return ""
    found = landscape(potential, potential.telling_dimension(dimension), BOX_LEVEL)
    if not found.confines or _tails_are_too_heavy(potential, dimension):
        return NOT_CONFINING
    ceiling = float(potential.evaluate(found.points)[0].max())
    if found.finite and stays_low_far_out(potential, found.points.shape[1], ceiling):
        return NOT_CONFINING
    return "" if found.finite else "U is not finite everywhere that the chains can step."


@lru_cache(maxsize=64)
def _tails_are_too_heavy(potential: Potential, dimension: int) -> bool:
    """Whether exp(−U) falls no faster than 1/|x| along some ray, or |x|^−d along all."""
    telling = potential.telling_dimension(dimension)
    oblique = np.random.default_rng(0).normal(size=(32, telling))
    rays = np.concatenate([np.eye(telling), -np.eye(telling), oblique])
    near, far = potential.evaluate(np.stack([1e20 * rays, 1e30 * rays]))[0]
    with np.errstate(invalid="ignore"):
        powers = (far - near) / np.log(1e10) - 1e-6
    return bool((powers <= 1).any() or (powers <= dimension).all())


@lru_cache(maxsize=64)
def landscape(potential: Potential, dimension: int, level: float) -> Landscape:
    """Explore U in `dimension` coordinates: step from known low points, and keep the outermost."""
    random = np.random.default_rng(0)
    points = random.normal(size=(_CLOUD, dimension)) * 10 ** random.uniform(-3, 1, (_CLOUD, 1))
    undefined = np.empty((0, dimension))
    sizes: list[float] = []
    for done in range(_MOST_ROUNDS):
        if done >= _ROUNDS and sizes[-1] <= 1.02 * sizes[-_ROUNDS // 2]:
            break
        energies = potential.evaluate(points)[0]
        undefined = np.concatenate([undefined[:_CLOUD], points[np.isnan(energies)]])
        least = np.fmin.reduce(energies)
        low = points[energies <= least + level]
        farthest = abs(low).max(initial=0.0)
        if not np.isfinite(least):
            # Far out, −∞ is the overflow of a formula that falls for ever.
            return _unframed(dimension, confines=not (least < 0 and farthest > 10), finite=False)
        if farthest > _FAR:
            return _unframed(dimension, confines=False, finite=True)
        sizes.append(float(np.linalg.norm(np.ptp(low, axis=0))))
        lowest = points[np.argsort(energies)[:8]]
        leaders = np.concatenate([low[low.argmin(0)], low[low.argmax(0)], lowest])
        kept = np.concatenate([leaders, low[random.integers(len(low), size=len(leaders) + 24)]])
        points = np.concatenate([kept, _offspring(random, kept)])
    lower, upper = low.min(0), low.max(0)
    if (upper - lower).min() < _NARROW:
        return _unframed(dimension, confines=True, finite=False)
    near = abs(undefined - (lower + upper) / 2) < 0.6 * (upper - lower)
    return Landscape(low, lower, upper, confines=True, finite=not near.all(axis=1).any())


def _unframed(dimension: int, confines: bool, finite: bool) -> Landscape:
    edge = np.full(dimension, 3.0)
    return Landscape(np.array([-edge, edge]), -edge, edge, confines, finite)


def _offspring(random: np.random.Generator, kept: Floats) -> Floats:
    """Mostly short moves in a coordinate or two, with a few leaps to look for lower ground."""
    parents, others = kept[random.integers(len(kept), size=(2, _CLOUD))]
    shares = 10 ** random.uniform(-2.5, 0.2, (_CLOUD, 1))
    sizes = (np.ptp(kept, axis=0) + 1e-9) * shares
    sizes[:48] = 10 ** random.uniform(-1, 7, (48, 1))
    moved = random.random(parents.shape) < 1.5 / kept.shape[1]
    steps = sizes * random.normal(size=parents.shape) * moved
    # Moving away from another low point follows a valley that lies across the axes.
    steps[-_CLOUD // 4 :] = (shares * (parents - others))[-_CLOUD // 4 :]
    return parents + steps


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
