"""Models on the page: the built-in regression, and a table that the server was started with."""

from playwright.sync_api import expect

from tests.browser.driver import Server

NAME = "<b>dose</b>"


def test_choosing_the_regression_brings_its_step_and_its_estimates(visit):
    tab = visit("?sampler=bps&dimension=5")
    tab.page.locator(".controls").get_by_label("Shape").select_option("regression")
    scenario = tab.settle().scenario
    assert (scenario.sampler, scenario.dimension, scenario.precondition) == ("mala", 2, "dense")
    tab.click("Mixing").settle().assert_view_is_drawn()
    expect(tab.page.locator(".summary .facts")).to_contain_text("16.")
    tab.page.go_back()
    assert tab.settle().scenario == scenario and tab.is_moving()


def test_a_served_table_plays_and_outlasts_a_reload(new_tab, tmp_path):
    rows = [f"{k % 3 == 0:d},{k % 7},{'ab'[k % 2]}" for k in range(40)]
    (tmp_path / "trial.csv").write_text("\n".join([f"ill,{NAME},arm", *rows]))
    (tmp_path / "trial.toml").write_text("[potential]\ndata = 'trial.csv'\nresponse = 'ill'\n")
    with Server(str(tmp_path / "trial.toml")) as server:
        tab = new_tab().open(server.address)
        tab.page.evaluate("couplingLab.server.change({sampler: 'hmc', prior_scale: 1})")
        link = tab.settle().read("channels.state.link")
        tab.page.reload()
        assert tab.settle().read("channels.state.link") == link and "sha256-" in link
        assert tab.is_moving() and not tab.page.locator(".controls b").count()
        expect(tab.page.locator(".controls").get_by_label("Predictors")).to_have_value(
            f"[{NAME}, arm]"
        )
        tab.page.close()
