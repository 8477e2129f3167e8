"""Velocity-jump samplers, against one uncoupled process written separately in NumPy.

On a Gaussian every rate is linear along a ray, so that process inverts its budget exactly.
"""

from functools import cache

import numpy as np

from couplinglab import Scenario
from tests.laws import Case

SAMPLERS = ("bps", "zig-zag", "random-bounce")
COUNT, REFRESH_RATE, DURATION = 30_000, 1.5, 2.5


def velocities(random, law, count, d):
    v = random.normal(size=(count, d))
    if law == "signs":
        return np.sign(v)
    if law != "gaussian":
        v /= np.linalg.norm(v, axis=1, keepdims=True)
    return v * random.random((count, 1)) ** (1 / d) if law == "ball" else v


def first_arrival(random, start, slope):
    """Of a Poisson process with rate (start + slope·t)₊."""
    square = np.maximum(start, 0) ** 2 + 2 * slope * random.exponential(size=start.shape)
    arrives = (square > 0) & ((start > 0) | (slope > 0))
    return np.where(arrives, (np.sqrt(abs(square)) - start) / slope, np.inf)


def bounced(random, sampler, law, v, gradient):
    normal = gradient / np.linalg.norm(gradient, axis=1, keepdims=True)
    part = (v * normal).sum(axis=1, keepdims=True)
    if sampler == "bps" or v.shape[1] == 1:
        return v - 2 * part * normal
    rest = random.normal(size=v.shape)
    rest -= (rest * normal).sum(axis=1, keepdims=True) * normal
    if law != "gaussian":
        rest *= np.sqrt(1 - part**2) / np.linalg.norm(rest, axis=1, keepdims=True)
    if law == "ball":
        rest *= random.random(part.shape) ** (1 / (v.shape[1] - 1))
    return rest - part * normal


@cache
def uncoupled(sampler, law, start, duration):
    """Positions at `duration` on the Gaussian with stiffness 1 and correlation 0.5."""
    random, d = np.random.default_rng(7), len(start)
    precision = np.linalg.inv(0.5 ** abs(np.subtract.outer(np.arange(d), np.arange(d))))
    x, v = np.tile(start, (COUNT, 1)), velocities(random, law, COUNT, d)
    left, ends = np.full(COUNT, duration), []
    while len(x):
        starts, slopes = v * (x @ precision), v * (v @ precision)
        if sampler != "zig-zag":
            starts, slopes = starts.sum(axis=1, keepdims=True), slopes.sum(axis=1, keepdims=True)
        waits = first_arrival(random, starts, slopes)
        refresh = random.exponential(1 / REFRESH_RATE, len(x))
        wait = np.minimum(np.minimum(waits.min(axis=1), refresh), left)
        x, left = x + wait[:, None] * v, left - wait
        if sampler == "zig-zag":
            v = np.where(waits == wait[:, None], -v, v)
        else:
            v = bounced(random, sampler, law, v, x @ precision)
        v = np.where((wait == refresh)[:, None], velocities(random, law, len(x), d), v)
        ends.append(x[left == 0])
        x, v, left = x[left > 0], v[left > 0], left[left > 0]
    return np.concatenate(ends)


def case(scenario):
    durations = (scenario.duration + scenario.lag, scenario.duration)
    ends = [
        uncoupled(scenario.sampler, scenario.velocity, tuple(start), duration)
        for start, duration in zip(scenario.starts, durations, strict=True)
    ]
    powers = np.array([[x, x * x, x * x * x] for x in ends])
    return Case(scenario, powers.mean(axis=2), powers.std(axis=2) / np.sqrt(COUNT))


def cases(sampler, coupling):
    base = Scenario(sampler=sampler, coupling=coupling, pairs=COUNT, duration=DURATION).replace(
        potential="gaussian", stiffness=1.0, correlation=0.5, refresh_rate=REFRESH_RATE
    )
    # The starts are close, so that many attempts succeed.
    base = base.replace(dimension=3, x0=[1.0, 0.5, -0.2], y0=[0.6, 0.1, 0.1])
    for law in ("gaussian", "sphere", "ball"):
        yield case(base.replace(velocity=law))
    yield case(base.replace(velocity="sphere", dimension=2, lag=0.75))
    yield case(base.replace(lag=0.75))
    for lag in (0, 0.75) if sampler == "zig-zag" else ():
        yield case(base.replace(velocity="signs", lag=lag))
