import pytest
from playwright.sync_api import expect

from couplinglab_app.lessons import built_in_courses
from tests.browser.driver import Server

COURSES = built_in_courses()
FITS = "card => card.scrollHeight <= card.clientHeight && card.scrollWidth <= card.clientWidth"


@pytest.mark.parametrize("name", COURSES)
def test_every_step_shows_what_it_claims(visit, name):
    tab, course = visit(), COURSES[name]
    tab.page.get_by_role("button", name="Lessons").click()
    tab.page.get_by_role("button", name=course.title).click()
    for index, step in enumerate(course.steps):
        expect(tab.page.locator(".lesson .scroll > h2")).to_have_text(step.title, timeout=60_000)
        tab.settle()
        assert step.claims, step.title
        assert step.task, step.title
        assert tab.read("channels.lesson.step") == index
        assert not tab.read("channels.lesson.done"), step.title
        # A broken claim would be quoted on the card as a fault.
        assert "blockquote" not in tab.read("channels.lesson.text"), step.title
        assert tab.page.locator(".lesson .scroll").evaluate(FITS), step.title
        tab.read("lesson.answer.open = true")
        tab.assert_text_is_typeset(".lesson .scroll")
        if step.view:
            tab.assert_view_is_drawn()
        tab.page.keyboard.press("PageDown")


def test_a_task_is_done_in_the_card_and_its_numbers_follow(visit):
    tab = visit("?lesson=contraction&step=12")
    card = tab.page.locator(".lesson")
    expect(card.locator(".prose strong").nth(1)).to_have_text("16", timeout=60_000)
    field = card.get_by_label("Barrier B", exact=True)
    field.fill("4")
    field.press("Enter")
    expect(card.locator(".prose strong").nth(1)).to_have_text("32", timeout=60_000)


def test_a_lecturers_own_course(new_tab, tmp_path):
    text = (
        "[[step]]\ntitle = '<b>One</b>'\ntext = 'Rate {{rate}}, $x^2$ <i>'\nscenario.dimension = 1"
    )
    (tmp_path / "mine.toml").write_text(text)
    with Server("--lesson", str(tmp_path / "mine.toml")) as server:
        tab = new_tab().open(server.address)
        expect(tab.page.locator(".lesson .scroll > h2")).to_have_text("<b>One</b>")
        expect(tab.page.locator(".lesson .prose").first).to_have_text("Rate 0.213,  <i>")
        # Left open, the page would report that its server has gone.
        tab.page.close()


@pytest.mark.parametrize("name", COURSES)
def test_every_slide_fits_a_projector(server, new_tab, name):
    tab = new_tab(reduced_motion="reduce").watching_layout()
    tab.open(f"{server.address}?lesson={name}").read("look.set({presenting: true})")
    faults = {}
    for index, step in enumerate(COURSES[name].steps):
        tab.until(f"channels.lesson.step === {index}").settle().page.keyboard.press("a")
        expect(tab.page.locator(".lesson details .prose")).to_be_visible()
        expect(tab.page.locator(".featured:visible")).to_have_count(len(step.charts))
        expect(tab.page.locator(".tabs:visible, .summary .prose:visible")).to_have_count(0)
        for width, height in [(1280, 720), (1366, 768)][:: (-1) ** index]:
            tab.page.set_viewport_size({"width": width, "height": height})
            faults[step.title, width] = tab.settle().layout_faults(least_height=180)
        tab.page.keyboard.press("PageDown")
    assert {slide: found for slide, found in faults.items() if found} == {}
