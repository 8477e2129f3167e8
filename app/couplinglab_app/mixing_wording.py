"""Lagged bounds and sweeps as short phrases, the same on the page and in the terminal."""

import math

from couplinglab.estimates.bands import Estimate
from couplinglab.estimates.mixing import Expectation, Mixing
from couplinglab.tuning.advice import Recommendation


def interval_phrase(estimate: Estimate) -> str:
    value, low, high = estimate
    if math.isinf(high):
        return f"at least {low if math.isinf(value) else value:.3g}"
    return f"{value:.3g} (95% interval {low:.3g} to {high:.3g})"


def estimate_phrase(expectation: Expectation) -> str:
    value, error = expectation.estimate.value, expectation.standard_error
    if math.isnan(value):
        return "none"
    if not 0 < error < math.inf:
        return f"{value:.4g}"
    digits = max(1 - math.floor(math.log10(error)), 0)
    return f"{value:.{digits}f} ± {error:.{digits}f}"


def caveat(mixing: Mixing) -> str:
    """Why the numbers are not the bound and the unbiased estimate that they stand for, if so."""
    meetings = mixing.meetings
    if meetings.diverged:
        return f"{meetings.diverged:,} of {meetings.pairs:,} pairs blew up, so there is no bound."
    if meetings.is_trapped:
        return (
            "Do not trust this: chains from y0 stay in another basin, which the lagged pairs have"
            " hardly seen. A longer lag is needed."
        )
    if not meetings.censored:
        return ""
    biased = " and the estimate is biased" if mixing.expectation else ""
    return (
        f"{meetings.censored:,} of {meetings.pairs:,} pairs are censored, so the true bound is"
        f" higher than this{biased}."
    )


def mixing_rows(mixing: Mixing) -> dict[str, str]:
    own = " to the chain's own equilibrium" if mixing.scenario.sampler == "euler" else ""
    rows = {
        "mixing time": f"{interval_phrase(mixing.mixing_time)}: when the bound on total"
        f" variation{own} falls below 1/4, with lag {mixing.lag:g}"
    }
    if found := mixing.expectation:
        rows["estimate"] = f"E[{found.observable}] = {estimate_phrase(found)} (standard error)"
    return rows | {"warning": caveat(mixing)}


def range_phrase(recommendation: Recommendation) -> str:
    if len(recommendation.as_good) < 2:
        return "only this one" if recommendation.best else ""
    ranges = recommendation.ranges.values()
    return "; ".join(f"{low:g}" + f" to {high:g}" * (high > low) for low, high in ranges)
