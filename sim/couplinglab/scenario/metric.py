"""The [metric] table: which distance ρ is measured."""

from itertools import pairwise
from typing import Any

from couplinglab.errors import InputError, quoted
from couplinglab.formulas.parser import parse
from couplinglab.potentials.typed import read_formula
from couplinglab.settings import Key, Settings, choice, is_list, number, read_number

MAX_HANDLES = 32
MAX_BEND = 1e4

Handles = tuple[tuple[float, float], ...]


def _read_handles(key: str, value: Any) -> Handles:
    if not is_list(value) or not all(is_list(row) and len(row) == 2 for row in value):
        raise InputError(f"{key} = {quoted(value)} is not allowed. Write [[r, bend], ...].")
    if len(value) > MAX_HANDLES:
        raise InputError(f"{key} has {len(value):,} entries; the limit is {MAX_HANDLES}.")
    handles = sorted(
        (read_number(f"r in {key}", r, (0, 1e6)), read_number(f"bend in {key}", q, (0, MAX_BEND)))
        for r, q in value
    )
    for (left, _), (right, _) in pairwise(handles):
        if right - left < 1e-9:
            raise InputError(f"{key} has two handles at r = {left:g}. Each needs its own r.")
    return tuple(handles)


def _read_weight(key: str, value: Any) -> str:
    text = read_formula(key, value)
    if names := parse(text).sliders:
        raise InputError(f"{key} = {quoted(text)} uses '{names[0]}'. Put a number in its place.")
    return text


class Metric(Settings):
    """ρ(x, y) = f(|x − y|) + (jump + lyapunov·(V(x) + V(y)))·1{x ≠ y}."""

    prefix = "metric."

    f = choice(
        {
            "optimal": ("optimised", "optimized", "best"),
            "eberle": (),
            "linear": ("identity",),
            "cubic": (),
            "custom": (),
        },
        label="f",
        doc="The concave function of distance.",
    )
    handles: Any = Key((), _read_handles, doc="The points [r, −f″/f′] of a custom f.")
    jump = number(0.0, (0.0, 1e6), (0.0, 1.0), doc="Added to ρ until the pair meets.")
    lyapunov = number(0.0, (0.0, 1e6), (0.0, 0.2), label="Lyapunov", doc="The weight of V in ρ.")
    lyapunov_function: Any = Key("|x|^2", _read_weight, label="V(x) =", doc="The function V.")

    def __init__(self, /, **values: Any) -> None:
        values = self.checked(values)
        if values.get("handles"):
            values.setdefault("f", "custom")
        super().__init__(**values)
        if self.f == "custom" and not self.handles:
            raise InputError("metric.f = 'custom' needs metric.handles = [[r, bend], ...].")

    def table(self) -> dict[str, Any]:
        return {key: value for key, value in super().table().items() if value != ()}


def read_metric(key: str, value: Any) -> Metric:
    if isinstance(value, Metric):
        return value
    return Metric(**value) if isinstance(value, dict) else Metric(f=value)
