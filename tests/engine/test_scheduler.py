import multiprocessing
import os
import threading
import time
from concurrent.futures import CancelledError

import numpy as np
import pytest

from couplinglab import Scenario, mixing, simulate
from couplinglab.samplers.base import SAMPLERS
from couplinglab.scheduling import scheduler, slices
from couplinglab.scheduling.scheduler import Errand, limited_to, pause, tasks_under_way


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


@pytest.fixture(autouse=True)
def patient_scheduler(monkeypatch):
    """However slow the machine, no task is taken to be stuck. None is left behind."""
    monkeypatch.setattr(scheduler, "_LONGEST_HOLD", 1e3)
    until(lambda: not tasks_under_way())
    yield
    until(lambda: not tasks_under_way())


def forever(laps):
    while True:
        laps.append(None)
        time.sleep(0.002)
        pause()


def test_long_tasks_share_the_turns_and_never_exceed_them():
    inside, most, laps = [], [], [[] for _ in range(5)]

    def work(own):
        while True:
            inside.append(None)
            most.append(len(inside))
            time.sleep(0.002)
            own.append(inside.pop())
            pause()

    with limited_to(2), Errand(5) as errand:
        errand.seconds = 100
        for own in laps:
            errand.submit(work, own)
        until(lambda: min(map(len, laps)) > 30)
    assert max(most) == 2


def test_an_errand_has_only_so_many_tasks_under_way():
    with Errand(2) as errand:
        futures = [errand.submit(forever, []) for _ in range(50)]
        until(lambda: futures[1].running())
        assert tasks_under_way() == 2
    assert all(future.cancelled() for future in futures[2:])
    with pytest.raises(CancelledError):
        futures[0].result(60)


def test_threads_are_bounded_and_favoured_work_still_gets_one(monkeypatch):
    monkeypatch.setattr(scheduler, "MOST_UNDER_WAY", 4)
    with limited_to(1):
        crowd = [Errand(favoured=False) for _ in range(40)]
        for errand in crowd:
            errand.submit(forever, [])
        until(lambda: tasks_under_way() == 4)
        assert Errand().submit(tasks_under_way).result(60) == 5
        for errand in crowd:
            errand.shutdown()


def test_fresh_work_does_not_wait_for_old_work_that_will_not_pause():
    release = threading.Event()
    with limited_to(1), Errand() as old:
        old.seconds = 100
        stuck = old.submit(release.wait, 60)
        assert Errand().submit(stuck.done).result(60) is False
        release.set()


@pytest.mark.parametrize("run", [simulate, mixing])
def test_cancelling_reaches_the_tasks_that_a_task_started(run):
    long = Scenario(pairs=256, lag=1, duration=4e6)
    with limited_to(1), Errand() as errand:
        future = errand.submit(run, long)
        until(lambda: tasks_under_way() == 2)
    with pytest.raises(CancelledError):
        future.result(60)


@pytest.mark.parametrize("sampler", ["euler", "mean-field", "bps"])
@pytest.mark.parametrize("what", ["explain", "film"])
def test_a_long_replay_is_cancelled_midway(sampler, what, monkeypatch):
    scenario, pauses = Scenario(sampler=sampler, pairs=1, particles=16, duration=1e5), []

    def counted():
        pauses.append(None)
        if len(pauses) == 15:
            errand.shutdown()
        pause()

    monkeypatch.setattr(slices, "pause", counted)
    with Errand() as errand, pytest.raises(CancelledError):
        errand.submit(getattr(scenario.process, what), 0, 9e4, *[1] * (what == "film")).result(300)
    assert len(pauses) == 15


@pytest.mark.parametrize(
    "keys",
    [
        *({"sampler": sampler} for sampler in SAMPLERS),
        *({"sampler": sampler, "lag": 0.7} for sampler in ("mala", "bps")),
        # Chains are thrown beyond the horizon here, and some come back before they are seen.
        {"formula": "2x^2 + 1e-2/x^2 + y^2", "step_size": 0.4, "duration": 200},
    ],
    ids=str,
)
def test_the_length_of_slices_changes_nothing(keys, monkeypatch):
    scenario = Scenario.from_keys({"duration": 1.5, "dimension": 3, "particles": 5} | keys)
    times, found = scenario.process.times(0.0, scenario.duration, 3), []
    for seconds in (0.0, 1e9):
        monkeypatch.setattr(slices, "SLICE_SECONDS", seconds)
        ensemble = scenario.process.start(range(128))
        found.append((vars(ensemble.advance(times, 2)), vars(ensemble.outcome())))
    np.testing.assert_equal(*found)


def _unmet(scenario):
    return simulate(scenario).unmet[-1]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_can_simulate():
    scenario = Scenario(pairs=200, duration=2)
    here = _unmet(scenario)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(_unmet, [scenario]).get(60) == here
