"""The potential that a user types."""

from functools import cached_property
from typing import Any

import param

from couplinglab.errors import InputError, quoted
from couplinglab.formulas.parser import Formula, parse
from couplinglab.potentials.base import POTENTIALS, WrittenPotential, stiffness_key
from couplinglab.registry import plain
from couplinglab.settings import Key, match_keys, number

MAX_SLIDERS = 12


def read_formula(key: str, value: Any) -> str:
    if not isinstance(value, str):
        raise InputError(f"{key} = {quoted(value)} is not allowed. It must be a formula in quotes.")
    parse(value)
    return value


@POTENTIALS.register
class Typed(WrittenPotential):
    """Any formula in the coordinates. Its other names are further keys, 1 by default."""

    name = param.String("formula")
    title, menu_order = "Your own formula", 1000
    aliases = ("custom",)
    is_built_in = False

    formula: Any = Key("2(x^2 - 1)^2 + a x", read_formula, label="U(x) =", doc="The potential.")
    stiffness = stiffness_key("Curvature of the coordinates after the last one named.")

    def __init__(self, /, **values: Any) -> None:
        fixed = {key: values.pop(key) for key in list(values) if plain(key) in _FIXED}
        super().__init__(**fixed)
        keys = self.keys()
        if len(keys) > MAX_SLIDERS + 2:
            raise InputError(f"A formula can have at most {MAX_SLIDERS} names of its own.")
        for name in self.parsed.sliders:
            if plain(name) in _FIXED and name != "stiffness":
                raise InputError(f"A formula cannot use the name '{name}'. Choose another.")
        if not (self.parsed.head or self.parsed.uses_length):
            raise InputError(
                f"potential.formula = {quoted(self.formula)} has no coordinate."
                " Write it in x, y, z, in x1, x2, …, or in the length |x|."
            )
        given = match_keys(values, keys, self.prefix)
        self._sliders = {
            name: key.read(self.prefix + name, given.get(name, key.default))
            for name, key in keys.items()
            if name not in _FIXED
        }

    @cached_property
    def parsed(self) -> Formula:
        return parse(self.formula)

    @property
    def tex(self) -> str:
        return self.parsed.tex

    def keys(self) -> dict[str, Key]:
        sliders = {
            name: number(1.0, (-1e6, 1e6), (-4.0, 4.0), label=name, doc="A name in the formula.")
            for name in self.parsed.sliders
        }
        return {"formula": self.param.formula, **sliders, **self.declared()}

    def table(self) -> dict[str, Any]:
        return {**super().table(), **self._sliders}


_FIXED = ("name", "formula", "stiffness")
