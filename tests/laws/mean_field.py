"""Mean-field particles: closed forms on a Gaussian, and a plain simulation on the double well."""

from functools import cache

import numpy as np

from couplinglab import Scenario
from tests.laws import Case
from tests.laws.langevin import POWERS, gaussian_moments, well

SAMPLERS = ("mean-field",)


def gaussian_law(scenario):
    """A particle's mean and variance, and its swarm mean's variance, which decouples."""
    h, n, steps = (
        scenario.step_size,
        scenario.particles,
        round(scenario.duration / scenario.step_size),
    )
    whole = 1 - h * scenario.potential.stiffness / 2

    def variance(shrink):
        kept = shrink ** (2 * steps)
        return scenario.start_spread**2 * kept + h * (1 - kept) / (1 - shrink**2)

    within = (1 - 1 / n) * variance(whole - h * scenario.interaction)
    return whole**steps * scenario.starts, within + variance(whole) / n, variance(whole) / n


@cache
def bounded_moments(start, alpha, n, h, steps, systems=20_000):
    """From the sum over every two particles, with no coupling."""
    random, x = np.random.default_rng(5), np.full((systems, n), start)
    for _ in range(steps):
        pull = np.sin(x[:, :, None] - x[:, None]).mean(axis=2)
        x = x - h * (well(x)[1] / 2 + alpha * pull) + np.sqrt(h) * random.normal(size=x.shape)
    values = (x ** POWERS[:, None]).mean(axis=2)
    return values.mean(axis=1)[:, None], values.std(axis=1)[:, None] / np.sqrt(systems)


def cases(sampler, coupling):
    base = Scenario(sampler=sampler, coupling=coupling, step_size=0.1, duration=1.0)
    gaussian = base.replace(potential="gaussian", stiffness=1.0, x0=[0.6, 0.2], y0=-0.3)
    for changes in (
        {"particles": 2, "pairs": 30_000, "interaction": 1.5, "dimension": 3},
        {"particles": 37, "pairs": 3000, "interaction": -0.8, "start_spread": 0.4},
        {"particles": 1100, "pairs": 150, "interaction": 2.0, "threshold": 0.5},
    ):
        scenario = gaussian.replace(changes)
        means, variance, _ = gaussian_law(scenario)
        yield Case(scenario, np.array([gaussian_moments(mean, variance) for mean in means]))

    bounded = base.replace(dimension=1, particles=3, pairs=20_000, x0=-0.2, y0=0.7)
    laws = [bounded_moments(start, 3.0, 3, 0.1, 10) for start in (-0.2, 0.7)]
    moments, errors = map(np.array, zip(*laws, strict=True))
    yield Case(bounded.replace(interaction=3.0, interaction_shape="bounded"), moments, errors)
