"""What a step's card says, chosen by the facts that it describes."""

import math
import re
from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Real
from typing import Any

from couplinglab import InputError, Scenario
from couplinglab.scenario.forms import flatten
from couplinglab_app.lessons.course import MATH, PARTS, Conditions, Step, Words
from couplinglab_app.lessons.facts import Facts
from couplinglab_app.words.markup import PLACEHOLDER, literal, quote

# Another sample changes no step's meaning.
_ALWAYS_FREE = ("seed", "pairs")


def filled(text: str, facts: Facts) -> str:
    """`text` with each {{fact}} replaced by its value, or {{fact%}} by a percentage."""

    def value(match: re.Match[str]) -> str:
        return quote(facts[match[1]], as_percentage=bool(match[2]))

    def in_prose(match: re.Match[str]) -> str:
        return f"**{literal(value(match))}**" if match[1] in facts else "…"

    def in_math(match: re.Match[str]) -> str:
        # Doubled braces are also good TeX.
        return "{" + value(match).replace("%", r"\%") + "}" if match[1] in facts else match[0]

    pieces = enumerate(MATH.split(text))
    return "".join(PLACEHOLDER.sub(in_math if i % 2 else in_prose, piece) for i, piece in pieces)


def quoted_names(words: Words) -> list[str]:
    """The facts that `words` quote outside TeX."""
    prose = (piece for part in PARTS for piece in MATH.split(getattr(words, part))[::2])
    return list(dict.fromkeys(name for piece in prose for name, _ in PLACEHOLDER.findall(piece)))


def _meets(value: Any, condition: Any) -> bool:
    if isinstance(value, tuple):
        return list(value) == condition or (len(value) == 1 and _meets(value[0], condition))
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return condition in (None, "none") or (isinstance(condition, list) and "none" in condition)
    if not isinstance(condition, list):
        return bool(value == condition)
    if condition and all(isinstance(each, Real) for each in (value, *condition)):
        return bool(condition[0] <= value <= condition[-1])
    return value in condition


def unknown_names(names: Iterable[str], facts: Facts) -> list[str]:
    unknown = [name for name in dict.fromkeys(names) if name not in facts]
    guesses = (get_close_matches(name, list(facts), n=1) for name in unknown)
    return [
        f"{name} is not a known fact" + "".join(f" (did you mean {word}?)" for word in guess)
        for name, guess in zip(unknown, guesses, strict=True)
    ]


def _broken(words: Words, facts: Facts) -> list[str]:
    return unknown_names([*quoted_names(words), *words.when], facts) + [
        f"{name} is {facts[name]}, not {condition}"
        for name, condition in words.when.items()
        if name in facts and not _meets(facts[name], condition)
    ]


def broken_claims(step: Step, facts: Facts) -> list[str]:
    """Whatever the step quotes or claims that the computed `facts` do not bear out."""
    return _broken(step.words, facts)


def _keys(scenario: Scenario) -> dict[str, Any]:
    keys = flatten(scenario.table())
    if scenario.metric.f != "custom":
        keys.pop("metric.handles", None)
    return keys


def _is_invited(step: Step, when: Conditions, scenario: Scenario) -> bool:
    """Whether `scenario` is the step's, but for its controls and the keys that `when` names."""
    free = {*_ALWAYS_FREE, *step.controls, *when}
    free |= {"metric.handles"} if "metric.f" in free else set()
    now = _keys(scenario)
    try:
        return _keys(step.scenario.replace({key: now[key] for key in now if key in free})) == now
    except InputError:
        return False


def holds(step: Step, when: Conditions, scenario: Scenario, facts: Facts) -> bool:
    return _is_invited(step, when, scenario) and not _broken(Words(when, "", "", ""), facts)


def words_for(step: Step, scenario: Scenario, facts: Facts) -> Words | None:
    """The step's words that are true of `scenario` and its `facts`, if it has any."""
    for words in (*step.cases, step.words):
        # Words that claim nothing hold for every scenario.
        is_meant = not words.when or _is_invited(step, words.when, scenario)
        if is_meant and not _broken(words, facts):
            return words
    return None
