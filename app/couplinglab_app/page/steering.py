"""The commands that change a lab."""

import base64
import binascii
import secrets
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlencode

from couplinglab import InputError, Scenario
from couplinglab.files import decode
from couplinglab.potentials.base import read_potential
from couplinglab.scenario.forms import read_assignments
from couplinglab.scenario.metric import Metric
from couplinglab.settings import read_number
from couplinglab.theory.handles import pulled, tidy
from couplinglab_app.page.lab import Lab, Move
from couplinglab_app.page.store import Place


@dataclass(frozen=True)
class Steering:
    """Each public method is a command of the page. Changes of one `gesture` are undone together."""

    lab: Lab
    gesture: int = 0

    def _go(self, place: Place, key: str = "") -> None:
        self.lab.go(Move(place, self.gesture, key))

    def _set(self, changes: dict[str, Any]) -> None:
        place = self.lab.wanted
        self._go(place.running(place.scenario.replace(changes)), next(iter(changes), ""))

    def change(self, changes: dict[str, Any]) -> None:
        typed = [(key, value) for key, value in changes.items() if isinstance(value, str)]
        changes = changes | read_assignments(typed)
        self._set(changes | _needed_with(self.lab.wanted.scenario, changes))

    def move_start(self, chain: int, point: list[float]) -> None:
        key, scenario = "y0" if chain else "x0", self.lab.wanted.scenario
        old = getattr(scenario, key)
        rest = (
            old[len(point) :]
            if isinstance(old, tuple)
            else [old] * (scenario.dimension - len(point))
        )
        self._set({key: [*point, *rest]})

    def set_handles(self, handles: list[list[float]]) -> None:
        self._set({"metric.handles": tidy(Metric(handles=handles).handles)})

    def pull(self, handles: list[list[float]], index: int, value: float) -> None:
        start = Metric(handles=handles).handles
        r = start[read_number("index", index, (0, len(start) - 1), whole=True)][0]
        self._set({"metric.handles": pulled(start, r, read_number("f", value, (-1e9, 1e9)))})

    def new_seed(self) -> None:
        self._set({"seed": secrets.randbelow(1_000_000)})

    def next_pair(self) -> None:
        self.lab.store.pair = (self.lab.store.pair + 1) % self.lab.wanted.scenario.pairs

    def explain(self, time: float) -> None:
        self.lab.stage.explain(self.lab.wanted.scenario, read_number("time", time, (0, 1e9)))

    def undo(self) -> None:
        self.lab.undo()

    def pin(self) -> None:
        self.lab.pin()

    def unpin(self, colour: str) -> None:
        self.lab.store.pins = tuple(pin for pin in self.lab.store.pins if pin.colour != colour)

    def open_view(self, view: str) -> None:
        self._go(self.lab.wanted.viewing(view))

    def set_option(self, key: str, value: Any) -> None:
        place = self.lab.wanted
        self._go(place.viewing(place.view, place.options.table() | {key: value}))

    def stop_view(self) -> None:
        self.lab.view.stop()

    def act(self, index: int) -> None:
        for action in (self.lab.store.frame.actions if self.lab.store.frame else ())[
            index : index + 1
        ]:
            self._set(dict(action.changes))

    def open_lesson(self, course: str, step: int) -> None:
        if course:
            self.open_link("?" + urlencode({"lesson": course, "step": step + 1}))
        else:
            self._go(replace(self.lab.wanted, course="", step=0))

    def open_link(self, link: str) -> None:
        self._go(Place.from_link(link, self.lab.site.start, self.lab.site.courses))

    def upload(self, data: str) -> None:
        try:
            scenario = Scenario.from_toml(decode(base64.b64decode(data)))
        except (InputError, binascii.Error) as error:
            raise InputError(f"This file did not open. {error}") from error
        self._go(self.lab.wanted.running(scenario))


def _needed_with(scenario: Scenario, changes: dict[str, Any]) -> dict[str, Any]:
    """The further changes without which a choice on the page would be refused."""
    more: dict[str, Any] = {}
    shape = {
        key: value
        for key, value in changes.items()
        if key in ("potential.name", "potential.formula")
    }
    if shape:
        potential = read_potential("potential", {key[10:]: value for key, value in shape.items()})
        if potential.least_dimension > scenario.dimension:
            more["dimension"] = potential.least_dimension
        if potential.has_walls and "refresh_rate" not in scenario.keys:
            more["sampler"] = "bps"
    return more
