"""Sentences and titles that are chosen by the numbers which they describe."""

import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from couplinglab_app.words.markup import PLACEHOLDER, quote


@dataclass(frozen=True)
class Claim:
    """`words` quote facts as {{name}} or {{name%}}. `holds` reads them as attributes."""

    words: str
    holds: Callable[[Any], object] = lambda _: True


# Words that are always true, a claim, or alternatives of which the first that holds is said.
Choice = str | Claim | tuple[str | Claim, ...]


class _Unknown(Exception):
    """A fact is None or NaN."""


class _Known:
    def __init__(self, facts: Mapping[str, Any]) -> None:
        self._facts = facts

    def __getattr__(self, name: str) -> Any:
        value = self._facts[name]
        if value is None or (isinstance(value, float) and math.isnan(value)):
            raise _Unknown
        return value


def _first_true(choice: Choice, known: _Known) -> str:
    def value(match: re.Match[str]) -> str:
        return quote(getattr(known, match[1]), as_percentage=bool(match[2]))

    for option in choice if isinstance(choice, tuple) else (choice,):
        claim = option if isinstance(option, Claim) else Claim(option)
        with suppress(_Unknown):
            if claim.holds(known):
                return PLACEHOLDER.sub(value, claim.words)
    return ""


def say(facts: Mapping[str, Any], *choices: Choice) -> str:
    """What is true of `facts`. Words that quote or test a fact that is None or NaN are not said."""
    return " ".join(filter(None, (_first_true(choice, _Known(facts)) for choice in choices)))
