"""Nothing typed or shaped is lost: the server's side."""

import base64

import pytest

from couplinglab import Scenario
from couplinglab_app.page import memory

HANDLES = ((0.0, 0.1), (1.0, 2.0), (3.0, 0.5))
LOG = "x^2 - log(x)"


def typing(me, key, text):
    return me.send("enter", key=key, text=text).settle()


@pytest.fixture
def me(guest):
    return guest().settle().change(**{"potential.name": "formula"}).settle()


def test_a_refused_formula_waits_until_both_starts_allow_it(me):
    typing(me, "y0", "[-1, 0]")
    assert "x0" in typing(me, "potential.formula", LOG).channels["notice"]["text"]
    me.change(seed=5).settle().send("move_start", chain=0, point=[0.5, 0]).settle()
    assert "y0" in me.channels["drafts"]["potential.formula"]["problem"]
    typing(me, "y0", "2, 0")
    assert (me.scenario.potential.formula, me.scenario.seed, me.channels["drafts"]) == (LOG, 5, {})


def test_a_formula_and_starts_that_need_each_other_are_accepted_together(me):
    me.change(formula="x^2 - log(-x)", x0=-1, y0=-2).settle()
    for key, text in [("x0", "1"), ("potential.formula", LOG), ("y0", "2")]:
        assert me.scenario.x0 == -1
        typing(me, key, text)
    assert (me.scenario.potential.formula, me.scenario.x0, me.channels["drafts"]) == (LOG, 1, {})


def test_a_mistake_in_one_field_holds_up_no_other_and_does_not_follow_a_link(me):
    me.send("enter", key="pairs", text="many").send("enter", key="potential.formula", text="x^4")
    me.change(seed=3).settle()
    assert (me.scenario.potential.formula, me.scenario.seed) == ("x^4", 3)
    assert list(me.channels["drafts"]) == ["pairs"]
    assert me.send("open_link", link="?pairs=64").settle().channels["drafts"] == {}


def test_the_formula_comes_back_with_its_shape_its_values_and_its_starts(me):
    mine = me.change(formula="x^2 - b log(x)", x0=1, y0=2).change(b=3).settle().scenario
    typing(me, "potential.formula", "x^2 +")
    assert me.change(**{"potential.name": "ring"}).settle().scenario.potential.name == "ring"
    assert me.change(**{"potential.name": "formula"}).settle().scenario == mine
    assert me.channels["drafts"]["potential.formula"]["text"] == "x^2 +"


def test_a_slow_browser_hears_of_a_refused_formula_as_well_as_the_one_that_runs(me):
    me.change(formula="x^4").settle().reads = False
    me.send("ping").turn().send("ping").turn()
    typing(me, "potential.formula", "x^2 + (").reads = True
    me.send("received").settle()
    heard = {news["text"] for name, news in me.channels.items() if "potential.formula" in name}
    assert heard == {"x^4", "x^2 + ("}


def test_a_step_opens_as_it_was_left_until_it_is_reset(guest):
    me = guest(link="?lesson=contraction&step=8").settle()
    fresh = me.scenario
    for undo in ({"command": "reset_step"}, {"command": "open_lesson", "afresh": True}):
        me.send("set_handles", handles=list(map(list, HANDLES))).settle().send(
            "turn", by=-2
        ).settle()
        assert me.send("turn", by=1).send("turn", by=1).settle().scenario.metric.handles == HANDLES
        where = {"course": "contraction", "step": 7} if "afresh" in undo else {}
        assert me.send(**undo, **where).settle().scenario == fresh


@pytest.mark.parametrize("content", [b"", b"\xef\xbb\xbf\r\n", b"# to do\n"])
def test_an_empty_file_changes_nothing(me, content):
    before = me.scenario
    me.send("upload", data=base64.b64encode(content).decode()).settle()
    assert "empty" in me.channels["complaint"]["text"]
    assert me.scenario == before


def test_options_undo_and_pins_outlast_other_tabs_and_a_reload(guest):
    me = guest(link="?view=race&view.show=paths&pairs=64").settle()
    for seed in (2, 3, 4):
        me.change(seed=seed).settle().send("pin")
    me.send("unpin", colour=me.visit.lab.store.pins[0].colour).send("open_view", view="").settle()
    again = guest(link=me.channels["state"]["link"], kept=me.kept).settle()
    assert again.channels["decay"] == me.channels["decay"]
    assert len(again.channels["decay"]["pins"]) == 2
    assert again.send("undo").send("undo").settle().scenario.seed == 2
    again.send("open_view", view="").settle().send("open_view", view="race").settle()
    assert "view.show=paths" in again.channels["state"]["link"]


@pytest.mark.parametrize(
    "kept",
    [3, {"undo": "?"}, {"pins": [1]}, {"pins": ["?pairs=0", "?pairs=9999999&duration=9999"]}],
    ids=str,
)
def test_damaged_storage_is_passed_over(guest, kept):
    me = guest(link="?pairs=64", kept=kept).settle().send("undo").settle()
    assert (me.scenario, me.channels["decay"]["pins"]) == (Scenario(pairs=64), [])


def test_the_undo_history_is_bounded(me, monkeypatch):
    monkeypatch.setattr(memory, "MAX_UNDO_CHARACTERS", 2000)
    for jump in range(10):
        me.change(jump=jump)
    assert 1000 < len("".join(me.settle().kept["undo"])) <= 2000
    assert me.send("undo").settle().scenario.metric.jump == 8
