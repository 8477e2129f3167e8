"""How many successive values of a chain make one independent sample."""

import math

import numpy as np

from couplinglab.arrays import Floats

# Correlations are summed until they are faint. A run in which none is even weak is too short.
_FAINT, _WEAK = 0.015, 0.15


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
