"""Componentwise mean-field pairs on the double well, against vectorised NumPy."""

import math
import tracemalloc
from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.rows import Row, best_seconds
from couplinglab import Scenario, simulate

BASE = Scenario(sampler="mean-field", dimension=1)
STEPS, RECORDS, H, ALPHA = 2000, 200, BASE.step_size, BASE.interaction
# Particles and pairs: many small systems, then one large one.
SIZES = ((2, 8192), (32, 512), (1000, 1), (10_000, 1))


def with_numpy(particles: int, pairs: int) -> np.ndarray:
    """The mean distance at 200 times, over tiles of systems that fit in the cache."""
    random, totals = np.random.Generator(np.random.SFC64(1)), np.zeros(RECORDS)
    tile, every = max(8192 // particles, 1), STEPS // RECORDS
    for first in range(0, pairs, tile):
        shape = (particles, min(tile, pairs - first))
        x = np.stack([np.full(shape, -1.0), np.full(shape, 1.0)])
        for step in range(STEPS):
            inner = x.clip(-1, 1)
            # x − h·U′/2 − hα·(x − mean), where U′ = 8·inner·(inner² − 1) + 16·(x − inner).
            shift = H * ALPHA * x.mean(axis=1, keepdims=True)
            x *= 1 - 8 * H - H * ALPHA
            x += inner * (12 * H - 4 * H * inner * inner)
            x += shift
            gap, noise = x[0] - x[1], random.standard_normal(shape)
            noise *= math.sqrt(H)
            apart = H * random.standard_exponential(shape) <= gap * (gap / 2 + noise)
            x[0] += noise
            np.subtract(x[0], (gap + 2 * noise) * apart, out=x[1])
            if (step + 1) % every == 0:
                totals[step // every] += abs(x[0] - x[1]).sum()
    return totals / (particles * pairs)


def _ours(particles: int, pairs: int) -> np.ndarray:
    return simulate(BASE.replace(particles=particles, pairs=pairs), threads=1).mean_distance[1:]


def _peak_bytes(particles: int) -> int:
    tracemalloc.start()
    _ours(particles, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def rows() -> Iterator[Row]:
    speeds = {}
    for size in SIZES:
        millions = math.prod(size) * STEPS / 1e6
        speeds[size], peer = (
            millions / best_seconds(partial(f, *size)) for f in (_ours, with_numpy)
        )
        what = "Mean-field, n = {:,}, pairs = {:,}".format(*size)
        yield Row(what, speeds[size], "M particle-steps/s", "NumPy", peer, at_least=3)
    what = "Mean-field {} from n = 1,000 to 10,000"
    growth = 10 * speeds[1000, 1] / speeds[10_000, 1]
    yield Row(what.format("time"), growth, "×", at_most=12)
    yield Row(what.format("memory"), _peak_bytes(10_000) / _peak_bytes(1000), "×", at_most=12)
