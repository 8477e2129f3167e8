"""Coupled Euler and MALA on the quartic well, as a careful person would write them elsewhere.

Each runs the maximal reflection coupling in float64 and returns the mean distance at 200 times.
"""

import math
from functools import partial

import numba
import numpy as np

BARRIER, STIFFNESS, RECORDS = 2.0, 4.0, 200


def starts(d: int) -> np.ndarray:
    points = np.zeros((2, d))
    points[:, :2] = np.array([[-1.0, 0.6], [1.0, -0.4]])[:, :d]
    return points


def _numpy_forces(x: np.ndarray, adjusted: bool) -> tuple[np.ndarray | None, np.ndarray]:
    gradient = STIFFNESS * x
    well = x[:, 0] * x[:, 0] - 1
    gradient[:, 0] = 4 * BARRIER * x[:, 0] * well
    if not adjusted:
        return None, gradient
    rest = np.einsum("cip,cip->cp", x[:, 1:], x[:, 1:])
    return BARRIER * well * well + STIFFNESS / 2 * rest, gradient


def with_numpy(d: int, pairs: int, steps: int, h: float, adjusted: bool) -> np.ndarray:
    """Vectorised over tiles of pairs that fit in the cache, with NumPy's fastest generator."""
    random, totals = np.random.Generator(np.random.SFC64(1)), np.zeros(RECORDS)
    tile, every = max(8192 // d, 128), steps // RECORDS
    for first in range(0, pairs, tile):
        count = min(tile, pairs - first)
        x = np.repeat(starts(d)[:, :, None], count, axis=2)
        energy, gradient = _numpy_forces(x, adjusted)
        for step in range(steps):
            new = x - h / 2 * gradient
            gap, noise = new[0] - new[1], random.standard_normal((d, count))
            noise *= math.sqrt(h)
            square, along = np.einsum("ip,ip->p", gap, gap), np.einsum("ip,ip->p", gap, noise)
            meets = h * random.standard_exponential(count) > square / 2 + along
            new += noise
            gap *= np.where(meets, 1.0, 1 + 2 * along / (square + 1e-300))
            np.subtract(new[0], gap * ~meets, out=new[1])
            new_energy, new_gradient = _numpy_forces(new, adjusted)
            if adjusted:
                move = (new - x) / 2 + h / 8 * (gradient - new_gradient)
                gain = energy - new_energy + np.einsum("cip,cip->cp", move, gradient + new_gradient)
                moves = gain + random.standard_exponential(count) > 0
                new_energy = np.where(moves, new_energy, energy)
                new = np.where(moves[:, None], new, x)
                new_gradient = np.where(moves[:, None], new_gradient, gradient)
            x, energy, gradient = new, new_energy, new_gradient
            if (step + 1) % every == 0:
                totals[step // every] += np.linalg.norm(x[0] - x[1], axis=0).sum()
    return totals / pairs


@numba.njit(inline="always", error_model="numpy")
def scalar_forces(x: np.ndarray, gradient: np.ndarray, chain: int) -> float:
    well = x[chain, 0] ** 2 - 1
    gradient[chain, 0], energy = 4 * BARRIER * x[chain, 0] * well, BARRIER * well * well
    for i in range(1, x.shape[1]):
        gradient[chain, i] = STIFFNESS * x[chain, i]
        energy += STIFFNESS / 2 * x[chain, i] ** 2
    return energy


@numba.njit(error_model="numpy", fastmath=True)
def _scalar_loop(
    random: np.random.Generator, start: np.ndarray, pairs: int, steps: int, h: float, adjusted: bool
) -> np.ndarray:
    d, every, totals = start.shape[1], steps // RECORDS, np.zeros(RECORDS)
    x, gradient, new, new_gradient = start.copy(), start.copy(), start.copy(), start.copy()
    gap, energy = np.empty(d), np.empty(2)
    for _ in range(pairs):
        x[:] = start
        for chain in range(2):
            energy[chain] = scalar_forces(x, gradient, chain)
        for record in range(RECORDS):
            for _ in range(every):
                square = along = 0.0
                for i in range(d):
                    noise = math.sqrt(h) * random.standard_normal()
                    drifted = x[0, i] - h / 2 * gradient[0, i]
                    gap[i] = drifted - (x[1, i] - h / 2 * gradient[1, i])
                    new[0, i] = drifted + noise
                    square += gap[i] * gap[i]
                    along += gap[i] * noise
                meets = h * random.standard_exponential() > square / 2 + along
                scale = 0.0 if meets else 1 + 2 * along / square
                for i in range(d):
                    new[1, i] = new[0, i] - scale * gap[i]
                allowance = random.standard_exponential() if adjusted else 0.0
                for chain in range(2):
                    new_energy = scalar_forces(new, new_gradient, chain)
                    gain = allowance + energy[chain] - new_energy
                    for i in range(d if adjusted else 0):
                        old, now = gradient[chain, i], new_gradient[chain, i]
                        gain += ((new[chain, i] - x[chain, i]) / 2 + h / 8 * (old - now)) * (
                            old + now
                        )
                    if gain > 0 or not adjusted:
                        energy[chain] = new_energy
                        for i in range(d):
                            x[chain, i], gradient[chain, i] = new[chain, i], new_gradient[chain, i]
            square = 0.0
            for i in range(d):
                square += (x[0, i] - x[1, i]) ** 2
            totals[record] += math.sqrt(square)
    return totals / pairs


def with_scalar_numba(d: int, pairs: int, steps: int, h: float, adjusted: bool) -> np.ndarray:
    """One pair at a time in a compiled loop that allocates nothing."""
    random = np.random.Generator(np.random.SFC64(1))
    return _scalar_loop(random, starts(d), pairs, steps, h, adjusted)


def _jax_run(d: int, pairs: int, steps: int, h: float, adjusted: bool, key: object) -> object:
    import jax
    import jax.numpy as jnp

    def forces(x):
        well = x[:, :1] ** 2 - 1
        gradient = jnp.concatenate([4 * BARRIER * x[:, :1] * well, STIFFNESS * x[:, 1:]], axis=1)
        return BARRIER * well[:, 0] ** 2 + STIFFNESS / 2 * (x[:, 1:] ** 2).sum(1), gradient

    def step(state, drawn):
        (x, energy, gradient), (noise, waits) = state, drawn
        drifted = x - h / 2 * gradient
        gap = drifted[0] - drifted[1]
        square, along = (gap * gap).sum(0), (gap * noise).sum(0)
        scale = jnp.where(h * waits[0] > square / 2 + along, 0.0, 1 + 2 * along / square)
        new = jnp.stack([drifted[0] + noise, drifted[0] + noise - scale * gap])
        new_energy, new_gradient = forces(new)
        if not adjusted:
            return (new, energy, new_gradient), None
        move = (new - x) / 2 + h / 8 * (gradient - new_gradient)
        moves = energy - new_energy + (move * (gradient + new_gradient)).sum(1) + waits[1] > 0
        x, gradient = (
            jnp.where(moves[:, None], *both) for both in ((new, x), (new_gradient, gradient))
        )
        return (x, jnp.where(moves, new_energy, energy), gradient), None

    def record(state, key):
        # Drawing a stretch of noise at once is faster than drawing it inside the scan.
        keys, every = jax.random.split(key), steps // RECORDS
        noise = math.sqrt(h) * jax.random.normal(keys[0], (every, d, pairs))
        waits = jax.random.exponential(keys[1], (every, 1 + adjusted, pairs))
        state, _ = jax.lax.scan(step, state, (noise, waits))
        return state, jnp.linalg.norm(state[0][0] - state[0][1], axis=0).mean()

    x = jnp.repeat(starts(d)[:, :, None], pairs, axis=2)
    return jax.lax.scan(record, (x, *forces(x)), jax.random.split(key, RECORDS))[1]


_JITTED: dict[tuple, object] = {}


def with_jax(d: int, pairs: int, steps: int, h: float, adjusted: bool) -> np.ndarray:
    """jit and scan, over tiles of pairs that fit in the cache."""
    import jax

    jax.config.update("jax_enable_x64", True)
    shape = (d, min(max(4096 // d, 64), pairs), steps, h, adjusted)
    run = _JITTED.setdefault(shape, jax.jit(partial(_jax_run, *shape)))
    keys = jax.random.split(jax.random.key(1), round(pairs / shape[1]))
    return np.mean([run(key) for key in keys], axis=0)


PEERS = {"NumPy": with_numpy, "JAX": with_jax, "scalar Numba": with_scalar_numba}
