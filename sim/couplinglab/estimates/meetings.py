"""What the meeting times of lagged pairs say about the distance to equilibrium.

With X a time L ahead and τ the meeting time on Y's clock, the total variation between the law at
time t and the equilibrium is at most E⌈(τ − t)/L⌉₊ (Biswas, Jacob and Vanetti, 2019). The mean is
taken over the pairs that were run. Whether they can speak for the target is checked in `checks`.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from couplinglab.arrays import Floats
from couplinglab.estimates.bands import Estimate, mean_band, quantile_estimate

MIXED = 0.25
# With a larger share of pairs censored, too little is known of the mixing time to quote it.
MOST_CENSORED = 0.05


@dataclass(frozen=True, eq=False)
class Meetings:
    """`followed` is each pair's meeting time or, if it has not `met`, when it was last seen."""

    lag: float
    followed: Floats
    met: NDArray[np.bool_]
    lost: NDArray[np.bool_]

    @classmethod
    def of(cls, lag: float, times: Floats, end: float, lost: NDArray[np.bool_]) -> Meetings:
        """From meeting times that are infinite for the pairs not met by `end`."""
        # An X that refuses every move meets Y at once. If most do, the bound rests on rare pairs
        # that a sample misses, so these meetings are not believed.
        if (times == 0).mean() > 0.5:
            times = np.where(times == 0, np.inf, times)
        met = np.isfinite(times)
        return cls(lag, np.where(met, times, end), met, lost)

    @classmethod
    def gathered(cls, batches: Sequence[Mapping[str, Any]]) -> Meetings:
        """From the fields of several batches of one scenario."""
        keys = ("followed", "met", "lost")
        columns = (np.concatenate([batch[key] for batch in batches]) for key in keys)
        followed, met, lost = columns
        return cls(float(batches[0]["lag"]), followed, met, lost)

    @property
    def pairs(self) -> int:
        return len(self.met)

    @property
    def diverged(self) -> int:
        return int(self.lost.sum())

    @property
    def censored(self) -> int:
        return int((~self.met & ~self.lost).sum())

    @property
    def is_complete(self) -> bool:
        return bool(self.met.all())

    @cached_property
    def _distinct(self) -> tuple[Floats, Floats]:
        """Meeting times in lags, and their shares. A censored pair meets just after its end."""
        # The nudges also keep rounding from carrying a time across a step at which it lies.
        times, counts = np.unique(
            self.followed / self.lag + np.where(self.met, -1e-9, 1e-9), return_counts=True
        )
        return times, counts / self.pairs

    def _terms(self, time: float) -> Floats:
        return np.maximum(np.ceil(self._distinct[0] - time / self.lag), 0)

    def _sampled(self, times: Floats) -> tuple[Floats, Floats, Floats]:
        shares = self._distinct[1]
        moments = [(k @ shares, k**2 @ shares, k[-1]) for k in map(self._terms, times)]
        means, squares, largest = np.array(moments).T
        variances = np.maximum(squares - means**2, 0) / max(self.pairs - 1, 1)
        return means, *mean_band(means, variances, np.maximum(largest, 1) / self.pairs)

    def tv_bound(self, times: Floats) -> tuple[Floats, Floats, Floats]:
        """The bound at `times`, and the low and high edges of its band. It can exceed 1.

        Unless `is_complete` the values understate the bound, and the band has no high edge.
        With lost pairs there is no bound.
        """
        means, low, high = self._sampled(times)
        unknown = np.full(len(times), np.inf)
        return unknown if self.diverged else means, low, high if self.is_complete else unknown

    def _first_below(self, level: float) -> float:
        times, shares = self._distinct
        early, late = 0.0, float(times[-1] + 1e-6) * self.lag
        for _ in range(36):
            middle = (early + late) / 2
            early, late = (
                (early, middle) if self._terms(middle) @ shares < level else (middle, late)
            )
        # The bound falls only at whole lags before a meeting.
        drops = self.followed - self.lag * np.rint((self.followed - late) / self.lag)
        return max(float(f"{drops[abs(drops - late).argmin()]:.12g}"), 0.0)

    @cached_property
    def mixing_time(self) -> Estimate:
        """The first time at which the bound is below 1/4.

        With any pair censored it is a lower bound. With many, or any lost, only `low` is finite.
        """
        time = self._first_below(MIXED)
        mean, low, high = (float(row[0]) for row in self._sampled(np.array([time * (1 - 1e-6)])))
        earliest = self._first_below(MIXED * mean / low) if low else 0.0
        if self.diverged or self.censored > MOST_CENSORED * self.pairs:
            return Estimate(math.inf, earliest, math.inf)
        level = MIXED * mean / high
        is_known = self.met.all() and level * self.pairs > 1
        return Estimate(time, earliest, self._first_below(level) if is_known else math.inf)

    def quantile(self, level: float) -> Estimate:
        """A quantile of the meeting time. It is infinite if it lies among the pairs not met."""
        low = quantile_estimate(self.followed, level).low
        times = np.where(self.met, self.followed, np.inf)
        return quantile_estimate(times, level)._replace(low=low)

    def tail_rate(self) -> Estimate:
        """The rate of an exponential fitted to P(not met), from the median meeting time on."""
        start = self.quantile(0.5).value
        late = self.followed > start
        count = int((late & self.met).sum())
        if count < 10 or self.diverged:
            return Estimate()
        waits = self.followed[late] - start
        rate = count / float(waits.sum())
        # The spread between pairs, which does not assume that the tail is exponential.
        factor = math.exp(1.96 * float(np.linalg.norm(self.met[late] - rate * waits)) / count)
        return Estimate(rate, rate / factor, rate * factor)
