import pytest

from tests.browser.driver import Server, Tab, chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def server():
    with Server() as server:
        yield server
        assert "Traceback" not in server.log, server.log


@pytest.fixture
def new_tab(browser):
    """Opens tabs, and afterwards checks that none had an error or asked another host."""
    tabs = []

    def new_tab(**context):
        tabs.append(Tab(browser, **context))
        return tabs[-1]

    yield new_tab
    for tab in tabs:
        tab.context.close()
        assert not tab.errors
        assert not tab.outside


@pytest.fixture
def visit(server, new_tab):
    return lambda query="", **context: new_tab(**context).open(server.address + query)
