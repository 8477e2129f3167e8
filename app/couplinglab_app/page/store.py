"""The state of one lab."""

from __future__ import annotations

from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlencode

import param

from couplinglab import InputError, Scenario
from couplinglab.registry import choose
from couplinglab.scenario import Metric
from couplinglab.scenario.forms import query_of, read_link
from couplinglab.settings import Settings, read_number
from couplinglab_app.views.base import VIEWS, NoOptions

if TYPE_CHECKING:
    from collections.abc import Mapping

    from couplinglab_app.lessons import Course, Step


@dataclass(frozen=True)
class Place:
    """All that an address holds: the experiment, the open view, and the step of a course."""

    scenario: Scenario
    view: str = ""
    options: Settings = NoOptions()  # noqa: RUF009  (it cannot be changed)
    course: str = ""
    step: int = 0

    @classmethod
    def of(cls, step: Step, course: str = "", index: int = 0) -> Place:
        return cls(step.scenario, course=course, step=index).viewing(step.view, step.options)

    @classmethod
    def from_link(cls, link: str, start: Place, courses: Mapping[str, Course]) -> Place:
        """The place that `link` names. What it leaves out is as in its lesson's step or `start`."""
        keys, asked = read_link(link), dict(parse_qsl(query_of(link)))
        place = start
        # A saved experiment opens even where its course or its view is not to be had.
        optional = suppress(InputError) if "saved" in asked else nullcontext()
        if keys:
            place = cls(Scenario.from_keys(keys))
        with optional:
            if "lesson" in asked:
                course = choose("lesson", asked["lesson"], dict.fromkeys(courses, ()))
                steps = courses[course].steps
                index = read_number("step", asked.get("step", 1), (1, len(steps)), whole=True) - 1
                place = (
                    replace(place, course=course, step=index)
                    if keys
                    else cls.of(steps[index], course, index)
                )
        with optional:
            if "view" in asked:
                options = {
                    key[5:]: value for key, value in asked.items() if key.startswith("view.")
                }
                place = place.viewing(asked["view"], options)
        return place

    def viewing(self, name: str, options: Mapping[str, Any] | None = None) -> Place:
        """The same place with a view open, if that view applies here."""
        view = VIEWS.find(name) if name else None
        if view is None or not view.applies(self.scenario):
            return replace(self, view="", options=NoOptions())
        return replace(self, view=view.name, options=view.options(**options or {}))

    def running(self, scenario: Scenario) -> Place:
        return replace(self, scenario=scenario).viewing(self.view, self.options.table())

    @cached_property
    def view_subject(self) -> tuple[str, Scenario, Settings] | None:
        """All that the open view depends on."""
        if not self.view:
            return None
        metric = self.scenario.metric if VIEWS[self.view].uses_metric else Metric()
        return self.view, self.scenario.replace(metric=metric), self.options

    @cached_property
    def link(self) -> str:
        extra = {f"view.{key}": value for key, value in self.options.table().items()}
        extra = {"view": self.view, **extra} if self.view else {}
        extra |= {"lesson": self.course, "step": self.step + 1} if self.course else {}
        return self.scenario.to_link() + "&" * bool(extra) + urlencode(extra)


class Store(param.Parameterized):
    """What the user has chosen, and what has been computed from it so far."""

    place = param.Parameter(doc="A Place.")
    pair = param.Integer(0, doc="The featured pair.")
    pins = param.Parameter((), doc="Earlier decay curves.")
    chapter = param.String("", doc="Changes with each move that the browser's Back should undo.")
    keep_address = param.Boolean(False, doc="Whether the address holds a link that did not open.")

    recording = param.Parameter(doc="The latest Recording. It can lag behind `place`.")
    certificate = param.Parameter(doc="The latest Certificate. It can lag behind `place`.")
    decay = param.Parameter(doc="The latest Decay. It can lag behind `place`.")
    frame = param.Parameter(doc="The open view's latest Frame for `place`, or None.")

    @property
    def scenario(self) -> Scenario:
        return self.place.scenario
