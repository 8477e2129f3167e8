"""A batch of pairs of particle systems in motion."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.compiled.jit import LANES, aligned_zeros
from couplinglab.compiled.streams import seeded_streams
from couplinglab.samplers.base import Outcome, Segment
from couplinglab.samplers.langevin_ensemble import horizon, starting_points
from couplinglab.samplers.langevin_proposals import Link
from couplinglab.samplers.mean_field_steps import SwarmRule, Swarms, advance_swarms
from couplinglab.scheduling.slices import Slices

if TYPE_CHECKING:
    from couplinglab.scenario import Scenario

# With this many particles in a block, summing over lanes costs little and few lanes are spare.
_BLOCK_PARTICLES = 1024


def systems_in_block(particles: int) -> int:
    return min(LANES, 2 ** max(0, round(math.log2(_BLOCK_PARTICLES / particles))))


def link_of(scenario: Scenario) -> Link:
    if scenario.coupling == "componentwise":
        return Link.REFLECTION if scenario.threshold else Link.COMPONENTWISE
    return Link.SYNCHRONOUS if scenario.coupling == "synchronous" else Link.MAXIMAL


class MeanFieldEnsemble:
    """Its parts are the particles, and its positions the swarms' means."""

    def __init__(self, scenario: Scenario, pairs: range) -> None:
        d, n = scenario.dimension, scenario.particles
        systems = systems_in_block(n)
        first, count = pairs.start // systems, math.ceil(len(pairs) / systems)
        tiles = math.ceil(n * systems / LANES)
        streams = seeded_streams(scenario.seed, range(first, first + count), per_block=2 * tiles)
        starts = starting_points(scenario, streams.reshape(count * tiles, 2, -1))
        self._potential, self._field = scenario.potential, scenario.potential.field(d)
        self._pairs, self._dimension, self._step = len(pairs), d, 0
        self._slices = Slices(1)
        self._rule = SwarmRule(
            step=scenario.step_size,
            link=link_of(scenario).value,
            threshold=scenario.threshold,
            interaction=scenario.interaction,
            bounded=scenario.interaction_shape == "bounded",
            particles=n,
            systems=systems,
            horizon=horizon(scenario),
        )
        self._swarms = Swarms(
            points=aligned_zeros(count, 2, tiles, d * LANES),
            streams=streams.reshape(count, tiles, 2, -1),
            spares=aligned_zeros(count, tiles, LANES),
            met_at=np.full((count, systems), np.inf),
            wide=aligned_zeros(3, tiles, (d + 1) * LANES),
            narrow=aligned_zeros(tiles, 2 * LANES),
            scratch=aligned_zeros(3, (d + 1) * LANES),
        )
        self._swarms.points[:] = starts.reshape(count, tiles, 2, -1).swapaxes(1, 2)
        if not scenario.start_spread and np.array_equal(*scenario.starts):
            self._swarms.met_at[:] = 0

    def advance(self, times: Floats, kept: int = 0) -> Segment:
        marks, width = np.rint(times / self._rule.step).astype(np.int64), self._swarms.met_at.size
        distances = np.empty((len(marks), width, self._rule.particles))
        means = np.empty((len(marks), 2, width, kept))
        for rows, piece, is_seen in self._slices.cut(self._step, marks):
            # A pair is lost only where it is seen to be far out.
            rule = self._rule if is_seen else self._rule._replace(horizon=math.inf)
            seen = distances[rows], means[rows]
            advance_swarms(self._field, rule, self._swarms, self._step, piece, *seen)
            self._step = int(piece[-1])
        return Segment(distances[:, : self._pairs], means[:, :, : self._pairs])

    def particles(self) -> Floats:
        """Where they are now, as (X or Y, pair, particle, coordinate)."""
        points, d, systems = self._swarms.points, self._dimension, self._rule.systems
        slots = points.reshape(len(points), 2, -1, d, LANES).swapaxes(3, 4)
        by_block = slots.reshape(len(points), 2, -1, systems, d)[:, :, : self._rule.particles]
        by_pair = by_block.transpose(1, 0, 3, 2, 4).reshape(2, len(points) * systems, -1, d)
        return by_pair[:, : self._pairs].copy()

    def outcome(self) -> Outcome:
        met_at, points = self._swarms.met_at.ravel()[: self._pairs], self.particles()
        lost = np.isnan(met_at)
        points[:, lost] = np.nan
        return Outcome(np.where(lost, np.inf, met_at * self._rule.step), points)
