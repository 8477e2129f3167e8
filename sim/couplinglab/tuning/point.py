"""What is known of one point of a sweep."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.engine.tasks import Arrays
from couplinglab.estimates.bands import Estimate, mean_estimate, share_estimate
from couplinglab.estimates.holds import STUCK, held_for
from couplinglab.estimates.meetings import Meetings
from couplinglab.estimates.pilot import FROZEN
from couplinglab.estimates.probe import TRAPPED
from couplinglab.scenario import Scenario
from couplinglab.tuning.tabular import with_intervals
from couplinglab.tuning.trial import TALLIES, is_too_quick


@dataclass(frozen=True, eq=False, repr=False)
class Point:
    """`point[name]` is one of its `measures`. `rate` is that of `certify`, with its `status`."""

    changes: dict[str, float]
    scenario: Scenario
    trials: tuple[Arrays, ...]
    rate: float = math.nan
    status: str | None = None

    @property
    def value(self) -> Any:
        """The swept key's value, or a pair of them."""
        values = tuple(self.changes.values())
        return values[0] if len(values) == 1 else values

    @cached_property
    def planned(self) -> Scenario:
        """The scenario with the lag and duration that were run."""
        lag, duration = self.trials[0]["planned"]
        return self.scenario.replace(lag=lag, duration=duration)

    @cached_property
    def meetings(self) -> Meetings:
        return Meetings.gathered(self.trials)

    @property
    def watched(self) -> tuple[int, ...]:
        """The coordinates whose effective samples are counted."""
        return tuple(self.trials[0]["watched"].tolist())

    @property
    def window(self) -> float:
        """For how long they are watched, at the end of the run."""
        return float(self.trials[0]["window"])

    @property
    def is_trapped(self) -> bool:
        """Whether X leaves much of the target, in other basins, unvisited."""
        return float(self.trials[0]["unfilled"]) > TRAPPED

    @cached_property
    def stuck_share(self) -> float:
        """The share of the time for which X had stood still far longer than is usual."""
        accepted = self["acceptance"].value
        holds = np.sum([trial["holds"] for trial in self.trials], axis=0)
        return held_for(holds, STUCK / accepted)[0] if accepted > 0 else 0.0

    def __getitem__(self, name: str) -> Estimate:
        return self.measures.get(name, Estimate())

    @cached_property
    def measures(self) -> dict[str, Estimate]:
        """Those that apply to the sampler. Gradient evaluations are those of one chain."""
        meetings, step = self.meetings, self.scenario.process.step
        tally = dict(zip(TALLIES, self._joined("tallies").T[1:], strict=True))
        gradients = self._gradients_per_time
        ess, energy_ess, *others = map(self._samples_per_time, self._joined("correlation_times").T)
        # An unknown one ranks below all others.
        worst = min(energy_ess, *others, key=lambda found: np.nan_to_num(found.value, nan=-1.0))
        mixing_time = meetings.mixing_time
        if self.is_trapped or tally["accepted"].sum() < FROZEN * tally["proposed"].sum():
            mixing_time = Estimate(math.inf, mixing_time.low, math.inf)
        if not meetings.met.any():
            # How long such pairs were followed says nothing of the sampler.
            mixing_time = Estimate(math.inf, 0.0, math.inf)
        per_gradient = 1 / gradients if gradients else math.nan
        found = {
            "mixing_time": mixing_time,
            "mixing_gradients": Estimate(*np.round(mixing_time.scaled(gradients), 6).tolist()),
            "mixing_steps": Estimate(*np.rint(mixing_time.scaled(1 / (step or math.nan))).tolist()),
            "meeting_median": meetings.quantile(0.5),
            "meeting_q90": meetings.quantile(0.9),
            "fitted_rate": meetings.tail_rate(),
            "ess_per_gradient": ess.scaled(per_gradient),
            "ess_per_time": ess,
            "energy_ess_per_gradient": energy_ess.scaled(per_gradient),
            "energy_ess_per_time": energy_ess,
            "worst_ess_per_gradient": worst.scaled(per_gradient),
            "censored": share_estimate(meetings.censored, meetings.pairs),
            "blown_up": share_estimate(meetings.diverged, meetings.pairs),
        }
        if self.scenario.process.adjusted:
            found["acceptance"] = _share(tally["accepted"], tally["proposed"])
        if self.scenario.process.adjusted and self.scenario.process.evaluations > 1:
            found["divergent"] = _share(tally["divergent"], tally["proposed"])
        if self.scenario.process.biased:
            found["bias"] = self._bias()
        if not step:
            events = tally["refreshments"] + tally["bounces"]
            found["refresh_share"] = _share(tally["refreshments"], events)
        return found

    @cached_property
    def _gradients_per_time(self) -> float:
        if step := self.scenario.process.step:
            return self.scenario.process.evaluations / step
        time, *counts = self._joined("tallies").sum(axis=0)
        with np.errstate(all="ignore"):
            return float(counts[TALLIES.index("gradients")] / time / 2)

    @property
    def gradients_run(self) -> float:
        """How many gradients one chain evaluated."""
        return self._gradients_per_time * float(self.trials[0]["planned"].sum())

    def _joined(self, name: str) -> Floats:
        return np.concatenate([trial[name] for trial in self.trials])

    def _samples_per_time(self, correlation_times: Floats) -> Estimate:
        time, spacing = mean_estimate(correlation_times), float(self.trials[0]["spacing"])
        if self.meetings.diverged or not time.value > 0:
            return Estimate()
        is_blurred = is_too_quick(time.value, spacing, self.scenario.process.step)
        return time._replace(low=0.0 if is_blurred else max(time.low, 0.0)).inverted()

    def _bias(self) -> Estimate:
        """How much too hot the chain's equilibrium is, in the worst coordinate.

        Under the target, E[xᵢ·∂ᵢU] = 1. Euler's step leaves E xᵢ² unchanged at its equilibrium,
        so there it is exactly 1 + h·E bᵢ², with b the drift. No reference run is needed. With
        h = ε² that holds for kinetic Langevin too, but for its `heating`.
        """
        excess = self._joined("excess")
        if self.meetings.diverged:
            return Estimate(math.inf, math.inf, math.inf)
        return mean_estimate(excess[:, excess.mean(axis=0).argmax()])

    def row(self) -> dict[str, Any]:
        """Its values and measures, each with its interval as `_low` and `_high`."""
        row = {"value": self.value, **self.changes, **with_intervals(self.measures)}
        run = {"pairs_run": self.meetings.pairs, "lag_run": self.meetings.lag}
        return row | {"rate": self.rate, "status": self.status} | run

    def __repr__(self) -> str:
        return f"<Point at {phrase(self.changes)}: {self.meetings.pairs:,} pairs>"


def phrase(changes: dict[str, float]) -> str:
    return " and ".join(f"{key} = {value:g}" for key, value in changes.items())


def _share(parts: Floats, wholes: Floats) -> Estimate:
    """A share of events, with its error from the spread between slices of time."""
    if not wholes.sum():
        return Estimate()
    share = parts.sum() / wholes.sum()
    found = mean_estimate(share + (parts - share * wholes) / wholes.mean())
    # Slices that all agree, as when nothing is accepted, still leave the error of counting.
    counted = share_estimate(int(parts.sum()), int(wholes.sum()))
    low, high = min(found.low, counted.low), max(found.high, counted.high)
    return Estimate(counted.value, max(low, 0.0), min(high, 1.0))
