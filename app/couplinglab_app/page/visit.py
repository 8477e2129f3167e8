"""One browser tab: its commands, and the lab that it looks at."""

import base64
import binascii
import inspect
import secrets
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from bokeh.resources import Resources

from couplinglab import InputError, Scenario
from couplinglab.files import decode
from couplinglab.potentials.base import read_potential
from couplinglab.scenario.forms import read_assignments, read_link
from couplinglab.scenario.metric import Metric
from couplinglab.settings import read_number
from couplinglab.theory.handles import pulled, tidy
from couplinglab_app import gallery
from couplinglab_app.page.downloads import Downloads
from couplinglab_app.page.lab import Lab, Move, notice
from couplinglab_app.page.outbox import Outbox
from couplinglab_app.page.room import Room
from couplinglab_app.page.site import Site
from couplinglab_app.page.store import Place
from couplinglab_app.wire import pack

_COMMANDS: dict[str, tuple[Callable[..., None], bool]] = {}


def command(steers: bool) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Offer a method to the browser. Before one that `steers`, a follower leaves the room."""

    def register(method: Callable[..., None]) -> Callable[..., None]:
        _COMMANDS[method.__name__] = method, steers
        return method

    return register


class Visit:
    def __init__(self, site: Site, room: Room | None, send: Callable[[Any], None]) -> None:
        self.site, self.room = site, room
        self.outbox = Outbox(site.jobs.loop, send)
        self.presenter = False
        self._downloads = Downloads(site, self.outbox.put, self._complain)
        self._lab: Lab | None = None
        self._gesture = 0

    @property
    def lab(self) -> Lab:
        if self._lab is None:
            raise InputError("The page has not said hello. Reload it.")
        return self._lab

    def handle(self, message: dict[str, Any]) -> None:
        name, values = message.get("command"), message.get("values") or {}
        if name == "received":
            self.outbox.acknowledged()
            return
        self.outbox.answer()
        try:
            method, steers = _COMMANDS[str(name)]
            inspect.signature(method).bind(self, **values)
        except (KeyError, TypeError):
            self._complain(InputError("The page sent something unknown. Reload it."))
            return
        try:
            if steers:
                self.break_away()
            self._gesture = message.get("gesture", 0)
            method(self, **values)
        except InputError as error:
            self._complain(error, values.get("key") or next(iter(values.get("changes", ())), ""))

    def _complain(self, error: InputError, key: str = "") -> None:
        self.outbox.put("complaint", notice(error, key))

    def close(self) -> None:
        self._leave_lab()
        self._downloads.stop()
        if self.room:
            self.room.visits.discard(self)
            self.room.tell_roles()

    def _in_room(self) -> bool:
        return self.room is not None and self._lab is self.room.lab

    def _leave_lab(self) -> None:
        if self._lab:
            self._lab.listeners.discard(self.outbox)
            if not self._in_room():
                self._lab.close()
        self._lab, self.outbox.following = None, False

    def _enter(self, lab: Lab) -> None:
        self._leave_lab()
        self._lab = lab
        self.outbox.following = self._in_room() and not self.presenter
        self.tell_role()
        lab.listeners.add(self.outbox)
        for channel, payload in ({"lesson": "null", "notice": "null"} | lab.channels).items():
            self.outbox.put(channel, payload)
        if self.room:
            self.room.tell_roles()

    def tell_role(self) -> None:
        room = self.room
        role: dict[str, Any] = {"presenter": self.presenter, "following": self.outbox.following}
        if room and self.presenter:
            role["followers"] = sum(visit.outbox.following for visit in room.visits)
            role["invitation"] = room.invitation
        self.outbox.put("role", pack(role | {"live": room is not None and room.live}))

    @command(steers=False)
    def hello(self, link: str, secret: str, joins: bool) -> None:
        """`joins` is true for a bare address, and for one that was following."""
        room, problem = self.room, None
        try:
            place = Place.from_link(link, self.site.start, self.site.courses)
        except InputError as error:
            place, problem = self.site.start, InputError(f"This link did not open. {error}")
        if room:
            room.visits.add(self)
            self.presenter = room.admits(secret)
        if room and self.presenter:
            room.live = True
            room.tell_roles(everyone=True)
            self._enter(room.lab)
            if not problem and (read_link(link) or place != self.site.start):
                self.lab.go(Move(place))
        else:
            self._enter(room.lab if room and joins and not problem else Lab(self.site, place))
        if problem:
            self.lab.store.keep_address = not self.presenter
            self.lab.notify(problem)
        elif secret and not self.presenter:
            self._complain(InputError("This presenter's link is not, or no longer, the right one."))

    @command(steers=False)
    def ping(self) -> None:
        """The answer is all that is wanted."""

    @command(steers=False)
    def break_away(self) -> None:
        if self.outbox.following:
            shown = self.lab.store
            self._enter(Lab(self.site, self.lab.wanted, copying=shown))

    @command(steers=False)
    def rejoin(self) -> None:
        if self.room:
            mine = None if self._in_room() else self.lab.wanted
            self._enter(self.room.lab)
            if mine and mine.scenario != self.lab.wanted.scenario:
                offer = {"label": "Back to mine", "link": mine.link}
                words = InputError("You are following the presenter again.")
                self.outbox.put("complaint", notice(words, mild=True, offer=offer))

    @command(steers=False)
    def clock(self, time: float, playing: bool, speed: float) -> None:
        if self.presenter:
            self.lab.publish(
                "clock", pack({"time": time, "playing": playing, "speed": speed}), again=True
            )

    def _go(self, place: Place, key: str = "") -> None:
        self.lab.go(Move(place, self._gesture, key))

    def _set(self, changes: dict[str, Any]) -> None:
        place = self.lab.wanted
        self._go(place.running(place.scenario.replace(changes)), next(iter(changes), ""))

    @command(steers=True)
    def change(self, changes: dict[str, Any]) -> None:
        typed = [(key, value) for key, value in changes.items() if isinstance(value, str)]
        changes = changes | read_assignments(typed)
        self._set(changes | _room_for(self.lab.wanted.scenario, changes))

    @command(steers=True)
    def move_start(self, chain: int, point: list[float]) -> None:
        key, scenario = "y0" if chain else "x0", self.lab.wanted.scenario
        old = getattr(scenario, key)
        rest = (
            old[len(point) :]
            if isinstance(old, tuple)
            else [old] * (scenario.dimension - len(point))
        )
        self._set({key: [*point, *rest]})

    @command(steers=True)
    def set_handles(self, handles: list[list[float]]) -> None:
        self._set({"metric.handles": tidy(Metric(handles=handles).handles)})

    @command(steers=True)
    def pull(self, handles: list[list[float]], index: int, value: float) -> None:
        start = Metric(handles=handles).handles
        r = start[read_number("index", index, (0, len(start) - 1), whole=True)][0]
        self._set({"metric.handles": pulled(start, r, read_number("f", value, (-1e9, 1e9)))})

    @command(steers=True)
    def new_seed(self) -> None:
        self._set({"seed": secrets.randbelow(1_000_000)})

    @command(steers=True)
    def next_pair(self) -> None:
        self.lab.store.pair = (self.lab.store.pair + 1) % self.lab.wanted.scenario.pairs

    @command(steers=True)
    def explain(self, time: float) -> None:
        self.lab.stage.explain(self.lab.wanted.scenario, read_number("time", time, (0, 1e9)))

    @command(steers=True)
    def undo(self) -> None:
        self.lab.undo()

    @command(steers=True)
    def pin(self) -> None:
        self.lab.pin()

    @command(steers=True)
    def unpin(self) -> None:
        self.lab.store.pins = ()

    @command(steers=True)
    def open_view(self, view: str) -> None:
        self._go(self.lab.wanted.viewing(view))

    @command(steers=True)
    def set_option(self, key: str, value: Any) -> None:
        place = self.lab.wanted
        self._go(place.viewing(place.view, place.options.table() | {key: value}))

    @command(steers=True)
    def stop_view(self) -> None:
        self.lab.view.stop()

    @command(steers=True)
    def act(self, index: int) -> None:
        for action in (self.lab.store.frame.actions if self.lab.store.frame else ())[
            index : index + 1
        ]:
            self._set(dict(action.changes))

    @command(steers=True)
    def open_lesson(self, course: str, step: int) -> None:
        if course:
            self.open_link(f"?lesson={course}&step={step + 1}")
        else:
            self._go(replace(self.lab.wanted, course="", step=0))

    @command(steers=True)
    def open_link(self, link: str) -> None:
        self._go(Place.from_link(link, self.site.start, self.site.courses))

    @command(steers=True)
    def upload(self, data: str) -> None:
        try:
            scenario = Scenario.from_toml(decode(base64.b64decode(data)))
        except (InputError, binascii.Error) as error:
            raise InputError(f"This file did not open. {error}") from error
        self._go(self.lab.wanted.running(scenario))

    @command(steers=False)
    def gallery(self) -> None:
        self.outbox.put("gallery", pack(gallery.described()))

    @command(steers=False)
    def mathjax(self) -> None:
        """A notebook has no server of ours from which to fetch the script."""
        if self.room is None:
            self.outbox.put(
                "mathjax", pack(Resources("inline", components=["bokeh-mathjax"]).js_raw[0])
            )

    @command(steers=False)
    def export(self, format: str, chart: int | str) -> None:
        self._downloads.prepare(self.lab.store, format, chart)


def _room_for(scenario: Scenario, changes: dict[str, Any]) -> dict[str, Any]:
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
