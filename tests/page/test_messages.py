import threading

from hypothesis import given, settings
from hypothesis import strategies as st

from couplinglab.scheduling.scheduler import tasks_under_way
from couplinglab_app.page import messages, visit

WORDS = st.sampled_from(["", "x", "x0", "pairs", "seed", "metric.handles", "potential", "?", "//["])
LEAVES = st.none() | st.booleans() | st.integers(-3, 3) | st.just(10**400) | st.floats() | WORDS
ANYTHING = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=2)
)


def commands():
    for name, owner in visit.COMMANDS.items():
        method = getattr(owner, name)
        hints = messages._declared(method)[1]
        typed = {str: WORDS, int: st.integers(-3, 3) | st.just(10**400), float: st.floats()}
        values = {
            key: typed.get(hint, ANYTHING) | ANYTHING
            for key, hint in hints.items()
            if key != "return"
        }
        if name not in ("mathjax", "gallery"):
            yield st.fixed_dictionaries(
                {"command": st.just(name), "values": st.fixed_dictionaries(values)}
            )


def test_no_message_raises(guest):
    me = guest().settle()

    @settings(max_examples=1200)
    @given(st.one_of(*commands(), ANYTHING))
    def handle(message):
        me.visit.handle(message)
        me.turn(0)

    handle()


def test_a_wrong_message_is_answered_and_changes_nothing(guest):
    me = guest().settle()
    before = me.scenario
    me.send("change", changes=[1]).settle()
    assert me.channels["complaint"]["text"] == messages.UNKNOWN
    assert me.scenario == before


def test_holding_the_step_key_piles_up_no_threads(guest):
    me = guest(link="?pairs=1&duration=50000")
    me.until(lambda: "film" in me.channels)
    before, counts = threading.active_count(), []
    for press in range(150):
        me.send("explain", time=49_000 + press).turn(0.03)
        counts.append(threading.active_count())
    assert max(counts) <= before + 4
    me.visit.close()
    me.until(lambda: not tasks_under_way())
