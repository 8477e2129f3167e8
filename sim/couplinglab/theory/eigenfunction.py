"""The concave function on an even grid that a linear step shrinks fastest."""

from typing import Any

import numpy as np

from couplinglab.arrays import Floats


def best_on_grid(step: Any, jump: float, slack: Floats) -> tuple[Floats, float] | None:
    """Values f at the nodes after 0, and the least λ with step·f ≤ (λ − slack)·(f + jump·f[0]).

    This is the leading eigenfunction, with chords across its dents. Where the chords go is settled
    by policy iteration. None if nothing contracts.
    """
    from scipy import sparse
    from scipy.optimize import isotonic_regression
    from scipy.sparse.linalg import splu

    count = len(slack)
    identity = sparse.eye_array(count, format="csr")
    rho = identity + sparse.csr_array(np.full((count, 1), jump)) @ identity[[0]]
    loses = sparse.diags_array(1 - slack) @ rho - step
    straight = sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(count, count))
    f: Floats = np.linspace(0, 1, count + 1)[1:]
    chords, loss = np.zeros(count, bool), 0.0
    for _ in range(16):
        own = sparse.diags_array(~chords * 1.0)
        rows, source = own @ loses + sparse.diags_array(chords * 1.0) @ straight, own @ rho
        try:
            solver = splu(sparse.csc_array(rows), "NATURAL")
        except RuntimeError:  # Singular: something is not shrunk at all.
            return None
        for _ in range(200):
            new = solver.solve(source @ f)
            with np.errstate(all="ignore"):  # What is not finite fails the check below.
                previous, loss, f = loss, f.sum() / new.sum(), new / new[-1]
            if abs(loss - previous) < 1e-9 * abs(loss):
                break
        if not (0 < loss < 1 - slack.max() and (f > 0).all()):
            return None
        stepped = step @ f / (1 - loss - slack) - jump * f[0]
        hull = np.cumsum(isotonic_regression(np.diff(stepped, prepend=0), increasing=False).x)
        dents = hull > stepped + 1e-10
        if (dents == chords).all():
            break
        chords = dents
    return f, 1 - loss
