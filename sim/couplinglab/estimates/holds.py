"""How long chains that can reject a move have stood still."""

import numpy as np

from couplinglab.arrays import Floats

_BINS = 48
# A chain sticks once it has stood still for this many times as long as it does on average.
STUCK = 20


class Holds:
    """A tally of sightings of X by how long it had been where it was.

    Column k of `table` is for at least 2^(k − 1) steps, and fewer than twice that. Its rows are
    the number of sightings, and the sum of each observable at them.
    """

    def __init__(self, pairs: int, observables: int = 0) -> None:
        self.table = np.zeros((1 + observables, _BINS))
        self._place, self._since = np.full(pairs, np.nan), np.zeros(pairs)

    def add(self, steps: Floats, places: Floats, values: Floats | None = None) -> None:
        """X's first coordinate as (sighting, pair) after each of `steps`, and any observables."""
        has_moved = places != np.vstack([self._place, places[:-1]])
        since = np.maximum.accumulate(np.where(has_moved, steps[:, None], self._since))
        self._place, self._since = places[-1].copy(), since[-1]
        held = ~has_moved
        bins = np.frexp((steps[:, None] - since)[held])[1].clip(0, _BINS - 1)
        self.table[0] += np.bincount(bins, None, _BINS)
        self.table[0, 0] += has_moved.sum()
        if values is not None:
            for row, column in zip(self.table[1:], np.moveaxis(values, -1, 0), strict=True):
                row += np.bincount(bins, column[held], _BINS)
                row[0] += column.sum(where=has_moved)


def held_for(table: Floats, steps: float) -> tuple[float, Floats]:
    """The share of sightings after `steps` or more at one place, and what they add to each mean."""
    totals, held = table.sum(axis=1), table[:, 1 + round(np.log2(max(steps, 1))) :].sum(axis=1)
    share = float(held[0] / totals[0])
    return share, (held[1:] - share * totals[1:]) / totals[0]
