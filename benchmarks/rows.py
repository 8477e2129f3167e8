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
    detail: str = ""

    @property
    def score(self) -> float:
        return self.value / self.peer_value if self.peer_value else self.value

    @property
    def missed(self) -> bool:
        too_low = self.at_least is not None and self.score < self.at_least
        return bool(too_low or (self.at_most is not None and self.score > self.at_most))


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The shortest wall time of `work`, after one call that compiles and warms it."""
    work()
    return min(seconds(work) for _ in range(repeats))
