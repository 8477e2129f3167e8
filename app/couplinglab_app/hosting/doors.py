"""Who gets a page and a connection, and how fast they may use it."""

import asyncio
import contextlib
import logging
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import urlsplit

from bokeh.server.urls import per_app_patterns
from panel.io.server import DocHandler, WSHandler

MAX_TABS, MAX_TABS_AN_ADDRESS = 400, 300
# Each opening of a tab asks for a page and then for a connection.
OPENINGS_A_SECOND = 10
MAX_MESSAGE_BYTES = 2_000_000
# A page waits for its answers, so it never has more than a few messages unread.
MAX_UNREAD_MESSAGES, MAX_UNREAD_BYTES = 100, 3 * MAX_MESSAGE_BYTES
# A visitor's messages get this share of the event loop's time, after a first burst of seconds.
_LOOP_SHARE, _LOOP_BURST = 0.08, 0.4
# The seconds that Bokeh takes over a fragment, roughly.
_READING, _READING_A_BYTE = 1e-4, 1e-7
_FRAGMENTS_A_MESSAGE = 3
_POLICY_VIOLATION = 1008
_log = logging.getLogger("couplinglab")


class Allowance:
    """It grows by `rate` a second, up to `burst`."""

    def __init__(self, rate: float, burst: float) -> None:
        self._rate, self._burst, self._full_at = rate, burst, 0.0

    @property
    def left(self) -> float:
        return self._burst - max(self._full_at - time.monotonic(), 0.0) * self._rate

    def spend(self, amount: float) -> None:
        self._full_at = max(self._full_at, time.monotonic()) + amount / self._rate


class Doors:
    """`owed(document)` is the time that a tab's commands have taken since it was last asked.

    It is None for a tab that need not leave time for others.
    """

    def __init__(self, origins: set[str], owed: Callable[[Any], float | None]) -> None:
        self.origins, self.owed = origins, owed
        self.tabs: Counter[str] = Counter()
        self._openings: dict[str, Allowance] = {}

    def refusal(self, address: str) -> str:
        """Why this address cannot have another page or connection now, if it cannot."""
        burst = 2 * MAX_TABS_AN_ADDRESS
        self._openings = {key: own for key, own in self._openings.items() if own.left < burst}
        openings = self._openings.setdefault(address, Allowance(2 * OPENINGS_A_SECOND, burst))
        if self.tabs[address] >= MAX_TABS_AN_ADDRESS:
            return f"This server takes {MAX_TABS_AN_ADDRESS} tabs from one address. Close some."
        if self.tabs.total() >= MAX_TABS:
            return f"This server is full: it takes {MAX_TABS} tabs. Try again in a moment."
        if openings.left < 1:
            return (
                f"This server opens {OPENINGS_A_SECOND} tabs a second for one address."
                " Try again in a moment."
            )
        openings.spend(1)
        return ""

    @contextlib.contextmanager
    def fitted(self) -> Iterator[None]:
        """A Bokeh server that is made meanwhile has these doors, and no other way to a session."""
        theirs = list(per_app_patterns)
        per_app_patterns[:] = [
            (route, type(kind.__name__, (kind,), {"doors": self}))
            for route, kind in (("/ws", _Socket), ("/?", _Page))
        ]
        try:
            yield
        finally:
            per_app_patterns[:] = theirs


def _turned_away(handler: Any) -> bool:
    if reason := handler.doors.refusal(handler.request.remote_ip):
        _log.warning("A tab was refused. %s", reason)
        handler.set_status(503)
        handler.set_header("Content-Type", "text/plain; charset=utf-8")
        handler.set_header("Retry-After", "5")
        handler.finish(reason)
    return bool(reason)


class _Page(DocHandler):
    async def prepare(self) -> None:
        if not _turned_away(self):
            await super().prepare()


class _Socket(WSHandler):
    doors: Doors

    def initialize(self, *arguments: Any, **named: Any) -> None:
        super().initialize(*arguments, **named)
        self._unread: deque[str | bytes] = deque()
        self._reader: asyncio.Task[None] | None = None
        self._loop_time = Allowance(_LOOP_SHARE, _LOOP_BURST)
        self._is_in = False

    async def prepare(self) -> None:
        if not _turned_away(self):
            await super().prepare()

    def check_origin(self, origin: str) -> bool:
        # Bokeh's own check cannot read IPv6 addresses, but knows wildcards.
        with contextlib.suppress(ValueError):
            return urlsplit(origin).hostname in self.doors.origins or super().check_origin(origin)
        return False

    def open(self, *arguments: Any, **named: Any) -> Any:
        self._is_in = True
        self.doors.tabs += Counter([self.request.remote_ip])
        # A message is three small writes, which Nagle's algorithm would hold back for 40 ms.
        self.set_nodelay(True)
        return super().open(*arguments, **named)

    async def _async_open(self, token: str) -> None:
        await super()._async_open(token)
        if not self._is_in:
            # It closed meanwhile, and its session would never be dropped.
            super().on_close()

    def on_message(self, fragment: str | bytes) -> None:
        if self._is_in:
            self._unread.append(fragment)
            too_many = len(self._unread) > _FRAGMENTS_A_MESSAGE * MAX_UNREAD_MESSAGES
            if too_many or sum(map(len, self._unread)) > MAX_UNREAD_BYTES:
                self._throw_out()
            elif self._reader is None or self._reader.done():
                self._reader = asyncio.ensure_future(self._read())

    async def _read(self) -> None:
        while self._unread:
            fragment = self._unread.popleft()
            await super().on_message(fragment)
            session = self._is_in and self.connection and self.connection.session
            if session and (owed := self.doors.owed(session.document)) is not None:
                self._loop_time.spend(owed + _READING + _READING_A_BYTE * len(fragment))
                await asyncio.sleep(max(-self._loop_time.left / _LOOP_SHARE, 0))

    def _throw_out(self) -> None:
        reason = (
            f"A tab can have at most {MAX_UNREAD_MESSAGES} messages, or"
            f" {MAX_UNREAD_BYTES:,} bytes, waiting to be read."
        )
        _log.warning("A tab was disconnected. %s", reason)
        self.close(_POLICY_VIOLATION, reason)
        self.on_close()

    def on_close(self) -> None:
        if self._is_in:
            self._is_in = False
            self._unread.clear()
            self.doors.tabs -= Counter([self.request.remote_ip])
            super().on_close()
