"""The random walk, HMC and kinetic Langevin: quadrature on the double well, and Gaussians."""

import numpy as np
from scipy.linalg import block_diag
from scipy.stats import norm

from couplinglab import Scenario
from tests.laws import Case
from tests.laws.langevin import GRID, POWERS, gaussian_moments, metropolised, transitions, well

SAMPLERS = ("random-walk", "hmc", "kinetic")


def flights(epsilon, leaps):
    """One Metropolised flight on the double well. Its end is shared between two nodes of GRID."""
    momenta = norm.ppf((np.arange(600) + 0.5) / 600)
    matrix, nodes = np.zeros((len(GRID), len(GRID))), np.arange(len(GRID))[:, None]
    for step in epsilon * (0.8 + 0.4 * (np.arange(8) + 0.5) / 8):
        x, v = GRID[:, None], momenta
        for _ in range(leaps):
            v = v - step / 2 * well(x)[1]
            x = x + step * v
            v = v - step / 2 * well(x)[1]
        rise = well(x)[0] - well(GRID)[0][:, None] + (v**2 - momenta**2) / 2
        chance = np.exp(-rise.clip(min=0)) / (8 * len(momenta))
        place, part = np.divmod(np.interp(x, GRID, nodes[:, 0]).clip(max=len(GRID) - 1.001), 1)
        np.add.at(matrix, (nodes, place.astype(int)), chance * (1 - part))
        np.add.at(matrix, (nodes, place.astype(int) + 1), chance * part)
    return matrix + np.diag(1 - matrix.sum(axis=1))


def on_the_well(scenario, matrix):
    steps = scenario.process.steps
    counts = steps(scenario.duration) + steps(scenario.lag), steps(scenario.duration)
    laws = [
        np.isclose(GRID, start) @ np.linalg.matrix_power(matrix, count)
        for start, count in zip(scenario.starts, counts, strict=True)
    ]
    return Case(scenario, np.array([(GRID**POWERS @ law)[:, None] for law in laws]))


def on_a_gaussian(scenario):
    """OBABO is linear there, so (x, v) stays Gaussian."""
    epsilon, one, none = scenario.step_size, np.eye(3), np.zeros((3, 3))
    precision = np.linalg.inv(0.5 ** abs(np.subtract.outer(np.arange(3), np.arange(3))))
    kept = np.exp(-scenario.refresh_rate * epsilon / 2)
    friction = block_diag(one, kept * one), block_diag(none, (1 - kept**2) * one)
    kick = np.block([[one, none], [-epsilon / 2 * precision, one]]), 0
    drift = np.block([[one, epsilon * one], [none, one]]), 0
    moments = []
    for start, lag in zip(scenario.starts, (scenario.lag, 0), strict=True):
        mean, spread = (
            np.append(start, np.zeros(3)),
            block_diag(scenario.start_spread**2 * one, one),
        )
        for _ in range(round((scenario.duration + lag) / epsilon)):
            for matrix, noise in (friction, kick, drift, kick, friction):
                mean, spread = matrix @ mean, matrix @ spread @ matrix.T + noise
        moments.append(gaussian_moments(mean[:3], np.diag(spread)[:3]))
    return Case(scenario, np.array(moments))


def cases(sampler, coupling):
    base = Scenario(sampler=sampler, coupling=coupling, pairs=40_000)
    # An odd dimension and an odd lag, so that the spare normal is used.
    tilted = base.replace(dimension=3, potential="gaussian", stiffness=1.0, correlation=0.5)
    if sampler == "kinetic":
        tilted = tilted.replace(step_size=0.5, refresh_rate=1.2, x0=[1, 0.5], y0=-0.4, duration=3)
        for more in ({}, {"lag": 1.5, "start_spread": 0.3}, {"y0": [1.1, 0.4], "duration": 1}):
            yield on_a_gaussian(tilted.replace(more))
        return
    line = base.replace(dimension=1, x0=-0.3, y0=1.0)
    if sampler == "hmc":
        line = line.replace(step_size=0.4, leapfrog_steps=3, duration=3.2)
        matrix = flights(0.4, 3) @ transitions(0.4**2, adjusted=True)
    else:
        line = line.replace(step_size=0.5, duration=2.5)
        matrix = metropolised(norm.logpdf(GRID, GRID[:, None], np.sqrt(0.5)))
    for lag in (0, 1, 3):
        yield on_the_well(line.replace(lag=lag * line.process.step), matrix)
    # From equilibrium they stay there, while many pairs meet and many moves are refused.
    still = tilted.replace(correlation=0, x0=0, y0=0, start_spread=1, step_size=1.3, duration=24)
    for lag in (0, still.process.step):
        yield Case(
            still.replace(lag=lag), np.array([gaussian_moments(np.zeros(3), np.ones(3))] * 2)
        )
