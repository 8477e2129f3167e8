"""In one dimension, the true distances between two chains' laws, which a coupling only bounds."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from couplinglab.analysis.decay import Decay
from couplinglab.arrays import Floats, Integers
from couplinglab.theory.exact import ExactChain, exact_chain, total_variation
from couplinglab.theory.transport import kantorovich, rho_between

if TYPE_CHECKING:
    from couplinglab.scenario import Scenario

_TIMES, _BINS = 26, 60


@dataclass(frozen=True, eq=False)
class Truth:
    """The exact `laws`, as (time, X or Y, node), at the `rows` of the decay's times."""

    decay: Decay
    chain: ExactChain
    rows: Integers
    laws: Floats

    @property
    def time(self) -> Floats:
        return self.decay.time[self.rows]

    @property
    def resolution(self) -> Floats:
        """Smaller distances drown in the mass that has left the grid, or in rounding."""
        return 30 * abs(1 - self.laws.sum(axis=2)).max(axis=1) + 1e-10

    @property
    def total_variation(self) -> Floats:
        """What P(not met) bounds."""
        return total_variation(self.laws[:, 0], self.laws[:, 1])

    @cached_property
    def kantorovich(self) -> Floats:
        """W_ρ, which E ρ bounds. It is NaN once a chain has blown up."""
        certificate = self.decay.certificate
        rho = rho_between(self.chain.nodes, certificate.f, certificate.scenario.metric)
        return np.array([kantorovich(x, y, rho) for x, y in self.laws])


@dataclass(frozen=True, eq=False)
class Snapshot:
    """X's and Y's exact `densities` at `x`, and their simulated `histograms` between `edges`.

    `unmoved` is each chain's chance of being still at its start. It is spread over that bin.
    """

    time: float
    x: Floats
    densities: Floats
    edges: Floats
    histograms: Floats
    unmoved: Floats


def truth(decay: Decay) -> Truth:
    """The exact laws behind a run in d = 1, at some of its times."""
    scenario = decay.recording.scenario
    chain = exact_chain(scenario)
    rows = np.unique(np.linspace(0, len(decay.time) - 1, _TIMES).round().astype(int))
    return Truth(decay, chain, rows, chain.evolve(_first_laws(scenario, chain), decay.time[rows]))


def snapshot(scenario: Scenario, time: float) -> Snapshot:
    """Simulate the scenario's pairs up to the step nearest `time`, beside their exact laws."""
    chain, process = exact_chain(scenario), scenario.process
    at = process.times(0.0, time, 1)[-1:]
    laws = chain.evolve(_first_laws(scenario, chain), at)[0]
    x, points = chain.nodes[: chain.cells], chain.nodes[chain.cells :]
    seen = chain.nodes[laws.sum(axis=0) > 1e-4 * laws.max()]
    low, high = (seen.min(), seen.max()) if seen.size else (x[0], x[-1])
    edges = np.linspace(low - chain.spacing, high + chain.spacing, _BINS + 1)
    width = edges[1] - edges[0]
    positions = process.start(range(scenario.pairs)).advance(at, 1).positions[0, :, :, 0]
    counts = np.array([np.histogram(row[np.isfinite(row)], edges)[0] for row in positions])
    shares_bin = np.searchsorted(edges, points)[:, None] == np.searchsorted(edges, x)
    atoms = laws[:, chain.cells :]
    densities = laws[:, : chain.cells] / chain.spacing + atoms @ shares_bin / width
    histograms = counts / scenario.pairs / width
    return Snapshot(float(at[0]), x, densities, edges, histograms, atoms.sum(axis=1))


def _first_laws(scenario: Scenario, chain: ExactChain) -> Floats:
    ahead = chain.evolve(chain.starts[0], np.array([scenario.process.lead]))[0]
    return np.array([ahead, chain.starts[1]])
