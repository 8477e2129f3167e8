"""Euler and MALA beside their peers and their random numbers on one core, and on two cores."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numba
import numpy as np

from benchmarks.langevin_peers import PEERS
from benchmarks.rows import Row, best_seconds, from_one_core, on_one_core, raced
from couplinglab import Scenario, simulate
from couplinglab.compiled.jit import FLAGS, LANES, aligned_zeros
from couplinglab.compiled.streams import fill_exponentials, fill_normals, seeded_streams

CASES = list(product(("euler", "mala"), (1, 2, 10, 100)))
PAIRS = {1: 65536, 2: 32768, 10: 8192, 100: 1024}
STEPS, H = 2000, 0.01


def scenario_of(sampler: str, d: int) -> Scenario:
    return Scenario(sampler=sampler, dimension=d, potential="quartic", pairs=PAIRS[d])


@numba.njit(**FLAGS)
def _draw_only(streams, rows, d, exponentials, steps):
    # Two steps at a time, so that no normal goes to waste when d is odd.
    for _ in range(steps // 2):
        for _ in range(d):
            fill_normals(streams, rows, 2)
        for _ in range(2 * exponentials):
            fill_exponentials(streams, rows)


def _speeds(sampler: str, d: int) -> dict[str, float]:
    """Million pair-steps a second."""
    scenario, adjusted, fewer = scenario_of(sampler, d), sampler == "mala", PAIRS[d] // 8
    ours = simulate(scenario, threads=1).mean_distance[20]
    streams, rows = seeded_streams(1, range(1), 1)[0, 0], aligned_zeros(2 * LANES)
    work = {
        "ours": (PAIRS[d], partial(simulate, scenario, threads=1)),
        "noise": (8 * LANES, partial(_draw_only, streams, rows, d, 1 + adjusted, 8 * STEPS)),
    }
    for name, peer in PEERS.items():
        work[name] = fewer, partial(peer, d, fewer, STEPS, H, adjusted)
        # The same work gives the same curve. A distance has a standard deviation of about 1.
        assert abs(work[name][1]()[19] - ours) < 5 / np.sqrt(fewer), name
    return {name: pairs * STEPS / best_seconds(run, 2) / 1e6 for name, (pairs, run) in work.items()}


def rows() -> Iterator[Row]:
    for (sampler, d), speeds in zip(CASES, from_one_core(__name__), strict=True):
        noise = f"random numbers alone take {speeds['ours'] / speeds.pop('noise'):.0%} of our time"
        yield raced(f"{sampler}, d = {d}, one core", speeds, noise)
    gains = {}
    for case in CASES:
        one, two = (
            best_seconds(partial(simulate, scenario_of(*case), threads=n), 5) for n in (1, 2)
        )
        gains[case] = one / two
    detail = f"the least of the eight cases; the most is {max(gains.values()):.2f}×"
    yield Row("Gain from a second core", min(gains.values()), "×", at_least=1.7, detail=detail)


if __name__ == "__main__":
    on_one_core(_speeds, CASES)
