"""The tasks of a sweep. Each is a pure function of its arguments, and returns plain arrays."""

from __future__ import annotations

import math
import threading
from dataclasses import asdict, dataclass

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.engine.jit import LANES
from couplinglab.engine.limits import LIBRARY_BUDGET
from couplinglab.engine.tasks import Arrays
from couplinglab.estimates.lagged import (
    LAGS,
    PILOT_LIMIT,
    LaggedRun,
    divided_for,
    lagged,
    read_observable,
)
from couplinglab.scenario import Scenario
from couplinglab.theory.certificate import certify

MARKS = 384
TALLIES = ("accepted", "proposed", "gradients", "bounces", "refreshments")
_SLICES = 12
# Correlations are summed until they are faint. A run in which none is even weak is too short.
_FAINT, _WEAK = 0.04, 0.15


@dataclass(frozen=True)
class Effort:
    """How much a sweep may do. Work is counted in updates of one coordinate, and never timed."""

    # For one pair, with a lag that the pilot chooses and with one that is given.
    per_pair: float = PILOT_LIMIT
    per_pair_given: float = LIBRARY_BUDGET.per_pair
    # For sharpening, after every point has had its first block of pairs.
    total: float = 2e9
    pairs: float = 4096

    def times(self, factor: float) -> Effort:
        per_pair = min(self.per_pair * factor, LIBRARY_BUDGET.per_pair)
        return Effort(per_pair, self.per_pair_given, self.total * factor, self.pairs * factor)


def first_trial(
    scenario: Scenario, observable: str, effort: Effort, cancelled: threading.Event | None
) -> Arrays:
    """Settle the lag and the duration, and run the first block of pairs."""
    planned = lagged(scenario, effort.per_pair, effort.per_pair_given, cancelled)
    result = trial(planned, observable, range(LANES), cancelled)
    if result["met"].mean() > 0.5:
        result["divided_for"] = divided_for(planned, cancelled)
    return result | {"planned": np.array([planned.lag, planned.duration])}


def trial(
    scenario: Scenario, observable: str, pairs: range, cancelled: threading.Event | None
) -> Arrays:
    """Run lagged pairs. X has had a whole lag to settle, so its path stands for equilibrium."""
    g, run = read_observable(observable, scenario.dimension), LaggedRun(scenario, pairs, cancelled)
    spacing = scenario.process.times(scenario, 0.0, scenario.duration, MARKS)[1]
    marks = spacing * np.arange(1, max(round(scenario.duration / spacing), 1) + 1)
    values, energies, tallies = [], [], []
    drift_squares = np.zeros((len(pairs), scenario.dimension))
    with np.errstate(all="ignore"):
        for piece in np.array_split(marks, min(_SLICES, len(marks))):
            for segment in run.through(piece, scenario.dimension):
                x = segment.positions[:, 0]
                energy, gradient = scenario.potential.evaluate(x)
                values.append(g(x))
                energies.append(energy)
                if scenario.rotation:
                    gradient[..., :2] += 2 * scenario.rotation * x[..., 1::-1] * [1, -1]
                drift_squares += np.einsum("tpi,tpi->pi", gradient, gradient) / (4 * len(marks))
            counts = run.ensemble.outcome().tallies
            tallies.append([run.time * len(pairs), *(counts.get(name, 0) for name in TALLIES)])
        run.wait_for_stragglers()
        return asdict(run.meetings()) | {
            "correlation_time": spacing * correlation_lengths(np.concatenate(values)),
            "energy_correlation_time": spacing * correlation_lengths(np.concatenate(energies)),
            "drift_squares": drift_squares,
            # Time and TALLIES in each slice, once Y too has settled.
            "tallies": np.diff(tallies, axis=0)[len(tallies) // LAGS - 1 :],
        }


def correlation_lengths(series: Floats) -> Floats:
    """For each chain of `series` (time, chain), an estimate of how many values make one sample.

    Their mean is the sum of all autocorrelations, under a flat-top window whose width follows the
    data (Politis, 2003), so they may oscillate. It is NaN if they have not died away in time.
    """
    from scipy import fft

    count, chains = series.shape
    centred = series - series.mean()
    scaled = np.ascontiguousarray((centred / np.sqrt(np.mean(centred**2))).T, np.float32)
    size = fft.next_fast_len(2 * count, real=True)
    power = np.square(abs(fft.rfft(scaled, size)))
    own = fft.irfft(power, size)[:, :count] / np.arange(count, 0, -1)
    squares = np.cumsum(own.mean(axis=0) ** 2)
    widths = np.arange(1, int(0.4 * count))
    beyond = (squares[2 * widths + 1] - squares[widths - 1]) / (widths + 2)
    # Noise alone leaves this much, by Bartlett's formula.
    noise = 2 * squares[widths - 1] / (count * chains)
    if not (beyond < _WEAK**2 + noise).any():
        return np.full(chains, math.nan)
    width = widths[beyond < _FAINT**2 + noise].min(initial=widths[-1])
    weights = 2 * np.clip(2 - np.arange(count) / width, 0, 1)
    weights[0] = 1
    lengths = np.einsum("ct,t", own, weights)
    # Each chain's share of the error in the variance, by which all were divided.
    return lengths - lengths.mean() * (own[:, 0] - 1)


def proven_rate(scenario: Scenario, _: threading.Event | None) -> Arrays:
    certificate = certify(scenario)
    rate = math.nan if certificate.status == "none" else certificate.rate
    return {"rate": rate, "status": certificate.status}
