"""Which keys a sweep runs over, and the values that it tries unless it is told."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from couplinglab.errors import InputError, quoted, suggestion
from couplinglab.potentials.python import PythonPotential
from couplinglab.registry import plain
from couplinglab.samplers.langevin import steepness
from couplinglab.scenario import Metric, Scenario
from couplinglab.settings import Key, is_list

MAX_POINTS = 1024
# The keys that change the sampler and leave its target alone.
SAMPLER_KEYS = ("step_size", "refresh_rate")


@dataclass(frozen=True)
class Axis:
    """`values` increase. An `open` axis may be lengthened when the best lies at one of its ends."""

    key: str
    values: tuple[float, ...]
    open: bool = False

    @property
    def is_logarithmic(self) -> bool:
        return self.values[0] > 0 and self.values[-1] >= 8 * self.values[0]

    def lengthened(self, downwards: bool) -> Axis:
        """With four more values, which reach four times as far."""
        factors = 2 ** (np.arange(1, 5) / 2)
        more = self.values[0] / factors if downwards else self.values[-1] * factors
        allowed = _tidy(more, Scenario.declared()[self.key])
        return replace(self, values=tuple(sorted({*self.values, *allowed})))


def numeric_keys(scenario: Scenario) -> dict[str, Key]:
    """Every number that matters to `scenario`, under its dotted name, the sampler's own first."""
    declared = Scenario.declared()
    names = sorted(scenario.keys, key=lambda name: name not in SAMPLER_KEYS)
    keys = {name: declared[name] for name in names}
    keys |= {f"potential.{name}": key for name, key in scenario.potential.keys().items()}
    keys |= {f"metric.{name}": key for name, key in Metric.declared().items()}
    return {name: key for name, key in keys.items() if key.limits}


def read_axes(
    scenario: Scenario, over: str | Sequence[str], values: Any, points: int | None, bias: float
) -> tuple[Axis, ...]:
    """`values` is a list for one key, and a list or None for each of two."""
    names = [over] if isinstance(over, str) else list(over)
    if len(names) not in (1, 2):
        raise InputError(f"over = {quoted(over)} is not allowed. Name one key, or two.")
    lists = [values] if isinstance(over, str) else [None] * len(names) if values is None else values
    if not is_list(lists) or len(lists) != len(names):
        raise InputError(f"values = {quoted(values)} needs one list for each key in over.")
    count = points or (24 if len(names) == 1 else 7)
    axes = tuple(_axis(scenario, *given, count, bias) for given in zip(names, lists, strict=True))
    if len({axis.key for axis in axes}) < len(axes):
        raise InputError(f"over names {axes[0].key} twice. Name two different keys.")
    if (total := math.prod(len(axis.values) for axis in axes)) > MAX_POINTS:
        raise InputError(f"The sweep has {total:,} points; the limit is {MAX_POINTS:,}.")
    return axes


def _axis(scenario: Scenario, spelling: str, values: Any, count: int, bias: float) -> Axis:
    keys = numeric_keys(scenario)
    word = plain(str(spelling))
    name = next((n for n in keys if word in (plain(n), plain(n.partition(".")[2] or n))), None)
    if name is None:
        raise InputError(
            f"over = {quoted(spelling)} is not a number that sampler = '{scenario.sampler}' uses."
            f"{suggestion(str(spelling), keys)} Allowed: {', '.join(keys)}."
        )
    key = keys[name]
    if values is not None:
        values = list(values) if isinstance(values, range) else values
        if not is_list(values) or not 0 < len(values) <= MAX_POINTS:
            raise InputError(
                f"values = {quoted(values)} is not allowed. List 1 to {MAX_POINTS:,} numbers."
            )
        return Axis(name, tuple(sorted({key.read(name, value) for value in values})))
    low, high = _usual_range(scenario, name, key, bias)
    spread = np.geomspace if low > 0 and high >= 8 * low else np.linspace
    possible = []
    for value in _tidy(spread(low, high, count), key):
        with suppress(InputError):
            scenario.replace({name: value})
            possible.append(value)
    if not possible:
        raise InputError(f"No usual value of {name} suits this scenario. Give the values.")
    return Axis(name, tuple(possible), open=name in SAMPLER_KEYS)


def _tidy(values: Any, key: Key) -> list[float]:
    """Allowed values, rounded to as few digits as keep them apart."""
    values = np.clip(values, *key.limits or (None, None))
    if key.whole:
        return sorted({round(value) for value in values.tolist()})
    for digits in (2, 3, 4):
        rounded = sorted({float(f"{value:.{digits}g}") for value in values})
        if len(rounded) == len(values):
            break
    return rounded


def _usual_range(scenario: Scenario, name: str, key: Key, bias: float) -> tuple[float, float]:
    if name not in SAMPLER_KEYS:
        return key.slider or (1, 24)
    potential = scenario.potential
    if isinstance(potential, PythonPotential):
        curvature = potential.curvature_at_mode(scenario.starts[0])
    else:
        curvature = 1.0 if potential.has_walls else steepness(scenario)
    curvature = max(curvature, 1e-6)
    if name == "refresh_rate":
        return 0.1 * math.sqrt(curvature), 4 * math.sqrt(curvature)
    if scenario.sampler == "euler":
        # On a Gaussian the bias is h·curvature/4, and the chain blows up where that reaches 1.
        return 1.5 * min(bias, 0.2) / curvature, 4.4 / curvature
    # About a Gaussian's best step (Roberts and Rosenthal, 1998). In few dimensions it lies higher.
    shrink = scenario.dimension ** (-1 / 3)
    best = 2.7 * shrink / curvature
    return best / 8, best * (1 + 8 * shrink)
