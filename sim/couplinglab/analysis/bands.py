"""Pointwise 95% confidence bands that stay valid when few pairs, or none, are left."""

import numpy as np

from couplinglab.arrays import Floats

_TAIL = 0.025


def share_band(shares: Floats, count: int) -> tuple[Floats, Floats]:
    """The exact binomial band (Clopper and Pearson, 1934)."""
    from scipy.special import betaincinv

    hits = np.rint(shares * count)
    low = betaincinv(np.maximum(hits, 1), count - hits + 1, _TAIL)
    high = betaincinv(hits + 1, np.maximum(count - hits, 1), 1 - _TAIL)
    return np.where(hits > 0, low, 0.0), np.where(hits < count, high, 1.0)


def mean_band(means: Floats, variances: Floats, one_more: Floats) -> tuple[Floats, Floats]:
    """The gamma band for a mean of values ≥ 0 (Fay and Feuer, 1997).

    `variances` are those of the means. The upper edge allows for one more large value, which
    would add `one_more` to the mean, so it does not close up when all values seen are 0.
    """
    from scipy.special import gammaincinv

    def quantile(mean: Floats, variance: Floats, level: float) -> Floats:
        shape = np.minimum(mean**2 / variance, 1e12)
        value = gammaincinv(shape, level) * mean / shape
        return np.where(np.isfinite(value), value, mean)

    with np.errstate(all="ignore"):
        high = quantile(means + one_more, variances + one_more**2, 1 - _TAIL)
        return np.minimum(quantile(means, variances, _TAIL), means), np.maximum(high, means)
