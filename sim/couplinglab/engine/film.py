"""What the stage plays: one featured pair, a cloud of others, and annotations."""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING, Literal

import numpy as np

from couplinglab.arrays import Floats, Integers

if TYPE_CHECKING:
    from couplinglab.samplers.base import Ensemble
    from couplinglab.scenario import Scenario

PATH_FRAMES = 2000
CLOUD_FRAMES = 100
CLOUD_PAIRS = 128

Role = Literal["x", "y", "together", "neutral", "warning"]


class Bond(IntEnum):
    """How two partners in the cloud stand."""

    APART = 0
    TOGETHER = 1
    SYNCHRONOUS = 2


@dataclass(frozen=True)
class Mark:
    """An annotation in the stage's coordinates, of which there are one or two.

    An arrow or a dashed line runs from `at` to `to`. A ring, cross or dot stands at `at`. A mirror
    is the line through `at` whose normal is `to`. A gauge at `at` is filled to `share`. In a film
    a mark shows from `start` until `end`.
    """

    kind: Literal["arrow", "dashed", "ring", "cross", "dot", "mirror", "gauge"]
    role: Role
    at: tuple[float, ...]
    to: tuple[float, ...] = ()
    text: str = ""
    share: float = 0.0
    start: float = 0.0
    end: float = 0.0


@dataclass(frozen=True)
class Moment:
    """One step or event, which ends at `time` with the pair at `points` (X or Y, coordinate)."""

    time: float
    points: Floats
    marks: tuple[Mark, ...]
    caption: str


@dataclass(frozen=True)
class Film:
    """Positions in the first one or two coordinates, joined by straight lines between frames.

    `path` is (time, X or Y, coordinate), `cloud` is (time, X or Y, member, coordinate), and
    `bonds` is (time, member).
    """

    times: Floats
    path: Floats
    met_at: float
    lost_at: float
    cloud_times: Floats
    cloud: Floats
    bonds: Integers
    # Draw the mirror between the featured pair, a thread between partners in the cloud, or arrows
    # for the featured pair's velocities.
    mirror: bool = False
    threads: bool = False
    velocities: bool = False
    marks: tuple[Mark, ...] = ()
    # What the featured pair is, if not a pair of chains.
    caption: str = ""


def block_of(scenario: Scenario, pair: int) -> range:
    """The numbers of the pairs that advance together with `pair`, up to it."""
    return range(pair - pair % scenario.process.block(scenario), pair + 1)


def _watch(
    scenario: Scenario, ensemble: Ensemble, times: Floats, pairs: slice
) -> tuple[Floats, Floats]:
    """The pairs' widest gaps and their positions. Many parts are taken a few times at once."""
    pieces = np.array_split(times, min(len(times), scenario.process.parts(scenario)))
    segments = (ensemble.advance(piece, min(scenario.dimension, 2)) for piece in pieces)
    seen = [(s.distances[:, pairs].max(axis=2), s.positions[:, :, pairs].copy()) for s in segments]
    gaps, positions = map(np.concatenate, zip(*seen, strict=True))
    return gaps, positions


def film_of_pairs(scenario: Scenario, pair: int, until: float) -> Film:
    """The film of the run's own pairs: the same numbers and seeds give the same paths."""
    process = scenario.process
    times = process.times(scenario, 0.0, until, PATH_FRAMES)
    featured = process.start(scenario, block_of(scenario, pair))
    gaps, path = _watch(scenario, featured, times, slice(-1, None))
    lost = times[np.isinf(gaps[:, 0])]
    cloud_times = process.times(scenario, 0.0, until, CLOUD_FRAMES)
    members = min(scenario.pairs, CLOUD_PAIRS)
    crowd = process.start(scenario, range(members))
    cloud_gaps, cloud = _watch(scenario, crowd, cloud_times, slice(None))
    return Film(
        times=times,
        path=path[:, :, 0],
        met_at=float(featured.outcome().meeting_times[-1]),
        lost_at=float(lost[0]) if len(lost) else math.inf,
        cloud_times=cloud_times,
        cloud=cloud,
        bonds=np.where(cloud_gaps > 0, Bond.APART, Bond.TOGETHER),
        mirror="reflection" in scenario.coupling,
    )
