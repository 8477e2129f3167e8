"""The Bouncy Particle Sampler against pdmp_jax, and a search for a bound that fails.

An event is a bounce or a refreshment. Both sides run in float64 on one thread, with Gaussian
velocities and refresh rate 1, and without their compile time. Our pairs are independent, so that
every event counted is simulated.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from itertools import product

from benchmarks.rows import Row, best_seconds
from couplinglab import Scenario, simulate
from couplinglab.potentials.base import POTENTIALS

DIMENSIONS = (2, 10, 100)
TYPED = "x^4/4 + (y - x)^2/2 + cos(2x)"
RACED = {"quartic": {"name": "quartic"}, "a typed formula": {"formula": TYPED}}
CHECKED = [
    *POTENTIALS,
    {"name": "gaussian", "correlation": 0.9},
    {"formula": TYPED},
    {"formula": "norm(x)^1.5 + abs(x - y) + log(1 + exp(3x)) + tanh(4y) + atan(x y)"},
]
CHECKED_EVENTS, PEER_EVENTS = 10**8, 30_000
# XLA's older CPU runtime runs the peer's loops about ten times as fast as its default one.
PEER_FLAGS = "--xla_cpu_use_thunk_runtime=false --xla_cpu_multi_thread_eigen=false"


def events(scenario: Scenario) -> int:
    """Raises a BoundViolation if any rate exceeds its bound."""
    recording = simulate(scenario, threads=1)
    assert not recording.diverged, scenario
    return recording.tallies["bounces"] + recording.tallies["refreshments"]


def our_speed(potential: dict, d: int) -> float:
    scenario = Scenario(sampler="bps", coupling="independent", potential=potential, dimension=d)
    scenario = scenario.replace(duration=2000.0, pairs=64)
    return events(scenario) / best_seconds(lambda: events(scenario))


def peer_speed(name: str, d: int) -> float:
    import jax
    import jax.numpy as jnp
    from pdmp_jax import BouncyParticle

    def energy(x):
        if name == "quartic":
            return 2 * (x[0] ** 2 - 1) ** 2 + 2 * jnp.sum(x[1:] ** 2)
        return x[0] ** 4 / 4 + (x[1] - x[0]) ** 2 / 2 + jnp.cos(2 * x[0]) + 2 * jnp.sum(x[2:] ** 2)

    sampler = BouncyParticle(d, jax.grad(energy), refresh_rate=1.0)
    # Only the times are kept, so that the peer does not pay for storing its path.
    run = jax.jit(lambda x, v: sampler.sample_skeleton(PEER_EVENTS, x, v, 1, verbose=False).t)
    start = jnp.full(d, 0.3)
    return PEER_EVENTS / best_seconds(lambda: run(start, start).block_until_ready(), repeats=2)


def checked_events() -> int:
    """Run every potential, sampler and velocity law until there have been CHECKED_EVENTS."""
    settings = product(CHECKED, ("bps", "zig-zag", "random-bounce"), ("gaussian", "sphere", "ball"))
    scenarios = [
        Scenario(sampler=sampler, velocity=law, potential=potential, dimension=d, duration=1000.0)
        for (potential, sampler, law), d in product(settings, (2, 6))
    ]
    total = 0
    for scenario in scenarios:
        count, seed = 0, 0
        while count < CHECKED_EVENTS / len(scenarios):
            seed += 1
            count += events(scenario.replace(coupling="independent", pairs=16, seed=seed))
        total += count
    return total


def rows() -> Iterator[Row]:
    # XLA reads its flags once, so the peer gets a process of its own.
    peer = subprocess.run(
        [sys.executable, "-m", "benchmarks.velocity_jump"],
        env=os.environ | {"XLA_FLAGS": PEER_FLAGS, "JAX_ENABLE_X64": "1"},
        stdout=subprocess.PIPE,
        check=True,
    )
    for (name, d), theirs in zip(product(RACED, DIMENSIONS), json.loads(peer.stdout), strict=True):
        what, ours = f"BPS on {name}, d = {d}", our_speed(RACED[name], d)
        yield Row(what, ours / 1e6, "million events/s", "pdmp_jax", theirs / 1e6, at_least=10)
    checked = checked_events() / 1e6
    yield Row("Events with no bound violated", checked, "million", at_least=CHECKED_EVENTS / 1e6)


if __name__ == "__main__":
    print(json.dumps([peer_speed(name, d) for name, d in product(RACED, DIMENSIONS)]))
