"""How long chains that can reject a move have stood still."""

import numpy as np

from couplinglab.arrays import Floats

_BINS = 48
# A chain sticks once it has stood still for this many times as long as it does on average.
STUCK = 20


class Holds:
    """A tally of sightings of X by how long it had been where it was.

    Column k of `table` is for at least 2^(k − 1) steps, and fewer than twice that. Its rows are
    the number of sightings, and the sum of the observable at them.
    """

    def __init__(self, pairs: int) -> None:
        self.table = np.zeros((2, _BINS))
        self._place, self._since = np.full(pairs, np.nan), np.zeros(pairs)

    def add(self, steps: Floats, places: Floats, values: Floats) -> None:
        """X's first coordinate, and the observable, as (sighting, pair) after each of `steps`."""
        has_moved = places != np.vstack([self._place, places[:-1]])
        since = np.maximum.accumulate(np.where(has_moved, steps[:, None], self._since))
        self._place, self._since = places[-1].copy(), since[-1]
        held = ~has_moved
        bins = np.frexp((steps[:, None] - since)[held])[1].clip(0, _BINS - 1)
        self.table += np.bincount(bins, None, _BINS), np.bincount(bins, values[held], _BINS)
        self.table[:, 0] += has_moved.sum(), values.sum(where=has_moved)


def held_for(table: Floats, steps: float) -> tuple[float, float]:
    """The share of sightings after `steps` or more at one place, and what they add to the mean."""
    (count, total), first = table.sum(axis=1), 1 + round(np.log2(max(steps, 1)))
    held, held_total = table[:, first:].sum(axis=1)
    return float(held / count), float(held_total - held * total / count) / count
