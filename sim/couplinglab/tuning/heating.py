"""How much the leapfrog step's errors in energy heat a chain that never rejects.

At the equilibrium of OBABO, with g = ∇U and a prime for the next step, exactly

    Σᵢ (E xᵢ·gᵢ − 1) = ε²·E|g|²/4 + E[U′ − U − (g + g′)·(x′ − x)/2] / sinh γε.

The last term is the heating. It is 0 on Gaussians, but can be the larger where U has kinks.
"""

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.estimates.lagged import LaggedRun

# Most of the errors cancel from step to step, so they are summed over a few times of cooling.
_COOLINGS, _FEWEST_STEPS, _MOST_STEPS = 8, 64, 1024


def heating(run: LaggedRun) -> Floats:
    """Run on, and return each pair's estimate for each coordinate.

    Only their sum is unbiased. It is shared out by how roughly each part of the force changes.
    """
    process = run.scenario.process
    # The effort has set the run's length, and this is to cost less than the run did.
    most = min(run.time / process.step / 2 + 1, _MOST_STEPS)
    steps = round(min(max(_COOLINGS / process.cooling, _FEWEST_STEPS), most))
    times = run.time + process.step * np.arange(1, steps + 3)
    errors, roughness = np.zeros(len(run.lost)), np.full(process.dimension, 1e-300)
    last: list[Floats] = []
    for segment in run.through(times, process.dimension):
        seen = [segment.positions[:, 0], *process.potential.evaluate(segment.positions[:, 0])]
        if last:
            seen = [np.concatenate(parts) for parts in zip(last, seen, strict=True)]
        (x, energy, g), last = seen, [part[-2:] for part in seen]
        work = np.einsum("tpi,tpi->tp", g[2:] + g[1:-1], np.diff(x[1:], axis=0)) / 2
        errors += (np.diff(energy[1:], axis=0) - work).sum(axis=0)
        roughness += np.square(np.diff(g, 2, axis=0)).sum(axis=(0, 1))
    return np.outer(errors / (steps * process.cooling), roughness / roughness.sum())
