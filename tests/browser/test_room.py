"""A lecture with a room of students, and what goes wrong in one."""

import os

import pytest
from playwright.sync_api import expect

from tests.browser.driver import PHONE, Server, free_port

COURSE = """
[[step]]
answer = "One."
scenario = { dimension = 1, pairs = 64, duration = 200, metric.f = "eberle" }
[[step]]
answer = "Two."
scenario = { dimension = 1, pairs = 64, duration = 200, metric.handles = [[0, 1], [1, 2], [3, 1]] }
"""
SAFARI_16 = "delete URLSearchParams.prototype.size; delete Array.prototype.with"
HIDE = """Object.defineProperty(document, "hidden", { value: true });
window.requestAnimationFrame = () => 0; null"""


def shared_server(folder, **options):
    (folder / "course.toml").write_text(COURSE)
    port = free_port()
    address = f"http://127.0.0.1:{port}/"
    course = str(folder / "course.toml")
    return Server("--public-url", address, "--lesson", course, port=port, **options)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    environment = os.environ | {"COUPLINGLAB_SECRET": "a+b /%41&c#"}
    with shared_server(tmp_path_factory.mktemp("room"), env=environment) as server:
        yield server
        assert "Traceback" not in server.log, server.log


@pytest.fixture
def presenter(server, new_tab):
    tab = new_tab().open(server.presenter_address)
    assert tab.read("channels.role.presenter")
    tab.read("server.send('open_lesson', {course: 'course', step: 0, afresh: true})")
    return tab.settle()


def answer(tab):
    return tab.page.locator(".lesson details .prose")


def set_clock(tab, **clock):
    tab.page.evaluate("clock => couplingLab.stage.control(clock)", clock)


def test_after_a_restart_everyone_is_back_at_the_step_with_the_lecturers_f(new_tab, tmp_path):
    with shared_server(tmp_path) as server:
        lecturer, student = (new_tab(reduced_motion="reduce") for _ in range(2))
        lecturer.open(server.presenter_address).click("Next step").click("Pin")
        made = lecturer.drag("Bend handle 2", 0, 20).scenario
        lecturer.page.keyboard.press("a")
        assert student.open(server.address).scenario == made
        with server.down(lecturer, student):
            # The lecturer is the last to be back.
            lecturer.page.route("**/health", lambda route: route.abort())
            server.start()
            assert student.wait_for_recovery().scenario == made
            expect(student.page.locator(".room")).to_have_text("Waiting for the presenter")
            # A restart opens one more tab for the presenter, at the bare address.
            fresh = new_tab(reduced_motion="reduce").open(server.presenter_address)
            lecturer.page.unroute("**/health")
        student.until("channels.role.following")
        for tab in (lecturer, student, fresh):
            expect(answer(tab)).to_be_visible()
            assert (tab.settle().scenario, tab.read("channels.lesson.step")) == (made, 1)
            tab.until("channels.decay.pins.length === 1")
        lecturer.click("Previous step")
        student.until("channels.lesson.step === 0")
        for tab in (lecturer, student, fresh):
            tab.page.close()


def test_the_tab_that_a_restart_opens_takes_over_from_one_that_is_gone(new_tab, tmp_path):
    with shared_server(tmp_path) as server:
        tab = new_tab(reduced_motion="reduce").open(server.presenter_address).click("Next step")
        made = tab.drag("Bend handle 2", 0, 20).scenario
        with server.down(tab):
            tab.page.goto("about:blank")
            server.start()
            tab.page.goto(server.presenter_address)
        assert (tab.scenario, tab.read("channels.lesson.step")) == (made, 1)
        tab.page.close()


def test_a_wrong_secret_does_not_look_like_presenting(server, new_tab):
    tab = new_tab().open(server.address + "#presenter=old")
    expect(tab.page.locator(".notice")).to_contain_text("does not steer the room")
    expect(tab.click("Next step").page.locator(".room")).to_contain_text("Not steering")
    tab.page.goto(tab.page.url + "#presenter=a+b%20/%2541&c#")
    tab.until("channels.role?.presenter")
    assert "presenter" not in tab.page.evaluate("location.href")


def test_an_embed_in_the_presenters_tab_leaves_the_room_alone(server, presenter, visit):
    shown, student = presenter.scenario, visit()
    link = f"{server.address}?pairs=32&dimension=1&metric.f=linear"
    frame = "link => document.body.append(Object.assign(document.createElement('iframe'), link))"
    presenter.page.evaluate(frame, {"src": link})
    presenter.page.wait_for_function("frames[0].couplingLab?.channels.state")
    assert not presenter.page.evaluate("frames[0].couplingLab.channels.role.presenter")
    assert not presenter.open(link + "&embed=stage").read("channels.role.presenter")
    assert student.settle().scenario == shown
    assert presenter.open(server.address).read("channels.role.presenter")


def test_a_link_that_names_no_place_follows_even_in_an_old_safari(server, presenter, new_tab):
    student = new_tab()
    student.context.add_init_script(SAFARI_16)
    for query, follows in [("?utm_source=qr", True), ("?theme=dark", True), ("?pairs=32", False)]:
        assert student.open(server.address + query).read("channels.role.following") == follows
    assert student.open(server.address).reload().read("channels.role.following")
    assert student.drag("Bend handle 2", 0, 20).scenario.metric.f == "custom"


def test_the_answer_is_followed_and_a_students_work_outlasts_rejoining(presenter, visit):
    student = visit()
    presenter.page.keyboard.press("a")
    expect(answer(student)).to_be_visible()
    presenter.page.keyboard.press("PageDown")
    expect(
        student.until("channels.lesson.step === 1").settle().page.locator("details[open]")
    ).to_have_count(0)

    mine = student.drag("Bend handle 2", 0, 20).click("Pin").scenario
    expect(student.page.locator(".notice")).to_contain_text("no longer follow")
    student.click("Rejoin the room").click("Following · explore").click("Rejoin the room")
    assert student.scenario == presenter.scenario != mine
    assert student.reload().click("Back to mine").scenario == mine
    student.until("channels.decay.pins.length === 1").page.go_back()
    student.until("channels.role.following")


def test_the_rooms_clock_is_that_of_the_tab_last_used_and_outlasts_a_reload(
    server, presenter, new_tab, visit
):
    set_clock(presenter, time=30, playing=False)
    # A copy of the presenter's tab has the lecture in its address.
    secret = server.presenter_address.partition("#")[2]
    student, second = visit(), new_tab().open(f"{presenter.page.url}#{secret}")
    second.until("stage.player.time === 30")
    for used, other, time in [(presenter, second, 50), (second, presenter, 120)]:
        set_clock(used, time=time, playing=False)
        for tab in (student, other):
            tab.until(f"stage.player.time === {time}")
        # The other tab's routine report moves nobody.
        other.read("stage.player.set({time: 1})")
        used.read("room.report(false)")
        other.read("room.report(false)")
        other.settle().page.wait_for_timeout(400)
        assert student.settle().read("channels.clock.time") == time
    presenter.page.close()
    for tab in (second, student):
        tab.reload().until("stage.player.time === 120")
    second.until("channels.role.leads")
    assert student.read("channels.clock.time") == student.read("stage.player.time") == 120


def test_the_room_plays_on_while_the_presenters_tab_is_hidden(presenter, visit):
    student = visit()
    film, end, pace = (presenter.read(f"stage.player.film.{k}") for k in ("name", "end", "pace"))
    presenter.page.evaluate(HIDE)
    presenter.page.wait_for_timeout(100)
    set_clock(presenter, time=end - 3 * pace, playing=True, speed=1)
    student.until(f"channels.film.name !== '{film}'")


def test_a_scroll_that_starts_on_a_handle_stays_in_the_room(presenter, visit):
    student = visit(**PHONE).drag("Start of X", 0, -80, touch=True)
    assert student.read("channels.role.following")
    assert student.read("root.scrollTop") > 0
    assert student.scenario == presenter.scenario
