"""The mixture of shapes whose worst ratio of loss to size is highest.

Each round is a linear programme scaled by the last round's sizes (Crouzeix, Ferland and Schaible,
1985), over only those pairs that have so far been the worst at their distance.
"""

import numpy as np

from couplinglab.arrays import Floats

_ROUNDS = 14


def best_mixture(losses: Floats, sizes: Floats) -> Floats:
    """Shares ≥ 0 that add up to 1. Both arrays are (distance, pair, shape)."""
    from scipy.optimize import linprog

    distances, _, count = losses.shape
    best = shares = np.full(count, 1 / count)
    if not (np.isfinite(losses).all() and np.isfinite(sizes).all()):
        return best
    active, rate = np.zeros(losses.shape[:2], bool), -np.inf
    for _ in range(_ROUNDS):
        ratios = losses @ shares / (sizes @ shares)
        if ratios.min() > rate:
            best, rate = shares, ratios.min()
        least = ratios.min(axis=1)
        binding = (
            np.flatnonzero(least < rate + 0.3 * abs(rate)) if active.any() else range(distances)
        )
        active[binding, ratios.argmin(axis=1)[binding]] = True
        margins = (losses[active] - rate * sizes[active]) / (sizes[active] @ best)[:, None]
        found = linprog(
            -np.eye(count + 1)[-1],
            A_ub=np.column_stack([-margins.clip(-1e9, 1e9), np.ones(len(margins))]),
            b_ub=np.zeros(len(margins)),
            A_eq=[[1.0] * count + [0.0]],
            b_eq=[1.0],
            bounds=[(0, None)] * count + [(None, None)],
            options={"presolve": False},
        )
        if not found.success or found.x[-1] < 1e-3 * abs(rate):
            break
        shares = np.maximum(found.x[:-1], 0)
    return best
