"""How soon the Tune view shows its first points and its advice, and where its optima lie."""

import time
from collections.abc import Iterator
from contextlib import closing

import numpy as np

from benchmarks.rows import Row
from couplinglab import Scenario, Sweep, tune
from couplinglab_app.views.base import VIEWS


def _waits(scenario: Scenario) -> tuple[float, float]:
    view, start, times = VIEWS["tune"], time.perf_counter(), []
    with closing(view.draw(scenario, view.options())) as frames:
        for frame in filter(None, frames):
            times.append(time.perf_counter() - start)
            if frame.facts["recommended"] is not None:
                return times[0], times[-1]
    raise RuntimeError("The sweep recommended nothing.")


def _summit(sweep: Sweep, measure: str) -> float:
    """The top of a parabola through the measure, on log scales."""
    x, y = np.log([(point.value, point[measure].value) for point in sweep.points]).T
    bend, slope, _ = np.polyfit(x, y, 2)
    return float(np.exp(-slope / (2 * bend)))


def rows() -> Iterator[Row]:
    for sampler, key in (("euler", "step_size"), ("mala", "step_size"), ("bps", "refresh_rate")):
        # The view remembers a finished sweep, so each run has its own seed. The first warms up.
        waits = [_waits(Scenario(sampler=sampler, seed=seed)) for seed in range(4)]
        first, advice = np.median(waits[1:], axis=0).tolist()
        what = f"Tune, 24 values of {key}, {sampler} on the default well"
        yield Row(f"{what}: first points", first, "s", at_most=0.5)
        yield Row(f"{what}: recommendation", advice, "s", at_most=3.0)

    gaussian = Scenario(dimension=100, potential="gaussian", x0=0, start_spread=1, pairs=256)
    gaussian = gaussian.replace(stiffness=1)
    steps = np.geomspace(0.42, 0.8, 6)
    sweep = tune(gaussian.replace(sampler="mala", lag=60), "step_size", steps, rates=False)
    accepted = [point["acceptance"].value for point in sweep.points]
    best = float(np.interp(_summit(sweep, "ess_per_gradient"), steps, accepted))
    what = "Gaussian, d = 100: MALA's acceptance at the most effective samples per gradient"
    yield Row(what, best, "share", at_least=0.52, at_most=0.63)

    unit_speed = gaussian.replace(sampler="bps", velocity="sphere", lag=800)
    sweep = tune(unit_speed, "refresh_rate", [0.4, 0.75, 1.4, 2.6, 4.9], rates=False, effort=4)
    what = "Gaussian, d = 100: BPS's refresh rate with the most effective samples of U per time"
    yield Row(what, _summit(sweep, "energy_ess_per_time"), "rate", at_least=1.15, at_most=1.75)
