"""Twenty minutes in which 500 tabs open, try scenarios of their own, and close."""

import asyncio
import random
from collections.abc import Iterator

import numpy as np
import psutil

from benchmarks.crowd import Visitor
from benchmarks.room import shared_server
from benchmarks.rows import Row

TABS, SECONDS = 500, 1200


async def _soak(address: str, process: psutil.Process) -> list[float]:
    chance, sizes = random.Random(0), []

    async def tab() -> None:
        visitor = Visitor(address)
        await visitor.arrive()
        sampler = chance.choice(["euler", "euler", "mala", "bps"])
        changes = {"sampler": sampler, "pairs": 4096, "barrier": chance.uniform(1, 4)}
        await visitor.ask("change", changes=changes)
        await asyncio.sleep(1)
        visitor.leave()

    for _ in range(TABS):
        await asyncio.gather(tab(), asyncio.sleep(SECONDS / TABS))
        sizes.append(process.memory_info().rss / 1e6)
    return sizes


def rows() -> Iterator[Row]:
    with shared_server() as server:
        process = psutil.Process(server.process.pid)
        quarters = np.reshape(asyncio.run(_soak(server.address, process)), (4, -1)).mean(axis=1)
        detail = "mean MB in each quarter: " + ", ".join(f"{size:.0f}" for size in quarters)
        yield Row(
            "Memory, last quarter over third",
            quarters[3] / quarters[2],
            "×",
            at_most=1.03,
            detail=detail,
        )
        process.cpu_percent(15)
        yield Row("Idle CPU afterwards", process.cpu_percent(20), "% of a core", at_most=1)
        assert "Traceback" not in server.log, server.log
