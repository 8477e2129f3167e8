"""Endless valleys that curve, which no straight ray and no cloud of small steps follows out."""

from functools import lru_cache

import numpy as np

from couplinglab.potentials.base import Potential, WrittenPotential

_FAR, _FARTHEST = 1e6, 1e30
_MOST_COORDINATES, _SWEEPS, _HALVINGS = 8, 2, 56


@lru_cache(maxsize=64)
def stays_low_far_out(potential: Potential, dimension: int, ceiling: float) -> bool:
    """Whether a formula gets below `ceiling` with one of its coordinates held far away.

    Each other coordinate in turn goes to where its slope changes sign, which is found by halving.
    """
    count = min(dimension, _MOST_COORDINATES)
    if count == 1 or not isinstance(potential, WrittenPotential):
        return False
    axes = np.eye(count, dimension)
    held = np.concatenate([axes, -axes])
    points = _FAR * held
    energies = potential.evaluate(points)[0]
    for i in [*range(count)] * _SWEEPS:
        tried, high = points.copy(), np.full(len(points), np.arcsinh(_FARTHEST))
        # Unequal ends keep the halving off 0, where a symmetric U has a ridge.
        low = -0.9 * high
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            tried[:, i] = np.sinh(middle)
            found, slopes = potential.evaluate(tried)
            rises = np.where(np.isnan(slopes[:, i]), middle > 0, slopes[:, i] > 0)
            low, high = np.where(rises, low, middle), np.where(rises, middle, high)
        better = (held[:, i] == 0) & np.isfinite(found) & ~(found > energies)
        points[better], energies[better] = tried[better], found[better]
    return bool((np.isfinite(energies) & (energies <= ceiling)).any())
