"""What every sampler offers to the engine, the theory and the stage."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, Protocol

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.compiled.jit import LANES
from couplinglab.engine.film import Film, Moment, film_of_pairs
from couplinglab.registry import Registry

if TYPE_CHECKING:
    from couplinglab.engine.recording import Recording
    from couplinglab.scenario import Scenario
    from couplinglab.theory.inequality import Inequality

USUAL_PAIRS = 16_384

COUPLINGS: dict[str, tuple[str, ...]] = {
    "reflection-maximal": ("maximal-reflection", "maximal", "optimised", "optimized"),
    "reflection": ("mirror",),
    "synchronous": ("sync",),
    "independent": (),
    "componentwise": (),
    "two-scale": (),
    "look-ahead": (),
}


@dataclass(frozen=True)
class Segment:
    """A batch of pairs at some times.

    `distances` is (time, pair, part): exactly 0 where that part has met, infinite where the pair
    is lost, and positive otherwise. `positions` is (time, X or Y, pair, coordinate).
    """

    distances: Floats
    positions: Floats


@dataclass(frozen=True)
class Outcome:
    """A batch of pairs at the end.

    `meeting_times` is infinite for a pair that is apart or lost. `points` is (X or Y, pair,
    particle, coordinate). `tallies` are counts, which add up over batches.
    """

    meeting_times: Floats
    points: Floats
    tallies: dict[str, int] = field(default_factory=dict)


class Ensemble(Protocol):
    """A batch of pairs in motion. What happens to a pair depends on its number and seed alone."""

    def advance(self, times: Floats, kept: int = 0) -> Segment:
        """Run on through `times`, and keep the first `kept` coordinates at each.

        Times are on Y's clock. With a lag it begins at −lag, and Y waits until 0.
        """

    def outcome(self) -> Outcome: ...


class LaggedEnsemble(Ensemble, Protocol):
    """The pairs of a sampler that has a `lag`."""

    def place(self, chain: int, points: Floats) -> None:
        """Before any `advance`, start X (0) or Y (1) at `points`, shaped (pair, coordinate)."""


class Sampler(ABC):
    """A process and its couplings. The defaults suit one point moving in continuous time."""

    name: ClassVar[str]
    title: ClassVar[str]
    aliases: ClassVar[tuple[str, ...]] = ()
    menu_order: ClassVar[int]
    # The first is the default.
    couplings: ClassVar[tuple[str, ...]]
    update_tex: ClassVar[str]

    @abstractmethod
    def keys(self, scenario: Scenario) -> tuple[str, ...]:
        """The scenario's keys that it reads, beyond those that every sampler does."""

    @abstractmethod
    def check(self, scenario: Scenario) -> None:
        """Raise an InputError for a scenario that it cannot run. This must be quick."""

    @abstractmethod
    def cost(self, scenario: Scenario) -> float:
        """The work for one pair, with its lag and its potential, in updates of one coordinate."""

    @abstractmethod
    def start(self, scenario: Scenario, pairs: range) -> Ensemble:
        """The pairs with these numbers. The first is a multiple of `block`."""

    @abstractmethod
    def inequality(self, scenario: Scenario) -> Inequality | str:
        """What an f must satisfy to prove contraction, or the reason why nothing does."""

    @abstractmethod
    def explain(self, scenario: Scenario, pair: int, time: float) -> Moment:
        """The step or event of one pair that follows `time`."""

    def usual_pairs(self, scenario: Scenario) -> int:
        """What `pairs` is unless it is set: enough for a smooth curve, and quick to run."""
        return USUAL_PAIRS

    def block(self, scenario: Scenario) -> int:
        """How many pairs advance together."""
        return LANES

    def parts(self, scenario: Scenario) -> int:
        """How many separate distances a pair has. ρ is the mean of f over them."""
        return 1

    def lead(self, scenario: Scenario) -> float:
        """The lag as it is run."""
        return scenario.lag

    def rate_step(self, scenario: Scenario) -> float:
        """The h for which a rate c means (1 − c·h)ⁿ after n steps, or 0 if it means exp(−c·t)."""
        return 0.0

    def times(self, scenario: Scenario, first: float, last: float, intervals: int) -> Floats:
        """Increasing times at which it can be seen, evenly spread, in at most `intervals`."""
        return np.linspace(first, last, intervals + 1)

    def film(self, scenario: Scenario, pair: int, until: float) -> Film:
        """What the stage plays, from time 0."""
        return film_of_pairs(scenario, pair, until)

    def remarks(self, scenario: Scenario) -> list[str]:
        """What a user should know of this run, such as why its pairs cannot meet."""
        return []

    def shares(self, recording: Recording) -> dict[str, float]:
        """Named outcomes and their shares, which add up to 1. The page shows them as a tally."""
        return {}

    def remedy(self, scenario: Scenario) -> dict[str, float]:
        """A change of keys to try when pairs blow up."""
        return {}


SAMPLERS: Registry[Sampler] = Registry("sampler", "couplinglab.samplers")
