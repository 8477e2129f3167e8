"""The inequality for a step that depends on where a pair is, and not on its distance alone.

That is so for MALA, and for any chain once ρ has a Lyapunov term.
"""

from __future__ import annotations

import math
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.formulas.parser import parse
from couplinglab.potentials.landscape import landscape, steepest_curvature
from couplinglab.theory.concave import LINEAR, Concave, integral
from couplinglab.theory.fractional import best_mixture
from couplinglab.theory.geometry import Geometry, geometry_of
from couplinglab.theory.inequality import Inequality, Status
from couplinglab.theory.pairs import Interval, covering_pairs, sampled_pairs, shortest_step
from couplinglab.theory.step_table import Step, StepTable, tabulate

if TYPE_CHECKING:
    from couplinglab.scenario import Scenario

_KNOTS, _CELLS = 36, 24
# With a Lyapunov term the box is widened up to this many times, while V stays below the cap.
_WIDENING, _LARGEST_WEIGHT = 1000, 1e60


class WithJump(NamedTuple):
    f: Concave
    jump: float
    rate: float


class TabulatedInequality(Inequality):
    """Local rates are worked out at the table's distances, and joined by straight lines."""

    def __init__(self, table: StepTable, jump: float, lyapunov: float = 0.0) -> None:
        self.table, self.jump, self.lyapunov = table, jump, lyapunov
        self.step, self.reflects = table.step.h, table.step.reflects
        self.radii, self.reach = table.pairs.radii, table.pairs.reach
        self.region = table.pairs.region
        name = "MALA" if table.step.adjusted else "the Euler chain"
        self.process = f"{name} at h = {self.step:g}"

    @property
    def status(self) -> Status:
        return "regional" if self.region else "estimated"

    def weighing(
        self, jump: float | None = None, lyapunov: float | None = None
    ) -> TabulatedInequality:
        """The same step and pairs with other terms in ρ. A Lyapunov term needs a table with V."""
        return TabulatedInequality(
            self.table,
            self.jump if jump is None else jump,
            self.lyapunov if lyapunov is None else lyapunov,
        )

    def pair_rates(self, f: Concave) -> Floats:
        """The relative decay of E ρ per unit time from each of the table's pairs."""
        table = self.table
        with np.errstate(all="ignore"):
            change = table.change(f) - self.jump * table.met + self.lyapunov * table.weight_change
            rho = f(self.radii)[:, None] + self.jump + self.lyapunov * table.weight
            return np.nan_to_num(-change / rho / self.step, nan=-1e30).clip(-1e30)

    def local_rates(self, f: Concave, radii: Floats) -> Floats:
        rates = self.pair_rates(f).min(axis=1)
        if self.jump and not self.reflects:
            # Pairs that never meet keep the jump for ever.
            rates[0] = min(rates[0], 0.0)
        return np.interp(radii, self.radii, rates)

    def note(self, f: Concave) -> str:
        if not (self.lyapunov and self.region):
            return ""
        rates, remoteness = self.pair_rates(f), self.table.pairs.remoteness
        inner = rates[remoteness <= remoteness.max() / 4].min(initial=np.inf)
        return "It falls as the box grows." if 0 < rates.min() < 0.8 * inner else ""

    def radii_for(self, f: Concave) -> Floats:
        return self.radii

    def _best_f(self) -> Concave | None:
        return max([LINEAR, self._optimised(free_jump=False).f], key=self.rate)

    @cached_property
    def best_with_jump(self) -> WithJump:
        """The f and the jump that together have the highest rate, which may be negative."""
        joint, plain = self._optimised(True), self.weighing(jump=0.0)._optimised(False)
        # A gain within the optimiser's tolerance does not call for a jump.
        return joint if joint.rate > plain.rate + 0.002 * abs(plain.rate) else plain

    def _optimised(self, free_jump: bool) -> WithJump:
        """Every concave f is close to a mixture of a straight line and of bends at single knots."""
        table, (shapes, changes, values) = self.table, _basis(self.table)
        # Each shape starts with slope 1, so each carries the whole of the terms that are fixed.
        jump = 0.0 if free_jump else self.jump
        losses = -changes + (jump * table.met - self.lyapunov * table.weight_change)[..., None]
        sizes = values[:, None] + (jump + self.lyapunov * table.weight)[..., None]
        if free_jump:
            losses = np.dstack([losses, table.met])
            sizes = np.dstack([sizes, np.ones_like(table.met)])
        shares = best_mixture(losses / self.step, sizes)
        total = max(shares[: len(shapes)].sum(), 1e-6)
        slopes = np.maximum(shares[: len(shapes)] @ [f.slopes for f in shapes] / total, 1e-14)
        curves = shares[: len(shapes)] @ [f.slopes * f.bends for f in shapes] / total
        f = Concave(shapes[0].nodes, slopes, curves / slopes)
        jump = float(shares[-1] / total) if free_jump else jump
        return WithJump(f, jump, self.weighing(jump).rate(f))


@lru_cache(maxsize=4)
def _basis(table: StepTable) -> tuple[list[Concave], Floats, Floats]:
    """Shapes whose −f″ is a hat at one knot, their mean changes, and their values at the radii."""
    knots = table.pairs.reach * np.linspace(0, 1, _KNOTS + 1) ** 1.4
    nodes = np.interp(np.linspace(0, _KNOTS, _KNOTS * _CELLS + 1), np.arange(_KNOTS + 1), knots)
    shapes = [Concave(nodes, np.ones_like(nodes), np.zeros_like(nodes))]
    for heights in np.eye(_KNOTS + 1)[:-1]:
        hat = np.interp(nodes, knots, heights)
        fallen = integral(hat, nodes)
        slopes = np.maximum(1 - fallen / fallen[-1], 1e-14)
        shapes.append(Concave(nodes, slopes, hat / fallen[-1] / slopes))

    def values(r: Floats) -> Floats:
        return np.stack([f(r) for f in shapes], axis=-1)

    with np.errstate(all="ignore"):
        return shapes, table.change(values), values(table.pairs.radii)


def tabulated_inequality(
    scenario: Scenario, box: Interval | None = None
) -> TabulatedInequality | str:
    """For Euler or MALA. In d = 1 it covers `box`, by default one around the wells and starts."""
    metric, geometry = scenario.metric, geometry_of(scenario)
    if scenario.dimension == 1 and box is None:
        box = _box(scenario, geometry)
    unused = {"x0": 0, "y0": 0, "start_spread": 0, "lag": 0, "seed": 1, "pairs": 1, "duration": 1}
    table = _table(scenario.simulated.replace(unused), geometry, box)
    return table if isinstance(table, str) else _shared(table, metric.jump, metric.lyapunov)


_shared = lru_cache(maxsize=16)(TabulatedInequality)


def _box(scenario: Scenario, geometry: Geometry) -> Interval:
    box = np.concatenate(geometry.box)
    is_stable = geometry.known is not None and geometry.known.stretch is not None
    if scenario.metric.lyapunov and is_stable and scenario.sampler != "mala":
        # The term is there for what happens far out, so that is where it must be checked.
        boxes = np.geomspace(1, _WIDENING, 31)[:, None] * box
        weights = parse(scenario.metric.lyapunov_function)(boxes[1:, :, None])
        box = boxes[np.cumprod((weights < _LARGEST_WEIGHT).all(axis=1)).sum()]
    spread = 4 * scenario.start_spread
    low = min(box[0], scenario.starts.min() - spread)
    high = max(box[1], scenario.starts.max() + spread)
    unit = 10 ** (math.floor(math.log10(high - low)) - 1)
    return math.floor(low / unit + 1e-9) * unit, math.ceil(high / unit - 1e-9) * unit


@lru_cache(maxsize=8)
def _table(scenario: Scenario, geometry: Geometry, box: Interval | None) -> StepTable | str:
    potential, h = scenario.potential, scenario.step_size
    reflects, adjusted = scenario.coupling != "synchronous", scenario.sampler == "mala"
    weight = parse(scenario.metric.lyapunov_function) if scenario.metric.lyapunov else None
    if box is None:
        pairs = sampled_pairs(scenario, geometry)
        nodes = int(np.clip(4e5 / pairs.x.size, 24, 256))
    else:
        reach = min(box[1] - box[0], max(geometry.reach, 12 * math.sqrt(h)))
        if h < shortest_step(reach):
            return (
                "Steps this short are not tabulated. A rate is computed from"
                f" h = {1.1 * shortest_step(reach):.2g} up."
            )
        low, high = np.concatenate(geometry.box)
        core = (low, high) if box[1] - box[0] > 2 * (high - low) else None
        pairs = covering_pairs(potential, h, reach, box, core)
        # A long step spans many features of the acceptance.
        steepness = steepest_curvature(potential, landscape(potential, 1, 5.0).points)
        nodes = int(np.clip(200 * math.sqrt(h * steepness), 32, 128)) if adjusted else 32
    if weight and not (np.minimum(weight(pairs.x), weight(pairs.y)) >= 0).all():
        return "The Lyapunov function V is negative or undefined somewhere, so ρ is no distance."
    return tabulate(pairs, Step(potential, h, adjusted, reflects, scenario.rotation), nodes, weight)
