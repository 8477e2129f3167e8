"""Euler, MALA and the diffusion: quadrature on the double well, closed forms on a Gaussian."""

import numpy as np
from scipy.linalg import expm
from scipy.stats import norm

from couplinglab import Scenario
from tests.laws import Case

SAMPLERS = ("langevin", "euler", "mala")
GRID = np.linspace(-4, 4, 801)
POWERS = np.arange(1, 5)[:, None]


def well(x):
    inside = abs(x) <= 1
    energy = np.where(inside, 2 * (x**2 - 1) ** 2, 8 * (abs(x) - 1) ** 2)
    return energy, np.where(inside, 8 * x * (x**2 - 1), 16 * (x - np.sign(x)))


def transitions(h, adjusted):
    """One step on the default double well, as a matrix on GRID."""
    logs = norm.logpdf(GRID, (GRID - h / 2 * well(GRID)[1])[:, None], np.sqrt(h))
    return metropolised(logs) if adjusted else _stochastic(logs)


def metropolised(logs):
    energy = well(GRID)[0]
    return _stochastic(np.minimum(logs, logs.T + energy[:, None] - energy))


def _stochastic(logs):
    matrix = np.exp(logs) * (GRID[1] - GRID[0])
    return matrix + np.diag(1 - matrix.sum(axis=1))


def well_moments(start, h, steps, adjusted):
    law, matrix = np.isclose(GRID, start) * 1.0, transitions(h, adjusted)
    for _ in range(steps):
        law = law @ matrix
    return (GRID**POWERS @ law)[:, None]


def gaussian_moments(mean, variance):
    third, fourth = mean**3 + 3 * mean * variance, mean**4 + 6 * mean**2 * variance
    return np.array([mean, mean**2 + variance, third, fourth + 3 * variance**2])


def cases(sampler, coupling):
    base = Scenario(sampler=sampler, coupling=coupling, pairs=40_000, duration=1.0)
    if sampler != "langevin":
        moments = [well_moments(x, 0.1, 10, sampler == "mala") for x in (-0.3, 1.0)]
        yield Case(base.replace(dimension=1, step_size=0.1, x0=-0.3, y0=1.0), np.array(moments))
        # After an odd lag, one of the two streams has a spare normal and the other has none.
        moments = [well_moments(-0.3, 0.1, steps, sampler == "mala") for steps in (5, 2)]
        lagged = base.replace(dimension=1, step_size=0.1, x0=-0.3, lag=0.3, duration=0.2)
        yield Case(lagged, np.array(moments))

    # An odd dimension, so that the spare normal is used.
    tilted = base.replace(dimension=3, potential="gaussian", stiffness=1.0, correlation=0.5)
    if sampler == "mala":
        # From equilibrium MALA stays there, and a close pair often rejects just one proposal.
        still = tilted.replace(correlation=0, x0=0, y0=0, start_spread=1, step_size=0.9, duration=6)
        yield Case(still, np.array([gaussian_moments(np.zeros(3), np.ones(3))] * 2))
        return
    tilted = tilted.replace(step_size=0.125, rotation=0.7, start_spread=0.3, x0=[1, 0.5], y0=-0.4)
    covariance = 0.5 ** abs(np.subtract.outer(np.arange(3), np.arange(3)))
    drift = -np.linalg.inv(covariance) / 2 + 0.7 * np.array([[0, -1, 0], [1, 0, 0], [0, 0, 0]])
    # The diffusion's law is followed exactly in many short steps, and Euler's in its own.
    h = 0.125 if sampler == "euler" else 1e-3
    step = np.eye(3) + h * drift if sampler == "euler" else expm(h * drift)
    means, spread = tilted.starts, 0.09 * np.eye(3)
    for _ in range(round(1 / h)):
        means, spread = means @ step.T, step @ spread @ step.T + h * np.eye(3)
    yield Case(tilted, np.array([gaussian_moments(mean, np.diag(spread)) for mean in means]))
