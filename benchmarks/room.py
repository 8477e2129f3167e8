"""A full room on loopback. The server, the crowd and a real browser share the machine."""

import asyncio
import random
import threading
import time
from collections.abc import Coroutine, Iterator
from concurrent.futures import Future

import numpy as np

from benchmarks.crowd import Visitor
from benchmarks.page import probed_tab
from benchmarks.rows import Row
from tests.browser.driver import Server, Tab, chromium, free_port

SECONDS = 24
# Each explorer waits this long between changes.
PAUSE = (3, 7)


def shared_server() -> Server:
    port = free_port()
    return Server("--public-url", f"http://127.0.0.1:{port}/", port=port)


async def _arrive(visitors: list[Visitor], with_scripts: bool) -> float:
    return max(await asyncio.gather(*(v.arrive("", with_scripts) for v in visitors)))


async def _explore(visitors: list[Visitor]) -> None:
    async def one(visitor: Visitor, chance: random.Random) -> None:
        end = time.monotonic() + SECONDS
        await asyncio.sleep(chance.uniform(0, PAUSE[1]))
        while time.monotonic() < end:
            key, low, high = chance.choice([("barrier", 1, 4), ("step_size", 0.008, 0.05)])
            await visitor.ask("change", changes={key: chance.uniform(low, high)})
            await asyncio.sleep(chance.uniform(*PAUSE))

    await asyncio.gather(*(one(visitor, random.Random(i)) for i, visitor in enumerate(visitors)))


def _watch(tab: Tab, visitors: list[Visitor], what: str, notches: range) -> Iterator[Row]:
    """The real browser moves a slider every two seconds."""
    script = "n => probes.response(() => probes.set('Barrier B slider', n, 'input'), false)"
    before, frames, start = (
        [v.bytes for v in visitors],
        tab.read("stage.player.frames"),
        time.monotonic(),
    )
    times = []
    for notch in notches:
        times += tab.page.evaluate(script, notch)
        tab.page.wait_for_timeout(1000 * max(2 - times[-1], 0))
    elapsed = time.monotonic() - start
    rate = (tab.read("stage.player.frames") - frames) / elapsed
    traffic = max(v.bytes - old for v, old in zip(visitors, before, strict=True)) / elapsed / 1e3
    yield Row(f"{what}: the browser", rate, "frames/s", at_least=50)
    yield Row(f"{what}: its 95th-percentile response", np.quantile(times, 0.95), "s", at_most=0.5)
    yield Row(f"{what}: the busiest viewer", traffic, "kB/s", at_most=100)


def rows() -> Iterator[Row]:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()

    def begin(work: Coroutine) -> Future:
        return asyncio.run_coroutine_threadsafe(work, loop)

    with shared_server() as server, chromium() as browser:
        tab = probed_tab(browser, server.presenter_address)
        visitors = [Visitor(server.address) for _ in range(100)]
        yield Row(
            "Thirty arrivals at once, until all can play",
            begin(_arrive(visitors[:30], True)).result(),
            "s",
            at_most=8,
        )
        begin(_arrive(visitors[30:], False)).result()
        yield from _watch(tab, visitors, "100 followers", range(70, 70 + 2 * SECONDS, 4))
        assert min(visitor.films for visitor in visitors) > SECONDS // 3
        for visitor in visitors[30:]:
            loop.call_soon_threadsafe(visitor.leave)
        exploring = begin(_explore(visitors[:30]))
        yield from _watch(tab, visitors[:30], "30 explorers", range(124, 124 + 2 * SECONDS, 4))
        exploring.result()
        for visitor in visitors[:30]:
            loop.call_soon_threadsafe(visitor.leave)
    loop.call_soon_threadsafe(loop.stop)
