"""A lab that a presenter steers, from any number of tabs, and any number of people follow."""

from __future__ import annotations

import secrets
from functools import cached_property
from time import monotonic
from typing import TYPE_CHECKING, Any

from couplinglab_app.charts.wire import pack
from couplinglab_app.page.lab import Lab
from couplinglab_app.page.memory import Memory
from couplinglab_app.page.site import Site

if TYPE_CHECKING:
    from couplinglab_app.page.seat import Seat

# Seconds without a word after which the leading tab gives way to another of the presenter's.
_LEAD_SILENCE = 5.0
# Seconds that a presenter's old tab has, after a restart, to bring the lecture back.
_RETURN_GRACE = 10.0


class Room:
    def __init__(self, site: Site, address: str, secret: str) -> None:
        self.site, self.address, self._secret = site, address, secret
        # Everyone on the server, whether they follow or not.
        self.seats: set[Seat] = set()
        # Until a presenter has come, nobody is told of a room.
        self.live = False
        # Whether the presenter has chosen a place, and whether the room has got there.
        self.steered = self.begun = False
        # The presenter's tab that was last used. Its clock is the room's.
        self.lead: Seat | None = None
        self.memory = Memory(site, self._tell_presenters)
        self._clock: dict[str, Any] = {}
        # When the clock was reported, and when the leading tab last gave a sign of life.
        self._clock_taken = self._clock_heard = 0.0

    @cached_property
    def lab(self) -> Lab:
        lab = Lab(self.site, self.site.start, self.memory, favoured=True)
        lab.store.param.watch(lambda *_: self._begin() if self.steered else None, "place")
        return lab

    def admits(self, secret: str) -> bool:
        return secrets.compare_digest(secret.encode(errors="replace"), self._secret.encode())

    @cached_property
    def invitation(self) -> dict[str, str]:
        import segno

        code = segno.make_qr(self.address).svg_data_uri(scale=8, border=3, light="white")
        return {"address": self.address, "code": code}

    def open(self) -> None:
        if not self.live:
            self.live = True
            self.site.jobs.loop.call_later(_RETURN_GRACE, self._begin)
            self.tell_roles(everyone=True)

    def _begin(self) -> None:
        if not self.begun:
            self.begun = True
            # Not at once: the lab is still publishing the place.
            self.site.jobs.loop.call_soon(self._gather)

    def _gather(self) -> None:
        for seat in [seat for seat in self.seats if seat.waiting]:
            seat.rejoin()

    def hand_to(self, seat: Seat | None) -> None:
        if seat is not self.lead:
            self.lead, self._clock_heard = seat, monotonic()
            self.tell_roles()

    def hear_clock(self, seat: Seat, clock: dict[str, Any], chosen: bool) -> None:
        """A clock that was not `chosen` by the presenter is a tab's routine report."""
        is_vacant = self.lead is None or monotonic() - self._clock_heard > _LEAD_SILENCE
        if chosen or is_vacant or seat is self.lead:
            self.hand_to(seat)
            self._clock = clock
            self._clock_taken = self._clock_heard = monotonic()
            self.lab.publish("clock", self.clock(), again=True)

    def clock(self) -> str:
        """The leading tab's last report, with its age in seconds."""
        age = monotonic() - self._clock_taken
        return pack(self._clock | {"age": age} if self._clock else None)

    def part(self, seat: Seat) -> None:
        self.seats.discard(seat)
        if seat is self.lead:
            self.hand_to(None)
        self.tell_roles()

    def _tell_presenters(self, channel: str, payload: str) -> None:
        for seat in self.seats:
            if seat.presenter:
                seat.outbox.put(channel, payload)

    def tell_roles(self, everyone: bool = False) -> None:
        for seat in self.seats:
            if everyone or seat.presenter:
                seat.tell_role()
