"""The random walk and HMC beside BlackJAX, and kinetic Langevin beside its peers, on one core."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np

from benchmarks import chain_peers as peers
from benchmarks.rows import Row, best_seconds, from_one_core, on_one_core, raced
from couplinglab import Scenario, simulate

CASES = list(product(("random-walk", "hmc", "kinetic"), (2, 10, 100)))
PAIRS = {2: 16384, 10: 4096, 100: 512}
# Each peer is tried with these shares of the pairs at once, and JAX with each of its generators.
_TILES, _GENERATORS = (1 / 16, 1 / 4), ("threefry2x32", "rbg")


def _speeds(sampler: str, d: int) -> dict[str, float]:
    """Million steps of a pair a second, or for HMC leapfrog steps."""
    keys = {"step_size": peers.EPSILON, "leapfrog_steps": peers.LEAPS, "friction": peers.FRICTION}
    scenario = Scenario(sampler=sampler, dimension=d, potential="quartic", pairs=PAIRS[d])
    scenario = scenario if sampler == "random-walk" else scenario.replace(keys)
    steps = 400 if sampler == "hmc" else 2000
    scenario = scenario.replace(duration=steps * scenario.process.step)
    ours, work = simulate(scenario, threads=1), steps * scenario.process.evaluations / 1e6
    speeds = {"ours": PAIRS[d] * work / best_seconds(partial(simulate, scenario, threads=1), 2)}
    for pairs in (round(share * PAIRS[d]) for share in _TILES):
        if sampler == "kinetic":
            runs = [("JAX", peers.with_jax(d, pairs, steps, each)) for each in _GENERATORS]
            runs.append(("NumPy", peers.with_numpy(d, pairs, steps)))
            runs.append(("scalar Numba", peers.with_scalar_numba(d, pairs, steps)))
            at, expected = 3, ours.mean_distance[4]
        else:
            build = partial(peers.with_blackjax, sampler, d, pairs, steps, scenario.step_size)
            runs = [("BlackJAX", build(each)) for each in _GENERATORS]
            at, expected = -1, ours.final["x_var"][0] + ours.final["x_mean"][0] ** 2
        for name, run in runs:
            # The same work gives the same numbers. Each has a standard deviation of about 1.
            assert abs(run()[at] - expected) < 5 / np.sqrt(pairs), name
            speeds[name] = max(speeds.get(name, 0), pairs * work / best_seconds(run, 1))
    return speeds


def rows() -> Iterator[Row]:
    for (sampler, d), speeds in zip(CASES, from_one_core(__name__), strict=True):
        yield raced(f"{sampler}, d = {d}, one core", speeds)


if __name__ == "__main__":
    on_one_core(_speeds, CASES)
