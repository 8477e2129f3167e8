import numpy as np
import pytest
from scipy import stats

from couplinglab import Scenario, simulate
from couplinglab.samplers.velocity.explanation import climb
from couplinglab.samplers.velocity.film import Replay
from couplinglab.samplers.velocity.flight import Kind

BPS = Scenario(sampler="bps", pairs=160)


def test_the_film_is_the_runs_own_pair_with_every_corner():
    meetings = simulate(BPS).meeting_times
    pair = 128 + int(np.argmax((meetings[128:] > 8) & np.isfinite(meetings[128:])))
    film = BPS.process.film(pair, 20.0, BPS.pairs)
    assert film.velocities and film.met_at == meetings[pair]
    between = Replay(BPS.process, pair).points((film.times[1:] + film.times[:-1]) / 2)
    assert np.allclose(between, (film.path[1:] + film.path[:-1]) / 2, atol=1e-9)
    (aim,) = (mark for mark in film.marks if mark.text == "aim" and mark.end == film.met_at)
    assert np.allclose(film.path[film.times == film.met_at], aim.at)
    assert {"spoilt by a bounce", "velocities not coupled"} <= {mark.text for mark in film.marks}


def test_a_bounce_is_marked_by_the_tangent_of_the_level_set():
    film = BPS.replace(coupling="independent").process.film(0, 20.0, BPS.pairs)
    lines = np.array([(m.at, m.to) for m in film.marks if m.kind == "dashed" and m.role == "x"])
    gradients = BPS.potential.evaluate(lines.mean(axis=1))[1]
    assert len(lines) > 5
    assert np.allclose((gradients * (lines[:, 1] - lines[:, 0])).sum(axis=1), 0, atol=1e-9)


@pytest.mark.parametrize("changes", [{}, {"sampler": "zig-zag"}, {"rate_cap": 2.0}], ids=str)
def test_the_gauges_budgets_are_exponential(changes):
    replay = Replay(BPS.replace(changes).process, 0)
    events = replay.events(0.0, 300.0)
    times = events["time"][(events["kind"] == Kind.BOUNCE) & (events["chain"] == 0)]
    spent, budgets = np.array([climb(replay, events, 0, time, 0.0) for time in times]).T
    assert np.allclose(spent, budgets) and len(budgets) > 200
    assert stats.kstest(budgets, "expon").pvalue > 1e-3


def test_single_steps_visit_every_event_in_turn():
    times = np.unique(Replay(BPS.process, 3).events(0.0, 8.0)["time"])
    time = 0.0
    for expected in times[times > 0]:
        moment = BPS.process.explain(3, time)
        shares = [mark.share for mark in moment.marks if mark.kind == "gauge"]
        assert moment.time == expected
        assert (max(shares) == pytest.approx(1)) == ("and bounces" in moment.caption)
        time = moment.time


@pytest.mark.parametrize(
    "changes",
    [
        {"dimension": 1, "velocity": "sphere"},
        {"potential": "box", "width": 0.01, "dimension": 4},
        {"sampler": "zig-zag", "dimension": 200, "lag": 1.0},
        {"refresh_rate": 0, "formula": "0 x", "dimension": 1},
        {"refresh_rate": 500, "coupling": "independent"},
        {"formula": "x^1.5", "x0": 1, "y0": 0.5},
        {"x0": 1, "y0": 1, "pairs": 1},
    ],
    ids=str,
)
def test_awkward_scenarios_have_a_modest_film_and_a_next_event(changes):
    scenario = BPS.replace({"pairs": 8} | changes)
    film = scenario.process.film(0, 20.0, scenario.pairs)
    assert len(film.marks) <= 460 and len(film.times) < 12_000
    assert (np.diff(film.times) > 0).all() and (film.times[0], film.times[-1]) == (0, 20)
    assert all(len(mark.at) == film.path.shape[2] for mark in film.marks)
    for time in (0.0, 19.0):
        moment = scenario.process.explain(0, time)
        assert moment.time > time and moment.caption
