"""Where a potential is low, found by a seeded search. It can miss a narrow well or valley."""

from collections.abc import Callable
from contextlib import suppress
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
# In more coordinates than this random steps need a head start, and they achieve ever less.
_FEW, _MOST_COORDINATE_ROUNDS = 4, 2000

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
    # A search at no particular scale would misjudge a model.
    if potential.is_built_in or potential.names:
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
    """Where U is within `level` of its least value, in `dimension` coordinates."""
    hints = _along_lines(potential, dimension, level) if dimension > _FEW else None
    return explore(lambda points: potential.evaluate(points)[0], dimension, level, hints)


def explore(
    energy: Callable[[Floats], Floats], dimension: int, level: float, hints: Floats | None = None
) -> Landscape:
    """Step from known low points, and keep the outermost."""
    random = np.random.default_rng(0)
    points = random.normal(size=(_CLOUD, dimension)) * 10 ** random.uniform(-3, 1, (_CLOUD, 1))
    points = points if hints is None else np.concatenate([points, hints])
    undefined = np.empty((0, dimension))
    sizes: list[float] = []
    for done in range(min(_MOST_ROUNDS, _MOST_COORDINATE_ROUNDS // dimension + 2)):
        if done >= _ROUNDS and sizes[-1] <= 1.02 * sizes[-_ROUNDS // 2]:
            break
        energies = energy(points)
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


def _along_lines(potential: Potential, dimension: int, level: float) -> Floats:
    """A minimum, and the points at which lines from it have climbed by almost `level`.

    The lines follow each axis, and the valley along which that coordinate goes farthest.
    """
    from scipy.optimize import minimize

    starts = np.random.default_rng(0).normal(size=(3, dimension))
    starts = np.concatenate([starts, abs(starts[:1])])
    starts = starts[np.isfinite(potential.evaluate(starts)[0])]
    with np.errstate(all="ignore"):
        ends = [
            minimize(potential.evaluate, x, jac=True, method="L-BFGS-B", options={"maxfun": 400})
            for x in starts
        ]
    lowest = min(
        (end for end in ends if np.isfinite(end.fun)), key=lambda end: end.fun, default=None
    )
    if lowest is None:
        return starts

    def climbed(directions: Floats) -> Floats:
        inside, outside = np.full(
            (2, len(directions), 1), np.log([[[_NARROW / 100]], [[10 * _FAR]]])
        )
        for _ in range(12):
            middle = (inside + outside) / 2
            energies = potential.evaluate(lowest.x + np.exp(middle) * directions)[0]
            is_low = energies[:, None] < lowest.fun + 0.99 * level
            inside, outside = np.where(is_low, middle, inside), np.where(is_low, outside, middle)
        return np.exp(inside) * directions

    axes = np.eye(dimension)
    moves = climbed(np.concatenate([axes, -axes]))
    ahead, behind = np.split(potential.evaluate(lowest.x + 0.1 * moves)[1], 2)
    hessian = (ahead - behind) / (0.1 * np.subtract(*np.split(moves, 2)).sum(axis=1, keepdims=True))
    with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
        valleys = np.linalg.inv(hessian)
        valleys = np.nan_to_num(valleys / abs(valleys).max(axis=1, keepdims=True))
        moves = np.concatenate([moves, climbed(np.concatenate([valleys, -valleys]))])
    return lowest.x + np.concatenate([0 * axes[:1], moves])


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
