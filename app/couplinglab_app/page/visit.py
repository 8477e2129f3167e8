"""One browser tab: its commands, and the lab that it looks at."""

import inspect
from collections.abc import Callable
from typing import Any

from bokeh.resources import Resources

from couplinglab import InputError
from couplinglab.scenario.forms import read_link
from couplinglab_app import gallery
from couplinglab_app.page.downloads import Downloads
from couplinglab_app.page.lab import Lab, Move, notice
from couplinglab_app.page.outbox import Outbox
from couplinglab_app.page.room import Room
from couplinglab_app.page.site import Site
from couplinglab_app.page.steering import Steering
from couplinglab_app.page.store import Place
from couplinglab_app.wire import pack

# The commands that a Visit answers itself. None of them lets a follower change the room.
_OWN_COMMANDS = ("hello", "ping", "break_away", "rejoin", "clock", "gallery", "mathjax", "export")
_STEERING_COMMANDS = [
    name for name, _ in inspect.getmembers(Steering, inspect.isfunction) if name[0] != "_"
]


class Visit:
    def __init__(self, site: Site, room: Room | None, send: Callable[[Any], None]) -> None:
        self.site, self.room = site, room
        self.outbox = Outbox(site.jobs.loop, send)
        self.presenter = False
        self._downloads = Downloads(site, self.outbox.put, self._complain)
        self._lab: Lab | None = None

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
            if name in _STEERING_COMMANDS:
                self.break_away()
                getattr(Steering(self.lab, message.get("gesture", 0)), str(name))(**values)
            elif name in _OWN_COMMANDS:
                getattr(self, str(name))(**values)
            else:
                raise InputError("The page sent something unknown. Reload it.")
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

    def ping(self) -> None:
        """The answer is all that is wanted."""

    def break_away(self) -> None:
        if self.outbox.following:
            shown = self.lab.store
            self._enter(Lab(self.site, self.lab.wanted, copying=shown))

    def rejoin(self) -> None:
        if self.room:
            mine = None if self._in_room() else self.lab.wanted
            self._enter(self.room.lab)
            if mine and mine.scenario != self.lab.wanted.scenario:
                offer = {"label": "Back to mine", "link": mine.link}
                words = InputError("You are following the presenter again.")
                self.outbox.put("complaint", notice(words, mild=True, offer=offer))

    def clock(self, time: float, playing: bool, speed: float) -> None:
        if self.presenter:
            self.lab.publish(
                "clock", pack({"time": time, "playing": playing, "speed": speed}), again=True
            )

    def gallery(self) -> None:
        self.outbox.put("gallery", pack(gallery.described()))

    def mathjax(self) -> None:
        """A notebook has no server of ours from which to fetch the script."""
        if self.room is None:
            self.outbox.put(
                "mathjax", pack(Resources("inline", components=["bokeh-mathjax"]).js_raw[0])
            )

    def export(self, format: str, chart: int | str) -> None:
        self._downloads.prepare(self.lab.store, format, chart)
