"""Histograms of distance from which the mean of any f is one matrix product.

Each distance is shared between its two nearest nodes so that its mean is kept. Shares are whole
numbers, so histograms add up exactly in any order. The nodes are floats with short mantissas,
which makes a distance's bin and share a matter of reading its bits.
"""

import numpy as np

from couplinglab.arrays import Floats, Integers
from couplinglab.compiled.elementary import bits_of
from couplinglab.compiled.jit import kernel

# Octaves: one bin each from _LOWEST, 32 each from _FINE, and one each from _COARSE to _HIGHEST.
_LOWEST, _FINE, _COARSE, _HIGHEST = -120, -12, 10, 40
_FINE_BITS, _SHARE_BITS = 5, 24
WHOLE = 1 << _SHARE_BITS

_fine_nodes = 2.0 ** np.arange(_FINE, _COARSE)[:, None] * (1 + np.arange(32) / 32)
NODES = np.concatenate(
    [2.0 ** np.arange(_LOWEST, _FINE), _fine_nodes.ravel(), 2.0 ** np.arange(_COARSE, _HIGHEST + 2)]
)
# Two further columns count what has met and what is lost.
MET, LOST = len(NODES), len(NODES) + 1
COLUMNS = len(NODES) + 3

_FIRST_FINE = _FINE - _LOWEST
_FIRST_COARSE = _FIRST_FINE + _fine_nodes.size


@kernel
def add_distances(histogram: Integers, distances: Floats) -> None:
    """Add each row of `distances` to that row of `histogram`."""
    columns = np.empty(distances.shape[1], np.uint32)
    shares = np.empty(distances.shape[1], np.uint32)
    for k in range(len(distances)):
        row, counts = distances[k], histogram[k]
        met = 0
        for i in range(len(row)):
            bits = bits_of(min(max(row[i], 2.0**_LOWEST), 2.0**_HIGHEST))
            octave = (bits >> 52) - 1023
            fine = (octave >= _FINE) & (octave < _COARSE)
            in_fine = _FIRST_FINE + (bits >> (52 - _FINE_BITS)) - ((1023 + _FINE) << _FINE_BITS)
            in_coarse = octave + (-_LOWEST if octave < _FINE else _FIRST_COARSE - _COARSE)
            share = (bits >> (52 - _SHARE_BITS - (_FINE_BITS if fine else 0))) & (WHOLE - 1)
            column = in_fine if fine else in_coarse
            columns[i] = column if row[i] < np.inf else LOST
            shares[i] = share
            met += row[i] == 0.0
        # Pairs that have met would all wait their turn at one counter, so they are packed away.
        apart = 0
        for i in range(len(row)):
            columns[apart], shares[apart] = columns[i], shares[i]
            apart += row[i] != 0.0
        for i in range(apart):
            counts[columns[i]] += WHOLE - shares[i]
            counts[columns[i] + 1] += shares[i]
        counts[MET] += met * WHOLE
