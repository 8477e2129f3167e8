"""Each ends in a working page, with the scenario and the hand-made f intact."""

import signal

import pytest
from playwright.sync_api import expect

from couplinglab import Scenario
from tests.browser.driver import Server, free_port

MINE = Scenario(pairs=2000, seed=9, metric={"handles": [[0, 0.2], [1, 2.2], [2, 1.5], [4, 0.2]]})


def assert_recovered(tab):
    assert tab.wait_for_recovery().scenario == MINE
    assert tab.type_into("Seed", "10").scenario == MINE.replace(seed=10)
    tab.page.close()


def test_without_the_server_the_stage_plays_save_works_and_typing_is_kept(new_tab):
    with Server(port=free_port()) as server:
        tab = new_tab().open(server.address + MINE.replace(seed=8).to_link())
        tab.page.get_by_label("Seed", exact=True).fill("9")
        with server.down(tab):
            expect(tab.page.locator(".notice")).to_contain_text("out of reach")
            assert tab.is_moving()
            assert Scenario.from_file(tab.download("Save$", "Scenario")) == MINE.replace(seed=8)
            tab.page.get_by_role("button", name="Save", exact=True).click()
            expect(tab.page.get_by_role("button", name="GIF")).to_be_disabled()
        assert_recovered(tab)


def test_a_connection_that_goes_silent_as_after_sleep(new_tab):
    with Server() as server:
        tab = new_tab().open(server.address + MINE.to_link())
        tab.page.evaluate("window.beforeTheFault = true")
        server.process.send_signal(signal.SIGSTOP)
        try:
            tab.page.evaluate("for (let i = 0; i < 6; i++) couplingLab.server.beat()")
            expect(tab.page.locator(".notice")).to_contain_text("out of reach")
        finally:
            server.process.send_signal(signal.SIGCONT)
        assert_recovered(tab)


def test_a_slow_connection_with_a_wild_slider(visit):
    tab = visit(MINE.to_link())
    slow = {
        "offline": False,
        "latency": 400,
        "downloadThroughput": 150_000,
        "uploadThroughput": 20_000,
    }
    session = tab.context.new_cdp_session(tab.page)
    session.send("Network.enable")
    session.send("Network.emulateNetworkConditions", slow)
    box = tab.page.get_by_label("Barrier B slider").bounding_box()
    tab.page.mouse.move(box["x"] + 50, box["y"] + 5)
    tab.page.mouse.down()
    for share in [0.9, 0.1] * 6 + [1.2]:
        tab.page.mouse.move(box["x"] + share * box["width"], box["y"] + 5, steps=4)
        assert tab.read("server.waiting.length") <= 2
    tab.page.mouse.up()
    assert tab.settle().scenario == MINE.replace(barrier=8)


def test_a_tab_that_was_frozen_carries_on(visit):
    tab = visit(MINE.to_link())
    session = tab.context.new_cdp_session(tab.page)
    session.send("Debugger.enable")
    session.send("Debugger.pause")
    tab.page.wait_for_timeout(3000)
    session.send("Debugger.disable")
    assert tab.is_moving()
    assert tab.type_into("Seed", "10").scenario == MINE.replace(seed=10)


@pytest.mark.parametrize(
    ("link", "words"),
    [
        (MINE.to_link()[:200], "cut short"),
        (MINE.to_link().replace("seed=9", "seed=<b>"), "seed = '<b>'"),
        (MINE.to_link().replace("version=1", "version=2"), "newer"),
        (MINE.replace(pairs=10**7, duration=1e5).to_link(), "would fit"),
    ],
    ids=["truncated", "damaged", "newer", "huge"],
)
def test_a_bad_link_is_explained_and_stays_in_the_address(visit, link, words):
    tab = visit(link)
    expect(tab.page.locator(".notice")).to_contain_text(words)
    assert tab.is_moving()
    assert tab.page.evaluate("location.search") == link.replace("<", "%3C").replace(">", "%3E")
