"""Unadjusted chains where U is undefined, and the diffusion under rotation and from far out."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from couplinglab import Scenario, decay, simulate

GAMMA = Scenario(potential={"formula": "x - 2log(x)"}, dimension=1, x0=0.5, y0=1, step_size=0.5)


@pytest.mark.parametrize("steps", [1, 20])
@pytest.mark.parametrize("sampler", ["euler", "mean-field"])
def test_a_chain_that_steps_where_u_is_undefined_is_lost(sampler, steps):
    keys = {"coupling": "synchronous", "particles": 2, "interaction": 0, "pairs": 20_000}
    run = simulate(GAMMA.replace(sampler=sampler, duration=steps / 2, **keys))
    random = np.random.default_rng(0)
    x = np.tile([0.5, 1.0], (run.pairs, 2 if sampler == "mean-field" else 1, 1))
    for _ in range(steps):
        x = x - (1 - 2 / x) / 4 + np.sqrt(0.5) * random.normal(size=(*x.shape[:2], 1))
        x[x <= 0] = np.nan
    share = np.isnan(x).any(axis=(1, 2)).mean()
    assert abs(run.diverged / run.pairs - share) < 4.5 * np.sqrt(2 * share / run.pairs)


def test_mala_rejects_such_a_step():
    assert simulate(GAMMA.replace(sampler="mala", pairs=1024)).diverged == 0


@pytest.mark.parametrize("rotation", [1, -5])
def test_a_rotating_diffusion_keeps_to_its_exact_line(rotation):
    potential = {"name": "gaussian", "stiffness": 0.1}
    keys = {"coupling": "synchronous", "rotation": rotation, "duration": 100, "pairs": 128}
    result = decay(simulate(Scenario(sampler="langevin", potential=potential, **keys)))
    exact = np.sqrt(5) * np.exp(-0.05 * result.time)
    assert result.bound == pytest.approx(exact, rel=1e-3)
    assert result.mean_rho == pytest.approx(exact, rel=2e-3)


@pytest.mark.parametrize(
    ("potential", "spread"),
    [("quartic", 10), ("quartic", 1000), ("banana", 30), ("muller-brown", 2), ("funnel", 3)],
)
def test_the_diffusion_comes_in_from_wide_starts(potential, spread):
    keys = {"potential": potential, "start_spread": spread, "duration": 0.5, "pairs": 512}
    result = decay(simulate(Scenario(sampler="langevin", dimension=3, **keys)))
    assert result.recording.diverged == 0
    assert result.bound is None or (result.band[0] <= result.bound).all()


def test_it_comes_in_as_fast_as_the_drift_says():
    keys = {"potential": "quartic", "dimension": 1, "x0": 0, "y0": 0, "start_spread": 100}
    scenario = Scenario(sampler="langevin", **keys)
    seen = scenario.process.start(range(1024)).advance(np.array([0.0, 0.01]), 1)
    before, after = seen.positions[:, 0, :, 0]
    flowed = solve_ivp(lambda _, x: -4 * x * (x**2 - 1), (0, 0.01), before, rtol=1e-6).y[:, -1]
    assert np.mean(abs(after)) == pytest.approx(np.mean(abs(flowed)), rel=0.05)
