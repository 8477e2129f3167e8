"""One experiment in progress, with everything that is shown of it."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, Protocol

import param

from couplinglab import InputError
from couplinglab_app.charts.pins import pinned
from couplinglab_app.page import feeds
from couplinglab_app.page.jobs import Lane
from couplinglab_app.page.lesson_feed import LessonFeed
from couplinglab_app.page.site import Site, TooManyPairs
from couplinglab_app.page.store import Place, Store
from couplinglab_app.stage import opening_pair
from couplinglab_app.wire import pack

MAX_HISTORY = 100


class Listener(Protocol):
    def put(self, channel: str, payload: str) -> None: ...


class Move(NamedTuple):
    """Moves of one `gesture` are undone together. `key` is the control to blame for a refusal."""

    place: Place
    gesture: int = 0
    key: str = ""
    undoing: bool = False


class Lab:
    """`channels` holds the latest payload of each, so that a newcomer can be brought up to date."""

    def __init__(self, site: Site, place: Place, copying: Store | None = None) -> None:
        self.site, self.store = site, Store()
        self.channels: dict[str, str] = {}
        self.listeners: set[Listener] = set()
        self._lanes: list[Lane] = []
        self._gesture = 0
        self._admission = self.lane(self._admit, on_error=self._refuse, keeps=False)
        feeds.StateFeed(self)
        self.stage, self.view = feeds.StageFeed(self), feeds.ViewFeed(self)
        for feed in (feeds.ProofFeed, feeds.RunFeed, feeds.DecayFeed, LessonFeed):
            feed(self)
        self._move = Move(place)
        if copying and copying.place == place:
            # It has been admitted already, and its results are still among the shared jobs.
            self.store.param.update(place=place, pair=copying.pair, pins=copying.pins)
        else:
            self.go(self._move)

    @property
    def wanted(self) -> Place:
        """The place last asked for. It becomes the store's once it has been admitted."""
        return self._move.place

    @property
    def busy(self) -> bool:
        return any(lane.busy for lane in self._lanes)

    def lane(
        self,
        on_result: Callable[[Any], None],
        on_error: Callable[[InputError], None] | None = None,
        **kind: bool,
    ) -> Lane:
        """A lane that stops with this lab."""
        self._lanes.append(Lane(self.site.jobs, on_result, on_error or self.notify, **kind))
        return self._lanes[-1]

    def close(self) -> None:
        for lane in self._lanes:
            lane.stop()
        # A lab is full of cycles, and its results are too large to wait for the collector.
        self.channels.clear()
        with param.discard_events(self.store):
            self.store.param.update(recording=None, certificate=None, decay=None, frame=None)

    def publish(self, channel: str, payload: str, *, again: bool = False) -> None:
        if again or self.channels.get(channel, "null") != payload:
            # Newcomers get the channels in the order of their latest news.
            self.channels.pop(channel, None)
            self.channels[channel] = payload
            for listener in self.listeners:
                listener.put(channel, payload)

    def notify(self, error: InputError, key: str = "", **more: Any) -> None:
        self.publish("notice", notice(error, key, **more), again=True)

    def go(self, move: Move) -> None:
        """Move to a place, unless it cannot be run here."""
        self._move, current = move, self.store.place
        same_run = current and move.place.scenario.simulated == current.scenario.simulated
        if same_run and not self._admission.busy:
            self._admit(move)
        else:
            # The checks can compile a kernel, which must not hold up the event loop.
            self.publish("checking", "true")
            self._admission.want(object(), partial(self._checked, move))

    def _checked(self, move: Move) -> Iterator[Move]:
        self.site.check(move.place.scenario)
        yield move

    def _admit(self, move: Move) -> None:
        store, earlier = self.store, self.store.place
        changes: dict[str, Any] = {"place": move.place}
        if not earlier or earlier.scenario.simulated != move.place.scenario.simulated:
            changes["pair"] = opening_pair(move.place.scenario)
        if earlier:
            self.publish("notice", "null")
            changes["keep_address"] = False
            if earlier.scenario != move.place.scenario:
                if not (move.undoing or (move.gesture and move.gesture == self._gesture)):
                    changes["history"] = (*store.history[-MAX_HISTORY:], earlier)
                self._gesture = move.gesture
        self.publish("checking", pack(move is not self._move))
        store.param.update(changes)

    def _refuse(self, error: InputError) -> None:
        self.publish("checking", "false")
        if isinstance(error, TooManyPairs):
            link = self.wanted.running(error.fitted).link
            self.notify(error, offer={"label": f"Use {error.fitted.pairs:,} pairs", "link": link})
        else:
            self.notify(error, self._move.key)
        if self.store.place:
            self._move = Move(self.store.place)
        elif self.wanted != self.site.start:
            self.store.keep_address = True
            self.go(Move(self.site.start))

    def undo(self) -> None:
        if self.store.history:
            *rest, earlier = self.store.history
            self.store.history = tuple(rest)
            self.go(Move(earlier, undoing=True))

    def pin(self) -> None:
        if result := self.store.decay:
            self.store.pins = pinned(self.store.pins, result)


def notice(error: InputError, key: str = "", **more: Any) -> str:
    """A message for the user, shown at the control `key` and its `place` if there is one."""
    return pack({"text": str(error), "key": key, "place": getattr(error, "place", None), **more})
