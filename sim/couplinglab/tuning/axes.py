"""Which keys a sweep runs over, and the values that it tries unless it is told."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from couplinglab.errors import InputError, quoted, suggestion
from couplinglab.registry import plain
from couplinglab.scenario import Metric, Scenario
from couplinglab.settings import Key, is_list
from couplinglab.tuning.scale import scale_of

MAX_POINTS = 1024
# Values that nobody chose are at most this factor apart around the best.
_FINE = 1.35


@dataclass(frozen=True)
class Axis:
    """`values` increase. An `open` axis may be lengthened when the best lies at one of its ends.

    It `is_tuned` if its key changes the sampler and leaves the target alone.
    """

    key: str
    declared: Key
    values: tuple[float, ...]
    is_tuned: bool
    open: bool = False

    @property
    def is_logarithmic(self) -> bool:
        least = 4.1 if self.is_tuned else 8
        return self.values[0] > 0 and self.values[-1] >= least * self.values[0]

    def ends_at(self, value: float) -> bool:
        """Whether `value` is the first or the last, though the key could go further."""
        is_end = value in (self.values[0], self.values[-1])
        return is_end and not (self.declared.whole and value in (self.declared.limits or ()))

    def including(self, more: Any) -> Axis:
        return replace(self, values=tuple(sorted({*self.values, *_tidy(more, self.declared)})))

    def lengthened(self, downwards: bool, count: int) -> Axis:
        """With so many more values, each √2 times as far."""
        factors = 2 ** (np.arange(1, count + 1) / 2)
        more = self.values[0] / factors if downwards else self.values[-1] * factors
        return self.including(more)

    def refined(self, value: float) -> Axis:
        """With values halfway to the neighbours of `value`, where they are far from it."""
        at = self.values.index(value)
        near = np.array(self.values[max(at - 1, 0) : at + 2])
        more = np.sqrt(value * near[abs(np.log(near / value)) > math.log(_FINE)])
        return self.including(more)


def numeric_keys(scenario: Scenario) -> dict[str, Key]:
    """Every number that matters to `scenario`, under its dotted name, the sampler's own first."""
    names = sorted(scenario.keys, key=lambda name: name not in scenario.process.tuned)
    keys = {name: scenario.key(name) for name in names}
    keys |= {f"potential.{name}": key for name, key in scenario.potential.keys().items()}
    keys |= {f"metric.{name}": key for name, key in Metric.declared().items()}
    return {name: key for name, key in keys.items() if key.limits}


def own_keys(scenario: Scenario) -> list[str]:
    """What a sweep runs over unless it is told."""
    if not scenario.process.tuned:
        raise InputError(
            f"sampler = '{scenario.sampler}' has no setting to tune. Name a key to sweep over."
        )
    return list(scenario.process.tuned)


def read_axes(
    scenario: Scenario,
    over: str | Sequence[str] | None,
    values: Any,
    points: int | None,
    bias: float,
    between: Any = None,
) -> tuple[Axis, ...]:
    """`values` is a list for one key, and a list or None for each of two.

    Without `over`, the keys are the sampler's own.

    `between` has the ends of the first key's range. One that is None is chosen.
    """
    if over is None:
        over = own[0] if len(own := own_keys(scenario)) == 1 else own
    names = [over] if isinstance(over, str) else list(over)
    if len(names) not in (1, 2):
        raise InputError(f"over = {quoted(over)} is not allowed. Name one key, or two.")
    lists = [values] if isinstance(over, str) else [None] * len(names) if values is None else values
    if not is_list(lists) or len(lists) != len(names):
        raise InputError(f"values = {quoted(values)} needs one list for each key in over.")
    count = points or (24 if len(names) == 1 else 7)
    if between is not None and (not is_list(between) or len(between) != 2 or lists[0] is not None):
        raise InputError(
            f"between = {quoted(between)} is not allowed. Give its two ends, or else values."
        )
    ends = [(None, None) if between is None else between, (None, None)]
    axes = tuple(
        _axis(scenario, *given, count, bias) for given in zip(names, lists, ends, strict=False)
    )
    if len({axis.key for axis in axes}) < len(axes):
        raise InputError(f"over names {axes[0].key} twice. Name two different keys.")
    if (total := math.prod(len(axis.values) for axis in axes)) > MAX_POINTS:
        raise InputError(f"The sweep has {total:,} points; the limit is {MAX_POINTS:,}.")
    return axes


def _axis(
    scenario: Scenario, spelling: str, values: Any, ends: Sequence[Any], count: int, bias: float
) -> Axis:
    keys = numeric_keys(scenario)
    word = plain(str(spelling))
    name = next((n for n in keys if word in (plain(n), plain(n.partition(".")[2] or n))), None)
    if name is None:
        raise InputError(
            f"over = {quoted(spelling)} is not a number that sampler = '{scenario.sampler}' uses."
            f"{suggestion(str(spelling), keys)} Allowed: {', '.join(keys)}."
        )
    key, is_tuned = keys[name], name in scenario.process.tuned
    if values is not None:
        values = list(values) if isinstance(values, range) else values
        if not is_list(values) or not 0 < len(values) <= MAX_POINTS:
            raise InputError(
                f"values = {quoted(values)} is not allowed. List 1 to {MAX_POINTS:,} numbers."
            )
        return Axis(name, key, tuple(sorted({key.read(name, v) for v in values})), is_tuned)
    low, high = (None if end is None else key.read(name, end) for end in ends)
    is_open = is_tuned and low is None and high is None
    if low is None or high is None:
        usual = _usual_range(scenario, name, key, bias)
        # One end that is given may lie beyond the usual other end.
        beyond = 8 if is_tuned else 1
        low = min(usual[0], (high or math.inf) / beyond) if low is None else low
        high = max(usual[1], low * beyond) if high is None else high
    if low > high:
        raise InputError(f"The range of {name} runs from {low:g} down to {high:g}. Swap its ends.")
    spread = np.geomspace if low > 0 and (is_tuned or high >= 8 * low) else np.linspace
    possible = []
    for value in _tidy(spread(low, high, count), key):
        with suppress(InputError):
            scenario.replace({name: value})
            possible.append(value)
    if not possible:
        raise InputError(f"No usual value of {name} suits this scenario. Give the values.")
    return Axis(name, key, tuple(possible), is_tuned, open=is_open)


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
    if name not in scenario.process.tuned:
        return key.slider or (1, 24)
    return scenario.process.tuning_range(name, scale_of(scenario), bias)
