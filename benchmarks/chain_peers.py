"""The random walk and HMC in BlackJAX, and coupled kinetic Langevin as others would write it.

All run on the quartic well in float64, and return a statistic of the pairs at RECORDS times.
"""

import math
from collections.abc import Callable
from functools import partial

import numba
import numpy as np

from benchmarks.langevin_peers import BARRIER, RECORDS, STIFFNESS, scalar_forces, starts

EPSILON, FRICTION, LEAPS = 0.1, 2.0, 10
_A, _S = math.exp(-FRICTION * EPSILON / 2), math.sqrt(-math.expm1(-FRICTION * EPSILON))


def _jax() -> object:
    import jax

    jax.config.update("jax_enable_x64", True)
    return jax


def with_blackjax(
    sampler: str, d: int, pairs: int, steps: int, h: float, generator: str
) -> Callable:
    """The mean of x₁². The two chains share their key, which halves the random numbers, and an
    iteration of HMC is one flight of L + 1 steps. Both spare BlackJAX some of our work."""
    import blackjax

    jax = _jax()

    def log_density(x):
        return -BARRIER * (x[0] ** 2 - 1) ** 2 - STIFFNESS / 2 * (x[1:] ** 2).sum()

    if sampler == "hmc":
        method = blackjax.hmc(log_density, EPSILON, np.ones(d), LEAPS + 1)
    else:
        method = blackjax.normal_random_walk(log_density, math.sqrt(h))
    both = jax.vmap(jax.vmap(method.step, (None, 0)))

    def step(states, key):
        return both(jax.random.split(key, pairs), states)[0], None

    def record(states, key):
        states, _ = jax.lax.scan(step, states, jax.random.split(key, steps // RECORDS))
        return states, (states.position[..., 0] ** 2).mean()

    @jax.jit
    def run(key):
        states = jax.vmap(jax.vmap(method.init))(jax.numpy.tile(starts(d), (pairs, 1, 1)))
        return jax.lax.scan(record, states, jax.random.split(key, RECORDS))[1]

    return lambda: np.asarray(run(jax.random.key(1, impl=generator)))


def _slopes(xp, x):
    well = 4 * BARRIER * x[:, :1] * (x[:, :1] ** 2 - 1)
    return xp.concatenate([well, STIFFNESS * x[:, 1:]], axis=1)


def _kinetic_step(xp, state, drawn):
    """States are (X or Y, coordinate, pair), and the noise is (Z₁ or Z₂, coordinate, pair)."""
    (x, v, slopes), (noise, wait) = state, drawn
    dx, dv = x[0] - x[1], v[0] - v[1]
    first = (dx / EPSILON + _A * dv - EPSILON / 2 * (slopes[0] - slopes[1])) / _S
    meeting = xp.stack([first, -_A / (EPSILON * _S) * dx])
    q = (dv + FRICTION * dx) / (_S * (1 + _A * _A))
    is_close = xp.einsum("kip,kip->p", meeting, meeting) < 4
    z = xp.where(is_close, meeting, xp.stack([_A * q, q]))
    square, along = xp.einsum("kip,kip->p", z, z), xp.einsum("kip,kip->p", z, noise)
    is_taken = wait > square / 2 + along
    noises = xp.stack(
        [noise, noise + xp.where(is_taken, 1.0, -2 * along / (square + 1e-300)) * z], 1
    )
    u = _A * v + _S * noises[0] - EPSILON / 2 * slopes
    x = x + EPSILON * u
    slopes = _slopes(xp, x)
    return x, _A * (u - EPSILON / 2 * slopes) + _S * noises[1], slopes


def with_numpy(d: int, pairs: int, steps: int) -> Callable:
    """The mean distance, as in the next two."""

    def run() -> np.ndarray:
        random, means = np.random.Generator(np.random.SFC64(1)), []
        x = np.repeat(starts(d)[:, :, None], pairs, axis=2)
        state = x, np.stack([random.standard_normal((d, pairs))] * 2), _slopes(np, x)
        for _ in range(RECORDS):
            for _ in range(steps // RECORDS):
                drawn = random.standard_normal((2, d, pairs)), random.standard_exponential(pairs)
                state = _kinetic_step(np, state, drawn)
            means.append(np.linalg.norm(state[0][0] - state[0][1], axis=0).mean())
        return np.array(means)

    return run


def with_jax(d: int, pairs: int, steps: int, generator: str) -> Callable:
    jax, every = _jax(), steps // RECORDS
    jnp = jax.numpy

    def record(state, key):
        keys = jax.random.split(key)
        noise = jax.random.normal(keys[0], (every, 2, d, pairs))
        drawn = noise, jax.random.exponential(keys[1], (every, pairs))
        state, _ = jax.lax.scan(lambda *given: (_kinetic_step(jnp, *given), None), state, drawn)
        return state, jnp.linalg.norm(state[0][0] - state[0][1], axis=0).mean()

    @jax.jit
    def run(key):
        x = jnp.repeat(starts(d)[:, :, None], pairs, axis=2)
        state = x, jnp.stack([jax.random.normal(key, (d, pairs))] * 2), _slopes(jnp, x)
        return jax.lax.scan(record, state, jax.random.split(key, RECORDS))[1]

    return lambda: np.asarray(run(jax.random.key(1, impl=generator)))


@numba.njit(error_model="numpy", fastmath=True)
def _scalar_loop(
    random: np.random.Generator, start: np.ndarray, pairs: int, steps: int
) -> np.ndarray:
    d, totals = start.shape[1], np.zeros(RECORDS)
    x, v, slopes, noise = start.copy(), start.copy(), start.copy(), start.copy()
    shifts = np.empty((2, 2, d))
    for _ in range(pairs):
        x[:], v[:] = start, random.standard_normal(d)
        for chain in range(2):
            scalar_forces(x, slopes, chain)
        for record in range(RECORDS):
            for _ in range(steps // RECORDS):
                length = 0.0
                for i in range(d):
                    noise[0, i], noise[1, i] = random.standard_normal(), random.standard_normal()
                    dx, dv, dslope = (
                        x[0, i] - x[1, i],
                        v[0, i] - v[1, i],
                        slopes[0, i] - slopes[1, i],
                    )
                    q = (dv + FRICTION * dx) / (_S * (1 + _A * _A))
                    shifts[0, 0, i] = (dx / EPSILON + _A * dv - EPSILON / 2 * dslope) / _S
                    shifts[0, 1, i] = -_A / (EPSILON * _S) * dx
                    shifts[1, 0, i], shifts[1, 1, i] = _A * q, q
                    length += shifts[0, 0, i] ** 2 + shifts[0, 1, i] ** 2
                which, square, along = int(length >= 4), 0.0, 0.0
                for k in range(2):
                    for i in range(d):
                        square += shifts[which, k, i] ** 2
                        along += shifts[which, k, i] * noise[k, i]
                is_taken = random.standard_exponential() > square / 2 + along
                for chain in range(2):
                    share = chain * (1.0 if is_taken else -2 * along / square)
                    for i in range(d):
                        first = noise[0, i] + share * shifts[which, 0, i]
                        u = _A * v[chain, i] + _S * first - EPSILON / 2 * slopes[chain, i]
                        x[chain, i] += EPSILON * u
                        v[chain, i] = _A * u + _S * (noise[1, i] + share * shifts[which, 1, i])
                    scalar_forces(x, slopes, chain)
                    for i in range(d):
                        v[chain, i] -= _A * EPSILON / 2 * slopes[chain, i]
            square = 0.0
            for i in range(d):
                square += (x[0, i] - x[1, i]) ** 2
            totals[record] += math.sqrt(square)
    return totals / pairs


def with_scalar_numba(d: int, pairs: int, steps: int) -> Callable:
    return partial(_scalar_loop, np.random.Generator(np.random.SFC64(1)), starts(d), pairs, steps)
