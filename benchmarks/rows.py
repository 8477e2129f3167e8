"""One line of the performance table. A benchmark is a module here whose `rows()` yields them."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """A measurement. With a `peer`, the limits apply to how many times better than it ours is."""

    what: str
    value: float
    unit: str
    peer: str = ""
    peer_value: float | None = None
    at_least: float | None = None
    at_most: float | None = None


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The shortest wall time of `work`, after one call that compiles and warms it."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
