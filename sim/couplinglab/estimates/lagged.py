"""Following lagged pairs until they meet, and the pilot run that chooses their lag."""

from __future__ import annotations

import math
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError
from typing import TYPE_CHECKING

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.engine.jit import LANES
from couplinglab.engine.limits import check_starts
from couplinglab.errors import InputError, quoted
from couplinglab.estimates.meetings import Meetings
from couplinglab.formulas.parser import Formula, parse
from couplinglab.potentials.python import PythonPotential
from couplinglab.samplers.base import SAMPLERS, Segment
from couplinglab.samplers.langevin import SteppedSampler

if TYPE_CHECKING:
    from couplinglab.scenario import Scenario

# Pairs are watched for this many lags, and stragglers for up to OVERTIME times as long.
LAGS, OVERTIME = 4, 4
# The work for one pair that a pilot may settle on, in updates of one coordinate.
PILOT_LIMIT = 4e6
_LONGEST = 1e6
_FEWEST_STEPS = 16
_CALL_WORK, _CALL_VALUES = 1e7, 200_000


def has_lag(scenario: Scenario) -> bool:
    return "lag" in scenario.keys


def check_lag(scenario: Scenario) -> None:
    if not has_lag(scenario):
        able = [name for name, other in SAMPLERS.items() if "lag" in other.keys(scenario)]
        raise InputError(
            f"sampler = '{scenario.sampler}' has no lagged coupling. Allowed: {', '.join(able)}."
        )


def read_observable(text: str, dimension: int) -> Formula:
    formula = parse(text)
    if formula.sliders:
        raise InputError(
            f"observable = {quoted(text)} uses '{formula.sliders[0]}'. Put a number in its place."
        )
    if formula.head > dimension:
        raise InputError(
            f"observable = {quoted(text)} needs {formula.head} coordinates, but dimension ="
            f" {dimension}."
        )
    return formula


def step_of(scenario: Scenario) -> float:
    """The time that one step takes, or 0 in continuous time."""
    process = scenario.process
    return process.step(scenario) if isinstance(process, SteppedSampler) else 0.0


def weight_of(scenario: Scenario) -> float:
    """How many times dearer the potential is than the samplers' costs assume."""
    return scenario.potential.weight if isinstance(scenario.potential, PythonPotential) else 1.0


def work_rate(scenario: Scenario) -> float:
    """The work for one pair in a unit of time."""
    if step := step_of(scenario):
        return weight_of(scenario) * scenario.dimension / step
    long_run = scenario.replace(lag=100.0, duration=100.0 * LAGS)
    return scenario.process.cost(long_run) / (long_run.lag + long_run.duration)


class LaggedRun:
    """A batch of pairs at time 0, with X already a lag ahead."""

    def __init__(
        self, scenario: Scenario, pairs: range, cancelled: threading.Event | None = None
    ) -> None:
        self.scenario, self.ensemble = scenario, scenario.process.start(scenario, pairs)
        self._pairs, self._cancelled = len(pairs), cancelled
        reach = _CALL_WORK / work_rate(scenario) / max(len(pairs), LANES)
        self._reach = max(reach, step_of(scenario))
        self.time = -scenario.process.lead(scenario)
        self.run_to(0.0)

    def through(self, times: Floats, kept: int = 0) -> Iterator[Segment]:
        """Run on through `times`, in pieces that are quick to cancel and small in memory."""
        most = max(1, _CALL_VALUES // (self._pairs * (1 + kept)))
        while len(times):
            if self._cancelled and self._cancelled.is_set():
                raise CancelledError
            count = min(most, int(np.searchsorted(times, self.time + self._reach, "right")))
            marks = times[:count] if count else np.array([self.time + self._reach])
            segment = self.ensemble.advance(marks, kept)
            self.time, self._gaps, times = float(marks[-1]), segment.distances[-1], times[count:]
            if count:
                yield segment

    def run_to(self, time: float) -> None:
        for _ in self.through(np.array([time])):
            pass

    @property
    def has_stragglers(self) -> bool:
        """Whether going on would be worth while: some pairs are apart, but not nearly all."""
        apart = self._gaps.any(axis=1).sum()
        is_hopeful = np.isfinite(self._gaps).all() and 0 < apart <= max(0.5 * self._pairs, 1)
        return bool(is_hopeful) and self.time < OVERTIME * self.scenario.duration

    def wait_for_stragglers(self) -> None:
        while self.has_stragglers:
            self.run_to(self.time + max(self.scenario.duration / 4, step_of(self.scenario)))

    def meetings(self) -> Meetings:
        lag, lost = self.scenario.process.lead(self.scenario), np.isinf(self._gaps).any(axis=1)
        return Meetings.of(lag, self.ensemble.outcome().meeting_times, self.time, lost)


def divided_for(scenario: Scenario, cancelled: threading.Event | None = None) -> float:
    """The duration, if throughout it chains from y0 move in a basin apart from x0's. Or else 0.

    Lagged pairs that never leave x0's basin meet quickly, and so seem to have mixed.
    """
    try:
        probe = scenario.replace(lag=0.0)
        check_starts(probe)
    except InputError:
        return 0.0
    run, seen = LaggedRun(probe, range(LANES), cancelled), []
    for time in probe.process.times(probe, 0.0, probe.duration, 8)[1:]:
        (segment,) = run.through(np.array([time]), probe.dimension)
        if ((segment.distances > 0) & np.isfinite(segment.distances)).mean() <= 0.5:
            return 0.0
        seen.append(segment.positions[0])
    moves = (seen[-1][1] != seen[(len(seen) - 1) // 2][1]).any(axis=1).mean() > 0.5
    x_level, y_level = np.median(probe.potential.evaluate(seen[-1])[0], axis=1)
    # A Y that is stuck, or much higher than X, shows only that y0 is a poor start.
    return probe.duration if moves and y_level < x_level + 3 else 0.0


def _longest_lag(scenario: Scenario, limit: float) -> float:
    """The lag at which the run of one pair takes `limit` updates."""
    # However dear a potential is, a few hundred steps are needed to learn anything of it.
    least = 512 * step_of(scenario) * limit / PILOT_LIMIT if weight_of(scenario) > 1 else 0.0
    return min(max(limit / work_rate(scenario) / (1 + LAGS), least), _LONGEST)


def _with_lag(scenario: Scenario, lag: float, duration: float = 0.0) -> Scenario:
    """`scenario` with this lag, watched for a few lags or for `duration` if that is longer."""
    return scenario.replace(lag=lag, duration=min(max(LAGS * lag, duration, 1e-6), 1e7))


def pilot_lag(
    scenario: Scenario, limit: float = PILOT_LIMIT, cancelled: threading.Event | None = None
) -> float:
    """A lag within which 95% of pairs meet, so that the bound is near the best of any lag.

    The search starts from half the duration, and uses other random numbers than the run itself.
    It goes on a little if y0 is in another basin. It gives up on pairs that blow up or show no
    sign of meeting, and at `limit` updates a pair.
    """
    check_lag(scenario)
    check_starts(scenario.replace(lag=1.0))
    shortest, longest = _FEWEST_STEPS * step_of(scenario), _longest_lag(scenario, limit)
    cheap = limit / work_rate(scenario) / (4 + 4 * LAGS)
    lag = min(max(min(scenario.duration / 2, cheap), shortest), longest)
    for attempt in range(8):
        trial = _with_lag(scenario.replace(seed=scenario.seed ^ 2**52), lag)
        run = LaggedRun(trial, range(LANES), cancelled)
        run.run_to(lag)
        meetings, tallies = run.meetings(), run.ensemble.outcome().tallies
        unmet = 1 - meetings.met.mean()
        if unmet <= 0.05 and attempt < 2 and divided_for(trial, cancelled):
            unmet = 0.5
        if not unmet:
            lag = min(lag, max(1.5 * meetings.followed.max(), shortest, lag / 1000))
        is_frozen = tallies.get("accepted", 0) < 0.005 * tallies.get("proposed", 0)
        is_hopeless = meetings.diverged or (unmet > 0.95 and attempt >= (1 if is_frozen else 2))
        if unmet <= 0.05 or is_hopeless or lag >= longest:
            break
        # As far as an exponential tail would need.
        growth = math.log(0.025) / math.log(min(unmet, 0.99))
        lag = min(lag * min(max(growth, 1.5), 4.0), longest)
    return float(f"{lag:.2g}")


def lagged(
    scenario: Scenario,
    limit: float = PILOT_LIMIT,
    given_limit: float = math.inf,
    cancelled: threading.Event | None = None,
) -> Scenario:
    """`scenario` with its own lag or else the pilot's, and a duration of several lags.

    One pair takes about `limit` updates at most or, if the lag was given, `given_limit`.
    """
    if not scenario.lag:
        return _with_lag(scenario, pilot_lag(scenario, limit, cancelled))
    longest = _longest_lag(scenario, given_limit)
    return _with_lag(scenario, min(scenario.lag, longest), min(scenario.duration, LAGS * longest))
