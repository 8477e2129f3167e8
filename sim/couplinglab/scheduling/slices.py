"""Cutting an ensemble's way through time into short calls of its kernel."""

from collections.abc import Iterator
from time import perf_counter
from typing import Any

import numpy as np

from couplinglab.scheduling.scheduler import pause

SLICE_SECONDS = 0.04
# A kernel begins by evaluating the potential, which must stay a small part of its work.
FEWEST_STEPS = 16


class Slices:
    """Slices are cut by the clock, so they suit any potential. They must not affect a result."""

    def __init__(self, shortest: float) -> None:
        self._shortest = self._reach = shortest

    def cut(self, now: float, marks: Any) -> Iterator[tuple[slice, Any, bool]]:
        """Yield the rows to fill, the marks to run through, and whether those were asked for.

        A mark that was not is only a stop on the way. The next slice writes over its row.
        """
        done = 0
        while done < len(marks):
            pause()
            stop = max(marks.dtype.type(now + self._reach), np.nextafter(now, np.inf))
            end = int(np.searchsorted(marks, stop, "right"))
            piece = marks[done:end] if end > done else np.array([stop], marks.dtype)
            began = perf_counter()
            yield slice(done, done + len(piece)), piece, end > done
            speed = (piece[-1] - now) / max(perf_counter() - began, 1e-9)
            # One that ended early, at a mark, says little of a longer one unless it was slow.
            longest = max(self._reach, 8 * (piece[-1] - now))
            self._reach = max(min(speed * SLICE_SECONDS, longest), self._shortest)
            now, done = piece[-1], max(end, done)
