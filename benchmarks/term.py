"""A shared server is sent 5,000 formulas, each of another shape, so that each is compiled."""

import asyncio
import itertools
from collections.abc import Iterator

import numpy as np
import psutil

from benchmarks.crowd import Visitor
from benchmarks.room import shared_server
from benchmarks.rows import Row

TERMS = [f"{f}({x})" for f in ("sin", "cos", "tanh", "abs") for x in ("x", "y", "x + y", "x - y")]


def shapes() -> Iterator[str]:
    """Sums of ever more terms. Their numbers are data, and would not make a new shape."""
    for size in itertools.count(1):
        for terms in itertools.combinations(TERMS, size):
            yield " + ".join(["x^2 + y^2", *terms])


async def _type(address: str, server: psutil.Process, count: int) -> list[tuple[float, float]]:
    visitor, sizes = Visitor(address), []
    await visitor.arrive("?pairs=64&duration=1&f=linear")
    for formula in itertools.islice(shapes(), count):
        before = visitor.latest("film")["run"]
        await visitor.tell("change", changes={"potential.formula": formula})
        await asyncio.wait_for(
            visitor.until(lambda b=before: visitor.latest("film")["run"] != b), 60
        )
        others = sum(child.memory_info().rss for child in server.children())
        sizes.append((server.memory_info().rss / 1e6, others / 1e6))
    visitor.leave()
    return sizes


def rows(count: int = 5000) -> Iterator[Row]:
    with shared_server() as server:
        sizes = np.array(
            asyncio.run(_type(server.address, psutil.Process(server.process.pid), count))
        )
        assert "Traceback" not in server.log, server.log
    fifths = sizes[:, 0].reshape(5, -1).mean(axis=1)
    detail = "mean MB in each fifth: " + ", ".join(f"{size:.0f}" for size in fifths)
    what = f"{count:,} shapes of formula"
    ratio = fifths[4] / fifths[2]
    yield Row(f"{what}: memory, last fifth over third", ratio, "×", at_most=1.03, detail=detail)
    yield Row(f"{what}: the compiling process, at most", sizes[:, 1].max(), "MB", at_most=500)
