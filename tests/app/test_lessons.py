import pytest

from couplinglab import InputError, Scenario
from couplinglab_app.lessons import broken_claims, course_from_toml, filled, step_as_toml
from couplinglab_app.page import gallery
from couplinglab_app.page.store import Place
from couplinglab_app.words.markup import to_html


def test_saved_steps_pasted_together_are_a_course():
    first, second = Scenario(metric={"handles": [[1, 2]]}), Scenario(sampler="bps")
    steps = course_from_toml(
        step_as_toml(first, "", {}) + step_as_toml(second, "thin-box", {})
    ).steps
    assert [(step.scenario, step.view) for step in steps] == [(first, ""), (second, "thin-box")]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("title = 'a'", "at least one"),
        ("[[step]]\n[[step]]\ntitel = 'a'", "Step 2: 'titel'.*Did you mean 'title'"),
        ("[[step]]\ntext = 3", "must be text"),
        ("[[step]]\nview = 'thin-box'", "does not apply"),
        ("[[step]]\nscenario.pairs = 0", "Step 1: pairs = 0"),
    ],
)
def test_a_mistake_names_its_step(text, words):
    with pytest.raises(InputError, match=words):
        course_from_toml(text)


def test_numbers_come_from_the_facts_and_claims_can_fail():
    (step,) = course_from_toml(
        "[[step]]\ntext = '{{met%}} {{ rate }} {{nope}}'\nclaims.rate = [1, 2]"
    ).steps
    facts = {"met": 0.5, "rate": -0.12345}
    assert filled(step.text, facts) == "**50%** **−0.123** …"
    assert broken_claims(step, facts) == [
        "nope is not a known fact",
        "rate is -0.12345, not [1, 2]",
    ]


def test_a_lessons_text_stays_text():
    html = to_html("<script>a()</script> [b](javascript:c()) ![d](http://e/f.png) $<i>$")
    assert not any(tag in html for tag in ("<script", "<img", "<i>", 'href="javascript'))


def test_every_gallery_entry_has_a_picture_and_a_link_that_opens_it():
    start = Place(Scenario(seed=9))
    assert len(gallery.entries()) >= 8
    for entry, shown in zip(gallery.entries(), gallery.described(), strict=True):
        assert Place.from_link(shown["link"], start, {}) == Place.of(entry)
        assert len(shown["picture"]) > 1000


def test_a_saved_link_opens_without_its_course_or_view_but_a_typed_one_is_told():
    start, mine = Place(Scenario()), Scenario(seed=3)
    for extra in ("&lesson=gone&step=2", "&view=gone"):
        assert Place.from_link(mine.to_link() + extra, start, {}) == Place(mine)
        with pytest.raises(InputError, match="'gone' is not known"):
            Place.from_link("?seed=3" + extra, start, {})
