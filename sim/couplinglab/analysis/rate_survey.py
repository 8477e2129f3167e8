"""Decay rates of many scenarios, all measured roughly at first and then from ever more pairs."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from couplinglab.analysis.decay import Fit, fit_line, fit_window
from couplinglab.arrays import Floats
from couplinglab.engine.limits import check_starts
from couplinglab.estimates.bands import mean_band

if TYPE_CHECKING:
    from couplinglab.samplers.base import Segment
    from couplinglab.scenario import Scenario

_INTERVALS, _ROUNDS = 64, 6
_SECONDS_BETWEEN_REPORTS = 0.3


def mean_distance(scenario: Scenario, seen: Segment) -> Floats:
    return seen.distances.mean(axis=2)


@dataclass(frozen=True, eq=False)
class Measured:
    """The decay of a mean distance, from the first `pairs` pairs of `scenario`."""

    scenario: Scenario
    pairs: int
    time: Floats
    mean: Floats
    band: tuple[Floats, Floats]
    # None if pairs blew up, or too little of the curve is well measured.
    fit: Fit | None
    # E|first coordinate of X| at the end and its standard error, if the pairs ran to the end.
    offset: tuple[float, float]

    @property
    def interval(self) -> tuple[float, float]:
        """95% limits on the rate. The upper one allows for rare meetings that were not seen."""
        if self.fit is None:
            return math.nan, math.nan
        rate, margin, (start, end) = self.fit.rate, 1.96 * self.fit.error, self.fit.window
        return rate - margin, max(rate + margin, 3 / (self.pairs * (end - start)))


class Probe:
    """Runs a scenario's pairs some blocks at a time.

    `distance(scenario, segment)` gives each pair's distance as (time, pair), and may read the first
    coordinate. With `to_the_end` pairs run on after they have all met.
    """

    def __init__(
        self,
        scenario: Scenario,
        distance: Callable[[Scenario, Segment], Floats] = mean_distance,
        to_the_end: bool = False,
    ) -> None:
        check_starts(scenario)
        self.scenario, self._distance, self._to_the_end = scenario, distance, to_the_end
        self._times = scenario.process.times(0.0, scenario.duration, _INTERVALS)
        self._values, self._ends = np.empty((len(self._times), 0)), np.empty(0)
        self.measured: Measured | None = None

    @property
    def done(self) -> int:
        return self._values.shape[1]

    def run_to(self, share: float) -> None:
        """Run whole blocks until at least this share of the pairs is done."""
        scenario, block = self.scenario, self.scenario.process.block
        pairs = range(scenario.pairs)[self.done : block * math.ceil(share * scenario.pairs / block)]
        if not pairs:
            return
        ensemble = scenario.process.start(pairs)
        values = np.zeros((len(self._times), len(pairs)))
        for rows in np.array_split(np.arange(len(values)), min(len(values), 16)):
            seen = ensemble.advance(self._times[rows], 1)
            values[rows] = self._distance(scenario, seen)
            if not (self._to_the_end or values[rows[-1]].any()):
                break
        self._values = np.hstack([self._values, values])
        self._ends = np.append(self._ends, seen.positions[-1, 0, :, 0])
        self.measured = self._summary()

    def _summary(self) -> Measured:
        values, pairs = self._values, self.done
        with np.errstate(invalid="ignore"):
            means, variances = values.mean(axis=1), values.var(axis=1) / max(pairs - 1, 1)
        window = fit_window(means, variances, values > 0) if np.isfinite(means).all() else None
        fit = None
        if window is not None:
            step = self.scenario.process.rate_step
            fit = fit_line(self._times[window], means[window], values[window], pairs, step)
        largest = values.max(axis=1)
        # Once none is left, the next pair to be seen could be like the last that was.
        largest = np.where(largest > 0, largest, largest[np.count_nonzero(largest) - 1])
        band = mean_band(means, variances, largest / pairs)
        ends = abs(self._ends) if self._to_the_end and np.isfinite(means[-1]) else np.array(np.nan)
        offset = float(ends.mean()), float(ends.std() / math.sqrt(max(pairs - 1, 1)))
        return Measured(self.scenario, pairs, self._times, means, band, fit, offset)


def survey(probes: Sequence[Probe]) -> Iterator[float]:
    """Take the probes in turn, several times. Yields the share of the work done, 1 at the end."""
    costs = [probe.scenario.cost for probe in probes]
    total = np.dot(costs, [probe.scenario.pairs for probe in probes])
    due = time.monotonic() + _SECONDS_BETWEEN_REPORTS
    for share in np.arange(1, _ROUNDS + 1) / _ROUNDS:
        for probe in probes:
            probe.run_to(share)
            progress = float(np.dot(costs, [each.done for each in probes]) / total)
            if time.monotonic() >= due and progress < 1:
                yield progress
                due = time.monotonic() + _SECONDS_BETWEEN_REPORTS
    yield 1.0


def rates_of(measured: Sequence[Measured | None]) -> Floats:
    """Rows of the fitted rates and of their lower and upper limits, NaN where there is no fit."""
    rows = [(m.fit.rate, *m.interval) if m and m.fit else (math.nan,) * 3 for m in measured]
    return np.array(rows).T
