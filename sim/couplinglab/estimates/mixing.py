"""How far from equilibrium a sampler is at each time, and unbiased estimates, from lagged pairs."""

from __future__ import annotations

import math
import threading
from collections.abc import Generator
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.display import Displayable
from couplinglab.engine.limits import LIBRARY_BUDGET, check_starts
from couplinglab.engine.recording import Recording
from couplinglab.engine.run import batches
from couplinglab.engine.tasks import Arrays, Task, Tasks
from couplinglab.errors import InputError, quoted
from couplinglab.estimates.bands import Estimate, mean_estimate, standard_error
from couplinglab.estimates.lagged import (
    LaggedRun,
    check_lag,
    divided_for,
    lagged,
    read_observable,
)
from couplinglab.estimates.meetings import Meetings
from couplinglab.formulas.parser import Formula

if TYPE_CHECKING:
    from couplinglab.scenario import Scenario

_MARKS = 96


@dataclass(frozen=True, eq=False)
class Expectation:
    """An observable's mean at equilibrium (Jacob, O'Leary and Atchadé, 2020).

    `samples` has one estimate from each pair. They are unbiased only if every pair met. `plain`
    has X's averages over the same times without the correction, which the start still biases.
    """

    observable: str
    samples: Floats
    plain: Floats
    is_unbiased: bool

    @property
    def estimate(self) -> Estimate:
        return mean_estimate(self.samples)

    @property
    def standard_error(self) -> float:
        return standard_error(self.samples)

    @property
    def plain_estimate(self) -> Estimate:
        return mean_estimate(self.plain)


@dataclass(frozen=True, eq=False, repr=False)
class Mixing(Displayable):
    """For Euler, "equilibrium" is the chain's own, which is not the target."""

    scenario: Scenario
    meetings: Meetings
    expectation: Expectation | None = None

    @classmethod
    def of(cls, recording: Recording) -> Mixing:
        """From a run with a lag. Its pairs that were apart at the end are censored there."""
        scenario, times = recording.scenario, recording.meeting_times
        if not scenario.lag:
            raise InputError("lag = 0 gives no bound on mixing. Set a lag, or call mixing().")
        # A recording does not say which of the pairs not met were lost, and only the count matters.
        lost = np.isinf(times) & (np.cumsum(np.isinf(times)) <= recording.diverged)
        lag, end = scenario.process.lead(scenario), float(recording.time[-1])
        meetings = Meetings.of(lag, times, end, lost)
        return cls(scenario, replace(meetings, divided_for=divided_for(scenario)))

    @property
    def progress(self) -> float:
        return self.meetings.pairs / self.scenario.pairs

    @property
    def lag(self) -> float:
        return self.meetings.lag

    @property
    def mixing_time(self) -> Estimate:
        return self.meetings.mixing_time

    @cached_property
    def time(self) -> Floats:
        """From 0 until the bound has all but vanished, or pairs were censored."""
        end = max(
            float(np.quantile(self.meetings.followed, 0.998)), 1.5 * self.mixing_time.low, 1e-6
        )
        known = float(self.meetings.followed[~self.meetings.met].min(initial=end))
        return self.scenario.process.times(self.scenario, 0.0, known, 200)

    @cached_property
    def _curves(self) -> tuple[Floats, Floats, Floats]:
        return self.meetings.tv_bound(self.time)

    @property
    def tv_bound(self) -> Floats:
        return self._curves[0]

    @property
    def band(self) -> tuple[Floats, Floats]:
        return self._curves[1:]

    def table(self) -> dict[str, Floats]:
        names = ("tv_bound", "tv_bound_low", "tv_bound_high")
        return {"time": self.time, **dict(zip(names, self._curves, strict=True))}

    def to_pandas(self) -> Any:
        import pandas as pd

        return pd.DataFrame(self.table())

    def __repr__(self) -> str:
        meetings = self.meetings
        return (
            f"<Mixing of {meetings.pairs:,} pairs with lag {self.lag:g}: mixing time"
            f" {self.mixing_time.value:.3g}, {meetings.censored:,} censored,"
            f" {meetings.diverged:,} lost>"
        )


def mixing(
    scenario: Scenario, observable: str | None = None, *, threads: int | None = None
) -> Mixing:
    """Run lagged pairs from x0. Without a `lag`, a pilot run chooses it and the duration.

    Pairs still apart at the end are followed for up to four times as long, if most have met.
    """
    *_, result = mixing_gradually(scenario, observable, threads=threads, every=math.inf)
    assert result is not None
    return result


def mixing_gradually(
    scenario: Scenario,
    observable: str | None = None,
    *,
    threads: int | None = None,
    every: float = 0.1,
) -> Generator[Mixing | None]:
    """Yield the result from the pairs done so far, or None if there is nothing new."""
    check_lag(scenario)
    if observable is not None:
        read_observable(observable, scenario.dimension)
    if not scenario.lag:
        scenario = lagged(scenario)
    LIBRARY_BUDGET.check(scenario)
    check_starts(scenario)
    # Cut as for four threads whatever their number, which therefore cannot affect the result.
    work: dict[int, Task] = {
        number: (_follow, (scenario, observable, pairs))
        for number, pairs in enumerate(batches(scenario, 4))
    }
    waiting: dict[int, Arrays] = {}
    done: list[Arrays] = []
    with Tasks(threads=threads) as tasks:
        for finished in tasks.run(work, every):
            waiting |= finished
            before = len(done)
            while len(done) in waiting:
                done.append(waiting.pop(len(done)))
            yield _gathered(scenario, observable, done) if len(done) > before else None


def _gathered(scenario: Scenario, observable: str | None, done: list[Arrays]) -> Mixing:
    meetings = Meetings.gathered(done)
    if observable is None:
        return Mixing(scenario, meetings)
    samples, plain = (np.concatenate([part[key] for part in done]) for key in ("samples", "plain"))
    if not np.isfinite(samples[~meetings.lost]).all() and not meetings.diverged:
        raise InputError(f"observable = {quoted(observable)} is not finite where a chain went.")
    samples[meetings.lost] = plain[meetings.lost] = np.nan
    expectation = Expectation(observable, samples, plain, meetings.is_complete)
    return Mixing(scenario, meetings, expectation)


def _follow(
    scenario: Scenario, observable: str | None, pairs: range, cancelled: threading.Event | None
) -> Arrays:
    run, estimates = LaggedRun(scenario, pairs, cancelled), {}
    if observable is None:
        run.run_to(scenario.duration)
        run.wait_for_stragglers()
    else:
        with np.errstate(all="ignore"):
            estimates = _estimates(run, read_observable(observable, scenario.dimension), len(pairs))
    check = {"divided_for": divided_for(scenario, cancelled)} if pairs.start == 0 else {}
    return asdict(run.meetings()) | estimates | check


def _estimates(run: LaggedRun, g: Formula, count: int) -> Arrays:
    """g(X) at time t, plus g(X) − g(Y) at t + L, t + 2L, …, has the equilibrium's mean.

    This averages it over times t in the last three quarters of the duration.
    """
    scenario, process = run.scenario, run.scenario.process
    lag = process.lead(scenario)
    periods = math.ceil(scenario.duration / lag - 1e-9)
    first, averaged = periods // 4, periods - periods // 4
    offsets = process.times(scenario, 0.0, lag, max(_MARKS // periods, 1))[:-1]
    kept = scenario.dimension if g.uses_length else max(g.head, 1)
    plain, correction = np.zeros(count), np.zeros(count)
    start, stop = first, periods
    while start == first or run.has_stragglers:
        lags = np.arange(start, stop).repeat(len(offsets))
        for segment in run.through(lag * lags + np.tile(offsets, stop - start), kept):
            here, lags = lags[: len(segment.positions)], lags[len(segment.positions) :]
            x, y = g(segment.positions).swapaxes(0, 1)
            plain += x[here < periods].sum(axis=0)
            correction += np.einsum("t,tp", np.minimum(here - first, averaged), x - y)
        start, stop = stop, stop + max(periods // 4, 1)
    terms = averaged * len(offsets)
    return {"samples": (plain + correction) / terms, "plain": plain / terms}
