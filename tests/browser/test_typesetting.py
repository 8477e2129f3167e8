from urllib.parse import quote

import pytest

from tests.browser.driver import Server

HOSTILE = r"""
[[step]]
scenario = { pairs = 128, duration = 1 }
text = '''
$\href{javascript:void(0)}{x}$ $\style{position:fixed;inset:0}{x}$ $\class{notice}{x}$
$\cssId{couplingLab}{x}$ $\mmlToken{mi}[href="#a", style="color:red"]{x}$ $\color{url(#a)}{x}$
$\bbox[red,position:fixed]{x}$ $\unicode[a;position:fixed]{65}$ [link](#a) <a href="#a">link</a>
'''
"""
LIVE = "a, [href], .math [class], .math svg [style], g[id], [fill^=url]"
# The height of an ex in each piece, as a share of what MathJax asked for.
SCALES = """node => [...node.querySelectorAll(":scope > svg")].map((svg) => {
  const ex = svg.getBoundingClientRect().height / parseFloat(svg.getAttribute("height"));
  return svg.getBoundingClientRect().width / (ex * parseFloat(svg.getAttribute("width")));
})"""
FITS = "node => node.scrollWidth <= node.clientWidth"
SUM = " + ".join(f"{k} cos({k}x - y)" for k in range(1, 9))


def test_tex_and_markdown_make_only_letters(new_tab, tmp_path):
    (tmp_path / "mine.toml").write_text(HOSTILE)
    with Server("--lesson", str(tmp_path / "mine.toml")) as server:
        tab = new_tab().open(server.address)
        prose = tab.page.locator(".lesson .prose").first
        assert prose.locator(".math > svg").count() == 8
        assert prose.locator(".math > svg").first.locator("use, path").count() > 0
        assert prose.locator(LIVE).count() == 0
        tab.page.close()


def test_the_built_in_formulas_fit_their_column(visit):
    tab = visit("?pairs=128&duration=1")
    for name in ("double-well", "product-well", "gaussian", "mixture", "funnel"):
        tab.change(**{"potential.name": name})
        typeset = tab.page.locator("[data-key='potential.name'] .formula")
        assert typeset.evaluate(FITS), name
        assert typeset.locator("[data-mml-node=merror]").count() == 0


@pytest.mark.parametrize("formula", [f"x^2 + y^2 + {SUM}", f"x^2 + y^2 + tanh({SUM})"])
def test_a_long_formula_wraps_and_keeps_its_size(visit, formula):
    tab = visit(f"?pairs=128&duration=1&potential.formula={quote(formula)}")
    typeset = tab.page.locator("[data-key='potential.formula'] .formula")
    assert min(typeset.evaluate(SCALES)) > 0.95
    assert typeset.evaluate(FITS)
    assert typeset.locator("[data-mml-node=merror]").count() == 0
