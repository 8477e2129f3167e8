"""Links and values as people type them, and as other sites pass them on."""

from urllib.parse import urlencode

import pytest

from couplinglab import InputError, Scenario
from couplinglab.scenario.links import read_link

MINE = Scenario(sampler="mala", seed=7, potential={"formula": "2 x^2 + a y^4", "a": 1e-7})
TRACKERS = "mc_cid mc_eid msclkid igshid _ga _gl ref ref_src si fbclid UTM_Source gbraid mkt_tok"


@pytest.mark.parametrize(
    "passed_on",
    [
        lambda link: link.replace("&", "&amp;"),
        lambda link: link.replace("&", "&amp;amp;"),
        lambda link: link.replace("&", "&#38;"),
        lambda link: link + "".join(f"&{key}=a+b%2C[1" for key in TRACKERS.split() * 2),
        lambda link: link.replace("?", "?ref=home&") + "?utm_medium=email&",
        lambda link: link.replace("%20", "+"),
        lambda link: f" {link}).\n",
    ],
)
def test_a_link_that_was_passed_on_is_the_same_scenario(passed_on):
    assert Scenario.from_link(passed_on(MINE.to_link("https://example.org/"))) == MINE


@pytest.mark.parametrize(
    ("query", "formula"),
    [
        ("formula=x^2+y^2", "x^2+y^2"),
        ("potential.formula=x*x+y*y", "x*x+y*y"),
        ("formula=x%C2%B2+y%C2%B2", "x²+y²"),
        ("formula=x%5E2%20+%20y%5E2", "x^2 + y^2"),
        (urlencode({"formula": "2 x^2 + y^2"}), "2 x^2 + y^2"),
        (urlencode({"formula": "x^4 - 2 x^2"}), "x^4 - 2 x^2"),
    ],
)
def test_a_plus_in_a_formula_is_read_as_its_writer_meant(query, formula):
    assert Scenario.from_link(f"?{query}").potential.formula == formula


def test_a_views_formula_keeps_its_pluses_and_a_saved_one_its_spaces():
    assert read_link("?view.observable=x1+x2").page == {"view.observable": "x1+x2"}
    assert read_link("?saved=1&end=1&view.observable=2+x1").page == {"view.observable": "2 x1"}


@pytest.mark.parametrize(
    "text", ["[−1,0.5]", "%5B%E2%88%921,+.5%5D", "(–1, 0.5)", "-1;0.5", "[-1 5e-1]", "[-1e+0,0.5,]"]
)
def test_a_start_as_people_write_it(text):
    assert Scenario.from_link(f"?x0={text}").x0 == (-1, 0.5)


@pytest.mark.parametrize("text", ["1,000", "1%20000", "1e+3", "1000.0", "1_000"])
def test_a_thousand_pairs(text):
    assert Scenario.from_link(f"?pairs={text}").pairs == 1000


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("?pairs=1.000", "Write 1000"),
        ("?step_size=0,01", "decimals with a point"),
        ("?x0=0,5;1,5", "decimals with a point"),
        ("?formula=x%5E2+y%5E2", "a plus or a space"),
        ("?lesson=bouncy&step=3", "names a lesson's step"),
        ("?barier=3", "not a key"),
        ("pairs = 2.000", "Write 2000"),
        ("x0 = [−1, 0]", "plain hyphen"),
        ("step_size = 0,01\n", "decimals with a point"),
        ("seed =\xa03", "non-breaking"),
        ("```toml\nseed = 3\n```", "backticks"),
        ("seed = 3\rpairs = 4\r", "line ends"),
        ("sampler = “mala”", "curly"),
        ('potential.formula = "\\log(1+x^2)"', "single quotes"),
        ('potential.formula = "\\frac{x^2}{2}"', "single quotes"),
    ],
)
def test_what_cannot_be_read_for_sure_names_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        (Scenario.from_link if text[0] == "?" else Scenario.from_toml)(text)


def test_a_point_in_a_real_number_is_a_decimal_point():
    scenario = Scenario.from_toml("duration = 2.500\npairs = 64.0")
    assert scenario == Scenario(duration=2.5, pairs=64) and type(scenario.duration) is float
