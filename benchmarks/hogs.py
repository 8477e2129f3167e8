"""Five visitors on loopback ask for the most that they may, while a browser presents.

They open every view and make every kind of file, hold keys down throughout, and leave in the
middle of it, three times over.
"""

import asyncio
import itertools
import threading
import time
from collections.abc import Coroutine, Iterator
from contextlib import suppress

import numpy as np
import psutil

from benchmarks.crowd import Visitor
from benchmarks.page import probed_tab
from benchmarks.room import shared_server
from benchmarks.rows import Row
from couplinglab import Scenario
from couplinglab_app.exports.formats import WRITERS
from couplinglab_app.page.site import VISITOR_BUDGET
from couplinglab_app.views.base import VIEWS
from tests.browser.driver import chromium

SINES = "x^2 + y^2 + " + " + ".join(f"sin({k}x + y)/9" for k in range(1, 29))
KINDS = (
    {"dimension": 1},
    {"sampler": "mala", "dimension": 1000, "lag": 1},
    {"formula": SINES},
    {"sampler": "bps", "dimension": 1000},
    {"sampler": "mean-field", "particles": 10_000, "dimension": 3},
)
SECONDS_A_VIEW, SECONDS_OF_FILES, SECONDS_OF_FILMS = 5, 35, 30
_SLOW = ("gif", "mp4")
KEY_REPEAT = 1 / 30
# Under this share of a core the server is idle.
IDLE = 0.05


def heaviest(keys: dict, pairs: int = 10_000_000) -> Scenario:
    scenario = Scenario.from_keys(keys | {"duration": 10})
    share = 0.98 * VISITOR_BUDGET.per_pair / scenario.cost
    longest = scenario.replace(duration=share * (10 + scenario.lag) - scenario.lag, pairs=pairs)
    return VISITOR_BUDGET.fitted(longest)


class Hog(Visitor):
    """Like the page, it sends one command at a time."""

    def __init__(self, address: str) -> None:
        super().__init__(address)
        self._turn, self.presses, self.files = asyncio.Lock(), 0, []

    async def tell(self, command: str, **values: object) -> None:
        async with self._turn:
            await super().tell(command, **values)

    # It does not wait for its film.
    ask = tell

    async def hold_keys(self, scenario: Scenario) -> None:
        """S near the end of the run, and then N."""
        for self.presses in itertools.count():
            if self.presses // 60 % 2:
                await self.tell("next_pair")
            else:
                await self.tell("explain", time=0.99 * scenario.duration)
            await asyncio.sleep(KEY_REPEAT)

    async def open_views(self, scenario: Scenario) -> None:
        for name in itertools.cycle([name for name in VIEWS if VIEWS[name].applies(scenario)]):
            await self.tell("open_view", view=name)
            await asyncio.sleep(SECONDS_A_VIEW)
            await self.tell("export", format="png", chart=0)

    async def make_files(self, formats: list[str]) -> None:
        for extension in itertools.cycle(formats):
            self.channels.pop("download", None)
            await self.tell("export", format=extension, chart="decay")
            self.files.append(extension)
            await self.until(lambda: "download" in self.channels)


async def _act(address: str, scenarios: list[Scenario], deed: str, seconds: float) -> list[Hog]:
    """Each arrives and does `deed` until the time is up. Then all leave at once."""
    hogs, formats = [Hog(address) for _ in scenarios], list(WRITERS)

    async def one(number: int, hog: Hog, scenario: Scenario) -> None:
        await hog.arrive(scenario.to_link())
        deeds = {
            "views": lambda: hog.open_views(scenario),
            "files": lambda: hog.make_files([*sorted(formats[number::5], key=_SLOW.count), "gif"]),
            "films": lambda: hog.make_files([("gif", "mp4", "html")[number % 3]]),
        }
        if deed != "views":
            await hog.until(lambda: (hog.latest("decay") or {}).get("progress") == 1)
        await asyncio.gather(hog.hold_keys(scenario), deeds[deed]())

    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await asyncio.gather(*map(one, itertools.count(), hogs, scenarios))
    for hog in hogs:
        assert hog.presses, "A visitor did not get in."
        hog.leave()
    return hogs


class Gauges:
    """Watches the server together with the processes that it has started."""

    def __init__(self, pid: int) -> None:
        self.server, self.megabytes, self.threads = psutil.Process(pid), 0.0, 0
        threading.Thread(target=self._watch, daemon=True).start()

    def _total(self, measure) -> float:
        total = 0.0
        for process in (self.server, *self.server.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                total += measure(process)
        return total

    def _watch(self) -> None:
        with suppress(psutil.NoSuchProcess):
            while True:
                size = self._total(lambda process: process.memory_info().rss / 1e6)
                self.megabytes = max(self.megabytes, size)
                self.threads = max(self.threads, self.server.num_threads())
                time.sleep(0.2)

    def load(self, seconds: float) -> float:
        """The share of a core that is used over the next seconds."""
        before = self._total(lambda process: sum(process.cpu_times()[:4]))
        time.sleep(seconds)
        return (self._total(lambda process: sum(process.cpu_times()[:4])) - before) / seconds


def rows() -> Iterator[Row]:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    kinds = [heaviest(keys) for keys in KINDS]
    most_views = max(sum(view.applies(kind) for view in VIEWS.values()) for kind in kinds)
    acts = {
        "views": (kinds, SECONDS_A_VIEW * (most_views + 1)),
        # A file needs a finished run: first five with the longest film, then one that all share.
        "files": ([Scenario(duration=12, pairs=2048, seed=k) for k in range(5)], SECONDS_OF_FILES),
        "films": ([heaviest({}, pairs=128)] * 5, SECONDS_OF_FILMS),
    }
    script = "barrier => probes.response(() => couplingLab.server.change({barrier}), false)"
    # No value comes twice, so no answer is one that was kept.
    barriers, times, loads, files = itertools.count(1.001, 0.013), [], [], set()

    with shared_server() as server, chromium() as browser:
        tab, gauges = probed_tab(browser, server.presenter_address), Gauges(server.process.pid)
        for deed, (scenarios, seconds) in acts.items():
            act: Coroutine = _act(server.address, scenarios, deed, seconds)
            acting, last = asyncio.run_coroutine_threadsafe(act, loop), time.monotonic() + seconds
            # The presenter's own work must not be mistaken for the visitors' when they have left.
            while time.monotonic() < last - 3 and not acting.done():
                times += tab.page.evaluate(script, next(barriers))
                tab.page.wait_for_timeout(1000 * max(1 - times[-1], 0))
            files.update(*(hog.files for hog in acting.result()))
            time.sleep(1)
            loads.append(gauges.load(2))
        assert "Traceback" not in server.log, server.log
    loop.call_soon_threadsafe(loop.stop)

    what = "Five heavy visitors"
    detail = f"of {len(times)}; median {np.median(times):.2f} s"
    yield Row(
        f"{what}: the presenter's 95th-percentile response",
        np.quantile(times, 0.95),
        "s",
        at_most=0.5,
        detail=detail,
    )
    detail = f"{gauges.threads} threads at most; {len(files)} of {len(WRITERS)} kinds of file"
    yield Row(f"{what}: peak memory", gauges.megabytes, "MB", at_most=1500, detail=detail)
    yield Row(
        f"{what}: CPU from a second after they leave",
        100 * max(loads),
        "% of a core",
        at_most=100 * IDLE,
        detail="after views, files and films: " + ", ".join(f"{100 * x:.0f}" for x in loads),
    )
