"""How often a checked interval is given, how often it covers, and what the checks cost."""

import time
from collections.abc import Iterator
from unittest.mock import patch

import numpy as np

from benchmarks.rows import Row
from couplinglab import Scenario, mixing
from couplinglab.estimates import pilot
from couplinglab.potentials import basins
from tests.estimates.targets import HARD, SOUND

_SEEDS, _MOST_SECONDS = range(100, 140), 15


def _counts(table: dict) -> tuple[int, int, int, str]:
    """Runs, intervals given and intervals that cover. A slow target gets fewer seeds."""
    runs, covered, never = 0, [], []
    for name, (scenario, observable, mean) in table.items():
        start, before = time.perf_counter(), len(covered)
        for seed in _SEEDS:
            result, runs = mixing(scenario.replace(seed=seed), observable), runs + 1
            if result.trusted:
                covered.append(result.expectation.estimate.low <= mean)
                covered[-1] &= mean <= result.expectation.estimate.high
            if time.perf_counter() - start > _MOST_SECONDS:
                break
        never += [name] * (len(covered) == before)
    return runs, len(covered), sum(covered), ", ".join(never)


def _seconds(scenario: Scenario, observable: str) -> float:
    """For five seeds. The search for basins is made anew for each, as for a new target."""
    start = time.perf_counter()
    for seed in range(5):
        basins._basins.cache_clear()
        mixing(scenario.replace(seed=seed), observable, threads=1)
    return time.perf_counter() - start


def _slowdown(scenario: Scenario, observable: str) -> float:
    checked = min(_seconds(scenario, observable) for _ in range(2))
    with (
        patch("couplinglab.estimates.mixing.review", lambda *_: ((), 0.0)),
        patch.object(pilot, "unfilled_share", lambda *_: 0.0),
    ):
        return checked / min(_seconds(scenario, observable) for _ in range(2))


def rows() -> Iterator[Row]:
    for kind, table in (("hard", HARD), ("sound", SOUND)):
        runs, given, covered, never = _counts(table)
        what = f"{len(table)} {kind} targets"
        least = 0.9 if kind == "sound" else None
        detail = f"{given} of {runs}" + f"; none on: {never}" * bool(never)
        yield Row(
            f"{what}: runs with an interval", given / runs, "share", at_least=least, detail=detail
        )
        yield Row(f"{what}: intervals that cover", covered / given, "share", at_least=0.9)
    for pairs in (512, 16384):
        cases = {name: (case.replace(pairs=pairs), g) for name, (case, g, _) in SOUND.items()}
        # At this precision the checks find its first lag too short, and it is run again.
        mended = [name for name, case in cases.items() if mixing(*case).mended]
        ratios = [_slowdown(*case) for name, case in cases.items() if name not in mended]
        what = f"Time with the checks over time without, {pairs:,} pairs: worst sound target"
        detail = f"median {np.median(ratios):.2f}"
        detail += f"; run again with a longer lag, and left out: {', '.join(mended)}" * bool(mended)
        yield Row(what, max(ratios), "×", at_most=2, detail=detail)
