"""What refreshment is for: without it, BPS on an isotropic Gaussian never enters a disc.

A bounce off a circle keeps the speed and the angular momentum, so every flight passes the centre
at the same distance.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.estimates.bands import mean_band
from couplinglab.samplers.velocity.film import Replay
from couplinglab.scenario import Scenario

_START, _RUNS, _LOOKS = (1.5, 0.0), 128, 400


@dataclass(frozen=True)
class Orbit:
    """The corners of one path, and the distance at which its first flight passes the centre."""

    points: Floats
    radius: float
    closest: float


@dataclass(frozen=True)
class DiscFilling:
    """The time spent in the disc, over many runs, as a share of what the target gives it."""

    refresh_rates: Floats
    filled: Floats
    band: tuple[Floats, Floats]


def _on_gaussian(scenario: Scenario, refresh_rate: float) -> Scenario:
    kept = {key: getattr(scenario, key) for key in ("sampler", "velocity", "seed")}
    potential = {"name": "gaussian", "stiffness": 1.0}
    return Scenario(
        **kept, potential=potential, x0=_START, y0=_START, refresh_rate=refresh_rate, pairs=_RUNS
    )


def _first_flights(scenario: Scenario) -> tuple[Floats, Floats]:
    """Each run's disc radius and first speed. Neither depends on the refresh rate."""
    still, instant = _on_gaussian(scenario, 0.0), 1e-7
    seen = still.process.start(range(_RUNS)).advance(np.array([instant]), 2)
    velocities = (seen.positions[0, 0] - _START) / instant
    speeds = np.hypot(*velocities.T)
    return _START[0] * abs(velocities[:, 1]) / speeds, speeds


def orbit(scenario: Scenario, refresh_rate: float, duration: float) -> Orbit:
    """A path of the scenario's sampler on the standard Gaussian in the plane.

    It is the run whose disc and speed are nearest to 1, so it starts alike at every rate.
    """
    radii, speeds = _first_flights(scenario)
    chosen = int(np.argmin(abs(radii - 1) + abs(speeds - 1)))
    replay = Replay(_on_gaussian(scenario, refresh_rate).process, chosen)
    times = np.union1d([0.0, duration], replay.events(0.0, duration)["time"])
    points = replay.points(times)[:, 0]
    starts, flights = points[:-1], np.diff(points, axis=0)
    shares = -(starts * flights).sum(axis=1) / (np.square(flights).sum(axis=1) + 1e-300)
    nearest = starts + shares.clip(0, 1)[:, None] * flights
    return Orbit(points, float(radii[chosen]), float(np.hypot(*nearest.T).min()))


def disc_filling(
    scenario: Scenario, refresh_rates: Sequence[float], duration: float
) -> DiscFilling:
    """How well runs of this `duration` fill the discs that their first flights leave out."""
    radii = _first_flights(scenario)[0]
    masses, times = -np.expm1(-(radii**2) / 2), np.linspace(0, duration, _LOOKS + 1)[1:]
    rows = []
    for rate in refresh_rates:
        run = _on_gaussian(scenario, rate)
        points = run.process.start(range(_RUNS)).advance(times, 2).positions[:, 0]
        rows.append((np.linalg.norm(points, axis=2) < radii * (1 - 1e-6)).mean(axis=0))
    shares, masses = np.array(rows) / masses.mean(), masses / masses.mean()
    filled = shares.mean(axis=1)
    variances = (shares - np.outer(filled, masses)).var(axis=1, ddof=1) / _RUNS
    band = mean_band(filled, variances, np.full_like(filled, 1 / _RUNS))
    return DiscFilling(np.array(refresh_rates), filled, band)
