"""Courses: TOML files of steps, each a few sentences beside a live scenario."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import couplinglab_assets
from couplinglab import InputError, Scenario
from couplinglab.errors import quoted
from couplinglab.files import read_text
from couplinglab.scenario.forms import flatten, read_toml, write_toml
from couplinglab.settings import match_keys
from couplinglab_app.markup import shown
from couplinglab_app.views.base import view_for

_PLACEHOLDER = re.compile(r"\{\{\s*([A-Za-z_]\w*)\s*(%?)\s*\}\}")
_KINDS: dict[type, str] = {str: "text", dict: "a table", list: "a list"}


@dataclass(frozen=True)
class Step:
    """`claims` maps a fact to its value, or to the least and the greatest that it may be."""

    title: str
    scenario: Scenario
    text: str = ""
    task: str = ""
    answer: str = ""
    # Keys whose controls stand in the lesson's card.
    controls: Sequence[str] = ()
    view: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)
    claims: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Course:
    title: str
    summary: str
    steps: tuple[Step, ...]


def _typed(table: Mapping[str, Any], kinds: Mapping[str, type]) -> dict[str, Any]:
    values = match_keys(table, kinds)
    for key, value in values.items():
        if not isinstance(value, kinds[key]):
            raise InputError(
                f"{key} = {quoted(value)} is not allowed. It must be {_KINDS[kinds[key]]}."
            )
    return values


def _step(number: int, table: Any) -> Step:
    kinds = dict.fromkeys(("title", "text", "task", "answer", "view"), str)
    tables = dict.fromkeys(("scenario", "options", "claims"), dict)
    try:
        if not isinstance(table, dict):
            raise InputError("It must begin with [[step]].")
        values = _typed(table, kinds | tables | {"controls": list})
        values["scenario"] = Scenario.from_keys(values.get("scenario", {}))
        known = flatten(values["scenario"].table())
        values["controls"] = list(
            match_keys(dict.fromkeys(map(str, values.get("controls", ()))), known)
        )
        if values.get("view"):
            view = view_for(values["scenario"], values["view"])
            values |= {
                "view": view.name,
                "options": view.options.checked(values.get("options", {})),
            }
    except InputError as error:
        raise InputError(f"Step {number}: {error}") from error
    return Step(values.pop("title", f"Step {number}"), **values)


def course_from_toml(text: str, name: str = "Course") -> Course:
    values = _typed(read_toml(text), {"title": str, "summary": str, "step": list})
    if not values.get("step"):
        raise InputError("A course needs at least one [[step]].")
    steps = tuple(_step(number, table) for number, table in enumerate(values["step"], 1))
    return Course(values.get("title", name), values.get("summary", ""), steps)


def read_course(path: str | Path) -> Course:
    text = read_text(path)
    try:
        return course_from_toml(text, Path(path).stem)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


@cache
def built_in_courses() -> dict[str, Course]:
    paths = sorted((couplinglab_assets.FOLDER / "lessons").glob("*.toml"))
    return {path.stem.partition("-")[2]: read_course(path) for path in paths}


def step_as_toml(scenario: Scenario, view: str, options: Mapping[str, Any]) -> str:
    """One step, which is a course by itself and can be pasted at the end of another."""
    step: dict[str, Any] = {"title": "New step", "text": "The proven rate is {{rate}}.", "task": ""}
    step |= {"view": view, "options": dict(options)} if view else {}
    return write_toml({"step": [step | {"scenario": scenario.table()}]})


def filled(text: str, facts: Mapping[str, Any]) -> str:
    """`text` with each {{fact}} replaced by its value, or {{fact%}} by a percentage."""

    def value(match: re.Match[str]) -> str:
        name, percent = match.groups()
        if name not in facts:
            return "…"
        is_share = percent and isinstance(facts[name], float | int)
        return f"**{shown(100.0 * facts[name]) + '%' if is_share else shown(facts[name])}**"

    return _PLACEHOLDER.sub(value, text)


def broken_claims(step: Step, facts: Mapping[str, Any]) -> list[str]:
    """Whatever the step quotes or claims that the computed `facts` do not bear out."""
    names = {match[1] for match in _PLACEHOLDER.finditer(step.text + step.task + step.answer)}
    broken = [f"{name} is not a known fact" for name in names - set(facts)]
    for name, claim in step.claims.items():
        value = facts.get(name)
        is_range = isinstance(claim, list) and isinstance(value, float | int)
        if not (claim[0] <= value <= claim[-1] if is_range else value == claim):
            broken.append(f"{name} is {value}, not {claim}")
    return broken
