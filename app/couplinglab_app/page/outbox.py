"""What is waiting to go to one browser."""

import asyncio
from collections.abc import Callable
from typing import Any

from couplinglab_app.page.jobs import soon

_MOST_UNACKNOWLEDGED = 2
# A follower gets this many bytes a second, after a first burst, however wildly the presenter drags.
FOLLOWER_RATE, _BURST = 90_000, 400_000
# A follower's news waits this many seconds, so that it goes in one message, after the presenter's.
_GATHERING = 0.25


class Outbox:
    """Holds only the latest payload of each channel, and sends no faster than the browser reads."""

    def __init__(self, loop: asyncio.AbstractEventLoop, send: Callable[[Any], None]) -> None:
        self._loop, self._send = loop, send
        self._waiting: dict[str, str] = {}
        self._answered = self._scheduled = False
        self._unacknowledged = 0
        self._paid_until = 0.0
        self.following = False

    def put(self, channel: str, payload: str) -> None:
        # The presenter's mistakes are not for the room.
        if not (self.following and channel in ("notice", "drafts")):
            self._waiting.pop(channel, None)
            self._waiting[channel] = payload
            self._schedule()

    def answer(self) -> None:
        """Tell the browser that its last command was dealt with."""
        self._answered = True
        self._schedule()

    def acknowledged(self) -> None:
        self._unacknowledged = max(self._unacknowledged - 1, 0)
        self._schedule()

    def _schedule(self) -> None:
        ready = (self._waiting or self._answered) and self._unacknowledged < _MOST_UNACKNOWLEDGED
        if ready and not self._scheduled:
            self._scheduled = True
            delay = max(self._paid_until - self._loop.time(), _GATHERING) * self.following
            soon(self._loop, self._loop.call_later, delay, self._flush)

    def _flush(self) -> None:
        message = {"channels": list(self._waiting.items()), "answered": self._answered}
        if self.following:
            earliest = self._loop.time() - _BURST / FOLLOWER_RATE
            cost = sum(map(len, self._waiting.values())) / FOLLOWER_RATE
            self._paid_until = max(self._paid_until, earliest) + cost
        self._waiting, self._answered, self._scheduled = {}, False, False
        self._unacknowledged += 1
        self._send(message)
