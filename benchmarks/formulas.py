"""Typed formulas: their speed beside a built-in and beside NumPy, and the wait for a new one."""

import math
import statistics
import time
from collections.abc import Iterator

import numpy as np

from benchmarks.rows import Row, best_seconds
from couplinglab import Scenario, certify, simulate

RUN = Scenario(potential="quartic", pairs=8192, duration=10.0)
ELEMENTARY = "x^2/2 + 2exp(-x^2) + log(1 + y^2) + y^2/2 + sin(x y)"
# Each has another shape, so each is compiled afresh.
NEW_TEXTS = (
    "x^4 - 3x^2 + y^2 + xy",
    "(|x|^2 - 1)^2 + 0.3x1",
    "x^2/2 + 2cos(3x) + y^2",
    "log(cosh(2x)) + exp(-y^2) + y^2",
    "(x^2 + y - 1)^2 + (x + y^2 - 2)^2",
)


def _with_numpy(scenario: Scenario) -> None:
    """The same coupled Euler steps on ELEMENTARY, with its gradient worked out by hand."""
    random, h = np.random.Generator(np.random.SFC64(1)), scenario.step_size
    tile = 2048
    for _ in range(scenario.pairs // tile):
        points = np.repeat(scenario.starts.T[:, :, None], tile, axis=2)
        for _ in range(round(scenario.duration / h)):
            x, y = points
            wave = np.cos(x * y)
            slopes = x - 4 * x * np.exp(-x * x) + y * wave, 2 * y / (1 + y * y) + y + x * wave
            x -= h / 2 * slopes[0]
            y -= h / 2 * slopes[1]
            gap, noise = (
                points[:, 0] - points[:, 1],
                math.sqrt(h) * random.standard_normal((2, tile)),
            )
            square, along = np.einsum("ip,ip->p", gap, gap), np.einsum("ip,ip->p", gap, noise)
            apart = h * random.standard_exponential(tile) < square / 2 + along
            points[:, 0] += noise
            points[:, 1] = points[:, 0] - gap * (apart * (1 + 2 * along / (square + 1e-300)))


def _seconds(scenario: Scenario) -> float:
    return best_seconds(lambda: simulate(scenario, threads=1))


def _waits(text: str) -> tuple[float, float]:
    """From the text to a first block of pairs, and to its rate as well."""
    start = time.perf_counter()
    scenario = RUN.replace(formula=text, pairs=128)
    simulate(scenario)
    simulated = time.perf_counter()
    certify(scenario)
    return simulated - start, time.perf_counter() - start


def rows() -> Iterator[Row]:
    steps, unit = RUN.pairs * RUN.duration / RUN.step_size / 1e6, "million pair-steps/s"
    for sampler in ("euler", "mala"):
        built_in = RUN.replace(sampler=sampler)
        typed = built_in.replace(formula="2(x^2 - 1)^2 + 2y^2")
        ours, theirs = steps / _seconds(typed), steps / _seconds(built_in)
        yield Row(f"Typed quartic well, {sampler}", ours, unit, "built-in", theirs, at_least=0.8)

    typed = RUN.replace(formula=ELEMENTARY)
    ours, theirs = steps / _seconds(typed), steps / best_seconds(lambda: _with_numpy(typed), 2)
    yield Row("Typed formula with exp, log and sin", ours, unit, "NumPy", theirs, at_least=2)

    _waits("cosh(x) + cos(y) + y^2")
    first, rated = map(statistics.median, zip(*map(_waits, NEW_TEXTS), strict=True))
    yield Row("New formula to first result", first, "s", at_most=0.3)
    yield Row("New formula to first result and rate", rated, "s", at_most=0.5)
    renumbered = _waits("x^4 - 5x^2 + y^2 + xy")[0]
    yield Row("Other numbers in a formula, to first result", renumbered, "s", at_most=0.05)
