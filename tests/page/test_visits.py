import base64
import gc
import random
import threading
import weakref

import pytest

from couplinglab import Scenario
from couplinglab_app.page import feeds, jobs
from couplinglab_app.page.room import Room

HANDLES = [[0, 0.1], [1, 2], [3, 0.5]]


@pytest.fixture
def runs(monkeypatch):
    """The scenarios that are simulated."""
    started, real = [], feeds.simulate_gradually
    monkeypatch.setattr(
        feeds, "simulate_gradually", lambda s, **k: started.append(s) or real(s, **k)
    )
    return started


def test_editing_f_never_simulates_again(guest, runs):
    me = guest().settle()
    before = me.visit.lab.store.decay.mean_rho[0]
    me.send("set_handles", handles=HANDLES).settle().send(
        "pull", handles=HANDLES, index=1, value=0.5
    )
    me.settle().change(f="eberle", jump=0.3).settle()
    assert me.visit.lab.store.decay.mean_rho[0] != before
    assert len(runs) == 1


def test_everyone_on_one_scenario_shares_one_run(guest, runs):
    for visitor in [guest(link="?seed=7&pairs=500") for _ in range(5)]:
        assert visitor.settle().channels["decay"]["progress"] == 1
    assert len(runs) == 1


def test_a_gesture_is_undone_as_one(guest):
    me = guest().settle()
    start = me.scenario
    for barrier in (1, 1.5, 3):
        me.send("change", gesture=1, changes={"barrier": barrier}).settle()
    assert me.change(seed=2).settle().send("undo").settle().scenario == start.replace(barrier=3)
    assert me.send("undo").settle().scenario == start


def test_a_wild_slider_and_switches_mid_run_end_on_the_last_wish(guest):
    me, threads = guest().settle().send("set_handles", handles=HANDLES), []
    me.change(pairs=50_000)
    for i in range(150):
        me.change(barrier=1 + i / 50, sampler=("euler", "mala", "bps")[i % 3]).turn(0.001)
        threads.append(threading.active_count())
    me.change(pairs=100).settle()
    assert (me.scenario.sampler, me.scenario.potential.barrier) == ("bps", 3.98)
    assert me.channels["decay"]["scenario"] == me.channels["state"]["scenario"]
    assert me.scenario.metric.handles == tuple(map(tuple, HANDLES))
    assert max(threads) < 30


@pytest.mark.parametrize("value", ["nan", "inf", "0", "-1", "1e400", "", "<b>"])
def test_a_bad_value_is_blamed_on_its_field_and_changes_nothing(guest, value):
    me = guest().settle().send("set_handles", handles=HANDLES).settle()
    before = me.scenario
    assert me.change(step_size=value).settle().channels["complaint"]["key"] == "step_size"
    assert me.scenario == before


@pytest.mark.parametrize(
    "keys",
    [
        {"x0": "1", "y0": "1"},
        {"pairs": 1},
        {"barrier": 50},
        {"step_size": 1e4},
        {"x0": "1e6"},
        {"duration": 1e-6},
    ],
    ids=str,
)
@pytest.mark.parametrize("sampler", ["euler", "mala", "mean-field"])
def test_extremes_still_give_a_whole_page(guest, sampler, keys):
    me = guest().settle().change(sampler=sampler, **keys).settle().send("explain", time=0).settle()
    assert not me.channels["notice"]
    assert me.scenario == me.scenario.replace(sampler=sampler, **keys)
    assert len({me.channels[name]["scenario"] for name in ("state", "decay", "proof")}) == 1
    assert me.channels["moment"]["film"] == me.channels["film"]["name"]


def test_too_much_is_refused_with_what_would_fit(guest):
    me = guest().settle().change(pairs=5_000_000, duration=100).settle()
    assert me.scenario.pairs == 256
    assert "pairs = 500000 would fit" in me.channels["notice"]["text"]
    assert Scenario.from_link(me.channels["notice"]["offer"]["link"]).pairs == 500_000


def test_the_heaviest_allowed_run_does_not_stop_another_visitor(guest):
    heavy = guest(link="?pairs=2500000")
    heavy.until(lambda: "decay" in heavy.channels)
    assert guest(link="?seed=3&pairs=1000").settle().channels["decay"]["progress"] == 1
    assert heavy.channels["decay"]["progress"] < 1


@pytest.mark.parametrize(
    ("content", "words"),
    [(b"\xff\xd8\xff", "not UTF-8"), (b"a,b\n1,2", "not valid TOML"), (b"version = 9", "newer")],
)
def test_a_wrong_upload_changes_nothing(guest, content, words):
    me = guest().settle().send("set_handles", handles=HANDLES).settle()
    before = me.scenario
    me.send("upload", data=base64.b64encode(content).decode()).settle()
    assert words in me.channels["complaint"]["text"]
    assert me.scenario == before


def test_a_browser_that_stops_reading_is_sent_nothing_more_and_then_catches_up(guest):
    me = guest(reads=False).settle()
    for seed in range(2, 8):
        me.change(seed=seed).settle()
    assert me.messages == 2
    me.reads = True
    assert me.send("received").settle().scenario.seed == 7
    assert me.messages == 3


def test_a_followers_attempts_to_steer_change_nothing(site, guest):
    room = Room(site, "http://localhost/", "secret")
    presenter, bystander = guest(room, secret="secret").settle(), guest(room).settle()
    shown = dict(room.lab.channels)
    attempts = {
        "change": {"changes": {"barrier": 5}},
        "set_handles": {"handles": HANDLES},
        "open_view": {"view": "one-step"},
        "clock": {"time": 3, "playing": False, "speed": 1},
        "explain": {"time": 0},
        **{name: {} for name in ("next_pair", "new_seed", "pin", "undo")},
    }
    for command, values in attempts.items():
        guest(room, secret="guess").send(command, **values).settle()
    assert room.lab.channels == shown
    presenter.change(barrier=3).settle()
    bystander.until(lambda: bystander.scenario.potential.barrier == 3)


def test_a_closed_visit_leaves_nothing_and_kept_results_are_bounded(site, guest, monkeypatch):
    monkeypatch.setattr(jobs, "MAX_KEPT_BYTES", 2_000_000)
    me = guest().settle()
    for seed in range(12):
        me.change(seed=seed).settle()
    lab = weakref.ref(me.visit.lab)
    me.visit.close()
    me.turn(0.05)
    gc.collect()
    assert lab() is None
    assert 0 < site.jobs.kept_bytes <= 2_000_000


@pytest.mark.parametrize("seed", range(2))
def test_a_random_walk_over_the_controls_finds_no_fault(guest, seed):
    chance, me, taken = random.Random(seed), guest().settle(), 0
    for _ in range(70):
        state = me.channels["state"]
        fields = [field for group in state["controls"] for field in group["fields"]]
        field = chance.choice(
            [f for f in fields + state["options"] if f["key"] not in ("pairs", "duration")]
        )
        value = chance.choice(["0", "-1", "1e9", "x^2", "[2]", "0.5"])
        if field["choices"]:
            value = chance.choice(list(field["choices"]))
        elif field["slider"] and chance.random() < 0.8:
            low, high = field["slider"]
            value = low + (min(high, 20) - low) * chance.random() ** 2
            value = round(value) if field["whole"] else value
        if field in state["options"]:
            me.send("set_option", key=field["key"], value=value)
        else:
            me.change(**{field["key"]: value})
        others = [
            ("open_view", {"view": chance.choice(list(state["tabs"]))}),
            ("change", {"changes": {"sampler": chance.choice(list(fields[0]["choices"]))}}),
            ("set_handles", {"handles": [[r, chance.uniform(0, 3)] for r in range(4)]}),
            ("move_start", {"chain": 0, "point": [chance.uniform(-2, 2)]}),
            ("explain", {"time": chance.uniform(0, 5)}),
            (
                "act",
                {"label": chance.choice([*(me.channels.get("view") or {}).get("actions", ()), ""])},
            ),
            *((name, {}) for name in ("undo", "pin", "next_pair", "stop_view")),
        ]
        command, values = chance.choice(others)
        me.send(command, **values).turn(0.15)
        taken += me.channels["state"]["link"] != state["link"]
        assert Scenario.from_toml(me.scenario.to_toml()) == me.scenario
    assert taken > 25


def test_a_job_that_will_not_yield_is_left_behind(site, guest):
    results, release = [], threading.Event()
    lane = jobs.Lane(site.jobs, results.append, results.append)
    lane.want("stuck", lambda: iter([release.wait(60)]))
    lane.want("next", lambda: iter(["next"]))
    guest().until(lambda: results)
    release.set()
    assert results == ["next"]
