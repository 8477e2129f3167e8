"""An optimiser over pairs that shares no code with the rates that it attacks.

It takes from a certificate only f, the jump, the step and the box. U is given as a NumPy function,
whose gradient comes from complex steps.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.stats import norm

from couplinglab.theory.geometry import geometry_of


def absolute(x):
    return x * np.sign(x.real)


def gradient(energy, x):
    return energy(x[..., None, :] + 1e-30j * np.eye(x.shape[-1])).imag * 1e30


def euler_rates(found, energy, x, y):
    scenario, h, f = found.scenario, found.inequality.step, found.f
    jump, r = scenario.metric.jump, np.linalg.norm(x - y, axis=-1)
    gap = x - y - h / 2 * (gradient(energy, x) - gradient(energy, y))
    if scenario.rotation and scenario.sampler == "euler":
        gap[..., :2] += h * scenario.rotation * (x - y)[..., 1::-1] * [-1, 1]
    drifted, sigma = np.linalg.norm(gap, axis=-1)[..., None], 2 * np.sqrt(h)
    if scenario.coupling == "synchronous":
        return (1 - (f(drifted[..., 0]) + jump) / (f(r) + jump)) / h
    # The trapezoid rule is all but exact, since f·density is even and smooth about 0.
    start = np.maximum(drifted - 8 * sigma, 0)
    s = start + (drifted + 8 * sigma - start) * np.linspace(0, 1, 161)
    density = norm.pdf(s, drifted, sigma) * -np.expm1(-2 * s * drifted / sigma**2)
    apart = 1 - 2 * norm.cdf(-drifted[..., 0] / sigma)
    return (1 - (np.trapezoid(f(s) * density, s) + jump * apart) / (f(r) + jump)) / h


def diffusion_rates(found, energy, x, y):
    f, r = found.f, np.linalg.norm(x - y, axis=-1)
    pull = ((x - y) * (gradient(energy, x) - gradient(energy, y))).sum(axis=-1) / r / 2
    bend = 2 * f.bend(r) * (found.scenario.coupling != "synchronous")
    return (bend + pull) * f.slope(r) / (f(r) + found.scenario.metric.jump)


def mala_rates(found, energy, x, y, nodes=801):
    """By the trapezoid rule over X's proposal, with the coupling as the manual defines it."""
    scenario, h = found.scenario, found.scenario.step_size
    x, y = x[..., :1], y[..., :1]

    def drifted(a):
        return a - h / 2 * gradient(energy, a[..., None])[..., 0]

    def accepted(old, new):
        there = energy(new[..., None]) + (old - drifted(new)) ** 2 / (2 * h)
        here = energy(old[..., None]) + (new - drifted(old)) ** 2 / (2 * h)
        return np.exp(np.minimum(here - there, 0))

    def rho(a, b):
        return np.where(a == b, 0, found.f(abs(a - b)) + scenario.metric.jump)

    def change(new_x, new_y):
        p, q, now = accepted(x, new_x), accepted(y, new_y), rho(x, y)
        alone = (p - q).clip(0) * (rho(new_x, y) - now) + (q - p).clip(0) * (rho(x, new_y) - now)
        return np.minimum(p, q) * (rho(new_x, new_y) - now) + alone

    z, (x_hat, y_hat) = np.linspace(-7, 7, nodes), (drifted(x), drifted(y))
    new_x = x_hat + np.sqrt(h) * z
    if scenario.coupling == "synchronous":
        mean = change(new_x, y_hat + np.sqrt(h) * z)
    else:
        same = np.exp(np.minimum(((new_x - x_hat) ** 2 - (new_x - y_hat) ** 2) / (2 * h), 0))
        mean = same * change(new_x, new_x) + (1 - same) * change(new_x, x_hat + y_hat - new_x)
    return -np.trapezoid(mean * norm.pdf(z), z) / rho(x, y)[..., 0] / h


def box_of(found):
    d = found.scenario.dimension
    if found.status == "certified":
        return np.full(d, -30.0), np.full(d, 30.0)
    if found.scenario.sampler == "mala":
        return np.array(found.inequality.table.pairs.box)[:, None]
    geometry = geometry_of(found.scenario)
    low, high = (np.pad(corner, (0, d - len(corner)), "edge") for corner in geometry.box)
    if geometry.folds:
        # The cube inside the ball.
        first = len(geometry.box[0]) - 2
        low[first:], high[first:] = np.array([low, high])[:, first:] / np.sqrt(d - first)
    return low, high


def worst_rate(found, energy, hints=(), effort=1.0, seed=0):
    """The least local rate found by sampling pairs, many near `hints`, and by L-BFGS-B."""
    random, (low, high) = np.random.default_rng(seed), box_of(found)
    d, size, is_mala = len(low), np.linalg.norm(high - low), found.scenario.sampler == "mala"
    rates = mala_rates if is_mala else euler_rates if found.inequality.step else diffusion_rates

    def local(pairs, **keys):
        x, y = pairs[..., :d], pairs[..., d:]
        with np.errstate(all="ignore"):
            values = rates(found, energy, x, y, **keys)
        return np.where(np.linalg.norm(x - y, axis=-1) > 1e-7 * size, values, 1e3)

    count = int(effort * (1200 if is_mala else 12_000 / d))
    middles = random.uniform(low, high, (count, d))
    hints = np.vstack([*hints, (low + high) / 2])
    near = hints[random.integers(len(hints), size=count // 2)]
    middles[: count // 2] = near + (middles[: count // 2] - near) * 1e-5 ** random.random(
        (len(near), 1)
    )
    gaps = random.normal(size=(count, d)) ** random.choice([1, 5], (count, 1))
    lengths = size * 1e-6 ** random.random((count, 1)) ** 2
    gaps *= lengths / np.linalg.norm(gaps, axis=1, keepdims=True)
    ends = random.choice([0, 0.5, 0.5, 1], (count, 1))
    pairs = np.hstack([(middles + (ends - k) * gaps).clip(low, high) for k in (0, 1)])
    values, best = local(pairs), []
    # One start from each range of distances.
    for part in np.array_split(lengths[:, 0].argsort(), int(8 * effort)):
        start = pairs[part[values[part].argmin()]]
        unit = max(np.linalg.norm(start[:d] - start[d:]), 1e-6 * size)

        def with_slope(v, unit=unit):
            values = local(unit * (v + 1e-5 * np.vstack([0 * v, np.eye(2 * d), -np.eye(2 * d)])))
            return values[0], (values[1 : 2 * d + 1] - values[2 * d + 1 :]) / 2e-5

        bounds = np.tile([low, high], 2).T / unit
        options = {"maxfun": int(40 * effort), "ftol": 1e-9}
        best += [
            start,
            unit * minimize(with_slope, start / unit, jac=True, bounds=bounds, options=options).x,
        ]
    return local(np.array(best), **{"nodes": 40_001} if is_mala else {}).min()
