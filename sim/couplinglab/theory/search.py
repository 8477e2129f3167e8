"""The worst pair of points in a box at each distance, by a seeded evolutionary search.

A search can miss a narrow feature, which is one reason why its rates are not `certified`.
"""

from collections.abc import Callable

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.potentials.base import Potential

_RADII, _FIRST_BROOD, _BROOD, _ROUNDS = 96, 384, 48, 22


def least_over_pairs(
    potential: Potential, low: Floats, high: Floats, score: Callable[[Floats, Floats], Floats]
) -> tuple[Floats, Floats]:
    """Distances r, and at each the least `score(e, (∇U(x) − ∇U(y))/r)` found, e = (x − y)/r."""
    return worst_pairs(potential, low, high, score)[:2]


def worst_pairs(
    potential: Potential, low: Floats, high: Floats, score: Callable[[Floats, Floats], Floats]
) -> tuple[Floats, Floats, Floats, Floats]:
    """`least_over_pairs`, followed by the centre and the direction e of each pair."""
    random, widths, d = np.random.default_rng(0), high - low, len(low)
    diagonal = np.linalg.norm(widths)
    radii = diagonal * np.linspace(0.02, 1, _RADII) ** 1.5
    r = radii[:, None, None]
    # Many coordinates get smaller broods, to keep the time bounded.
    first, brood = (max(size * 4 // max(d, 4), 16) for size in (_FIRST_BROOD, _BROOD))

    def best_of(centres: Floats, directions: Floats) -> tuple[Floats, Floats, Floats]:
        directions = directions / _length(directions)
        # A gap that sticks out of the box is turned until it fits.
        inside = np.minimum(abs(directions) * r, widths)
        room = widths**2 - inside**2
        missing = np.maximum(r**2 - _length(inside) ** 2, 0) / (room.sum(-1)[..., None] + 1e-300)
        half = np.copysign(np.sqrt(inside**2 + missing * room), directions) / 2
        centres = np.minimum(np.maximum(centres, low + abs(half)), high - abs(half))
        gradients = potential.evaluate(np.stack([centres + half, centres - half]))[1]
        with np.errstate(all="ignore"):
            scores = score(2 * half / r, (gradients[0] - gradients[1]) / r)
        scores = np.nan_to_num(scores, nan=-1e12).clip(-1e12, 1e12)
        best = np.arange(_RADII), scores.argmin(axis=1)
        return centres[best], 2 * half[best] / radii[:, None], scores[best]

    centres = low + widths * random.random((_RADII, first, d))
    directions = random.normal(size=(_RADII, first, d))
    # Quiet and axis-parallel guesses find what random ones miss in many dimensions.
    centres[:, ::4] = (low + high) / 2 + (centres[:, ::4] - (low + high) / 2) * random.random(
        d
    ) ** 4
    directions[:, ::2] **= 5
    centre, direction, least = best_of(centres, directions)
    for size in np.geomspace(0.3, 0.001, _ROUNDS):
        # Each distance breeds from its own best pair, from its neighbours' and from a few others'.
        offsets = np.resize([0, 0, 0, -1, 1, 0, -3, 3], brood)
        offsets[-2:] = random.integers(-24, 25, 2)
        parents = (np.arange(_RADII)[:, None] + offsets).clip(0, _RADII - 1)
        moves = random.normal(size=(2, 1, brood, d)) * size * random.random((2, 1, brood, 1)) ** 2
        moves[:, :, 0] = 0
        centre, direction, least = best_of(
            centre[parents] + widths * moves[0], direction[parents] + 3 * moves[1]
        )
    return radii, least, centre, direction


def _length(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]
