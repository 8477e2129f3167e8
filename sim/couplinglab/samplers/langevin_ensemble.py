"""A batch of Euler or MALA pairs in motion."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from couplinglab.arrays import Floats, Integers, Words
from couplinglab.compiled.jit import LANES, aligned_zeros
from couplinglab.compiled.streams import draw_normals, seeded_streams
from couplinglab.samplers.base import Outcome, Segment
from couplinglab.samplers.langevin_proposals import Link
from couplinglab.samplers.langevin_steps import Blocks, Rule, advance_blocks
from couplinglab.scheduling.slices import FEWEST_STEPS, Slices

if TYPE_CHECKING:
    from couplinglab.scenario import Scenario


def starting_points(scenario: Scenario, streams: Words) -> Floats:
    """Starts shaped (block, X or Y, coordinate, lane), from streams shaped (block, X or Y, …)."""
    points = aligned_zeros(len(streams), 2, scenario.dimension, LANES)
    points += scenario.starts[:, :, None]
    if scenario.start_spread:
        noise = draw_normals(streams.reshape(-1, 4 * LANES), scenario.dimension)
        points += scenario.start_spread * noise.reshape(points.shape)
    return points


def horizon(scenario: Scenario) -> float:
    """A chain this far from the origin has blown up."""
    return 1e6 * (1 + float(np.linalg.norm(scenario.starts)) + scenario.start_spread)


class LangevinEnsemble:
    def __init__(self, scenario: Scenario, pairs: range, rule: Rule) -> None:
        d, count = scenario.dimension, math.ceil(len(pairs) / LANES)
        first = pairs.start // LANES
        streams = seeded_streams(scenario.seed, range(first, first + count), per_block=2)
        self._potential, self._field = scenario.potential, scenario.potential.field(d)
        self._rule, self._pairs, self._dimension = rule, len(pairs), d
        self._reflected, self._slices = min(scenario.reflected, d), Slices(FEWEST_STEPS)
        self._blocks = Blocks(
            points=starting_points(scenario, streams).reshape(count, 2, -1),
            streams=streams,
            spares=aligned_zeros(count, 2, LANES),
            met_at=aligned_zeros(count, LANES),
            accepted=aligned_zeros(count, LANES),
            wide_scratch=aligned_zeros(7, (d + 1) * LANES),
            narrow_scratch=aligned_zeros(7, 2 * LANES),
        )
        # Steps are counted on X's clock. While X runs ahead, a copy of it stands in for Y.
        self._step, self._lead = 0, round(scenario.process.lead(scenario) / rule.step)
        self._waiting_y: Floats | None = self._blocks.points[:, 1].copy()
        self._blocks.points[:, 1] = self._blocks.points[:, 0]

    def place(self, chain: int, points: Floats) -> None:
        assert self._waiting_y is not None
        padded = np.resize(points, (self._blocks.met_at.size, self._dimension))
        rows = padded.reshape(-1, LANES, self._dimension).swapaxes(1, 2)
        target = self._waiting_y[:, None] if chain else self._blocks.points
        target[:] = rows.reshape(len(rows), 1, -1)

    def advance(self, times: Floats, kept: int = 0) -> Segment:
        marks = np.rint(times / self._rule.step).astype(np.int64) + self._lead
        width = self._blocks.met_at.size
        distances, positions = np.empty((len(marks), width)), np.empty((len(marks), 2, kept, width))
        ahead = int(np.searchsorted(marks, self._lead))
        if self._waiting_y is not None:
            alone = self._rule._replace(link=Link.SYNCHRONOUS.value)
            self._run(alone, marks[:ahead], distances[:ahead], positions[:ahead])
            if ahead < len(marks):
                self._run(alone, np.array([self._lead]), distances[ahead:], positions[ahead:])
                self._release_y(self._waiting_y)
        self._run(self._rule, marks[ahead:], distances[ahead:], positions[ahead:])
        return Segment(
            distances[:, : self._pairs, None], positions[..., : self._pairs].swapaxes(2, 3)
        )

    def _run(self, rule: Rule, marks: Integers, distances: Floats, positions: Floats) -> None:
        reflected = self._reflected if rule.link > Link.MAXIMAL else None
        for rows, piece, is_seen in self._slices.cut(self._step, marks):
            # A pair is lost only where it is seen to be far out.
            own = rule if is_seen else rule._replace(horizon=math.inf)
            seen = distances[rows], positions[rows]
            advance_blocks(self._field, own, self._blocks, self._step, piece, *seen, reflected)
            self._step = int(piece[-1])

    def _release_y(self, y: Floats) -> None:
        blocks = self._blocks
        blocks.points[:, 1], self._waiting_y = y, None
        equal = (blocks.points[:, 0] == y).reshape(len(y), -1, LANES).all(axis=1)
        together = equal & (self._rule.link != Link.INDEPENDENT)
        # A pair lost on the way stays NaN.
        blocks.met_at[:] += np.where(together, self._lead, np.inf)
        blocks.accepted[:] = 0

    def last_proposals(self) -> Floats:
        """MALA's latest proposals for the last pair, as (X or Y, coordinate)."""
        rows = self._blocks.wide_scratch[2:4].reshape(2, -1, LANES)
        return rows[:, : self._dimension, (self._pairs - 1) % LANES].copy()

    def outcome(self) -> Outcome:
        blocks, pairs = self._blocks, self._pairs
        met_at = blocks.met_at.ravel()[:pairs]
        points = blocks.points.reshape(-1, 2, self._dimension, LANES).transpose(1, 0, 3, 2)
        points = points.reshape(2, -1, self._dimension)[:, :pairs]
        lost = np.isnan(met_at)
        tallies = {
            "accepted": int(blocks.accepted.ravel()[:pairs].sum()),
            "proposed": 2 * pairs * (self._step - self._lead),
        }
        return Outcome(
            meeting_times=np.where(lost, np.inf, (met_at - self._lead) * self._rule.step),
            points=np.where(lost[:, None], np.nan, points)[:, :, None],
            tallies=tallies if self._rule.adjusted else {},
        )


class ComponentwiseEnsemble(LangevinEnsemble):
    """Each coordinate is a part. Under its own maximal step, one that is equal has met."""

    def advance(self, times: Floats, kept: int = 0) -> Segment:
        whole = super().advance(times, self._dimension)
        with np.errstate(invalid="ignore", over="ignore"):
            gaps = np.subtract(whole.positions[:, 0], whole.positions[:, 1], order="C")
        np.abs(gaps, out=gaps)
        gaps[np.isinf(whole.distances[:, :, 0])] = np.inf
        return Segment(gaps, whole.positions[..., :kept].copy())
