"""The Kantorovich distance between two laws on a grid, by POT's network simplex."""

import os
from functools import cache
from typing import Any

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.formulas.parser import parse
from couplinglab.scenario.metric import Metric
from couplinglab.scheduling.scheduler import pause
from couplinglab.theory.concave import Concave

# Laws closer than this differ by rounding, and one that lacks more than this is not on the grid.
_ROUNDING, _MOST_MISSING = 1e-12, 1e-6


@cache
def solver() -> Any:
    """POT takes seconds to import every array library that is installed, unless told not to."""
    switches = {f"POT_BACKEND_DISABLE_{name}" for name in ("JAX", "PYTORCH", "TENSORFLOW", "CUPY")}
    ours = switches - os.environ.keys()
    os.environ.update(dict.fromkeys(ours, "1"))
    try:
        import ot
    except ImportError:
        return by_linear_programme
    finally:
        for switch in ours:
            os.environ.pop(switch, None)
    return ot.emd2


def by_linear_programme(supply: Floats, demand: Floats, costs: Floats) -> float:
    """The same, but slower, for a Python for which POT has no wheels."""
    from scipy import sparse
    from scipy.optimize import linprog

    m, n = costs.shape
    sums = sparse.kron(sparse.eye(m), np.ones(n)), sparse.kron(np.ones(m), sparse.eye(n))
    # One of the sums follows from the others, and rounding would set it against them.
    rows, masses = sparse.vstack(sums).tocsr()[:-1], np.append(supply, demand)[:-1]
    unit, exact = costs.max(), {"primal_feasibility_tolerance": 1e-10, "presolve": False}
    solved = linprog(costs.ravel() / unit, A_eq=rows, b_eq=masses, options=exact)
    return unit * solved.fun if solved.success else np.nan


def rho_between(nodes: Floats, f: Concave, metric: Metric) -> Floats:
    """ρ between every two points of the line, with `f` in place of the metric's name for it."""
    gaps = abs(nodes[:, None] - nodes)
    terms = np.full(len(nodes), metric.jump / 2)
    if metric.lyapunov:
        terms += metric.lyapunov * parse(metric.lyapunov_function)(nodes[:, None])
    return np.where(gaps > 0, f(gaps) + terms[:, None] + terms, 0.0)


def kantorovich(first: Floats, second: Floats, rho: Floats) -> float:
    """The least E ρ over all couplings of two laws. It is NaN if either has left the grid."""
    pause()
    if not min(first.sum(), second.sum()) > 1 - _MOST_MISSING:
        return np.nan
    # ρ is a metric, so what the laws have in common stays where it is.
    surplus = first / first.sum() - second / second.sum()
    moved = float(surplus.clip(0).sum())
    if moved < _ROUNDING:
        return 0.0
    gives, takes = surplus > _ROUNDING * moved, surplus < -_ROUNDING * moved
    supply, demand, costs = surplus[gives], surplus[takes], rho[np.ix_(gives, takes)]
    if not np.isfinite(costs).all():
        return np.nan
    return moved * float(solver()(supply / supply.sum(), demand / demand.sum(), costs))
