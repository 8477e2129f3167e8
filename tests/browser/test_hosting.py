"""The room and the documented proxy set-up, through a real nginx on loopback."""

import re
import socket
import subprocess
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.driver import Server, free_port
from tests.install_programs import nginx_path

GUIDE = Path(__file__).parents[2] / "docs" / "hosting.md"


@pytest.fixture(scope="module")
def proxied(tmp_path_factory):
    folder, outer, inner = tmp_path_factory.mktemp("nginx"), free_port(), free_port()
    block = re.search(r"```nginx\n(.*?)```", GUIDE.read_text(encoding="utf-8"), re.S)[1]
    block = block.replace("listen 80;", f"listen 127.0.0.1:{outer};").replace("5006", str(inner))
    paths = " ".join(
        f"{kind}_temp_path {folder};"
        for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    top = f"daemon off; master_process off; pid {folder}/pid; events {{}}"
    (folder / "nginx.conf").write_text(f"{top} http {{ access_log off; {paths} {block} }}")
    command = [nginx_path(), "-e", "stderr", "-c", str(folder / "nginx.conf")]
    with (
        Server("--public-url", f"http://127.0.0.1:{outer}/lab/", port=inner) as server,
        subprocess.Popen(command) as nginx,
    ):
        try:
            for _ in range(200):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", outer)) == 0:
                        break
                time.sleep(0.05)
            yield server
        finally:
            nginx.terminate()
        assert "Traceback" not in server.log


def test_the_page_works_under_a_prefix(proxied, new_tab):
    tab = new_tab().open(proxied.address)
    assert tab.is_moving()
    assert tab.drag("Bend handle 3", 0, -10).scenario.metric.f == "custom"
    assert tab.page.url.startswith(proxied.address)
    expect(tab.page.locator(".room")).to_be_hidden()


def test_students_follow_break_away_and_rejoin(proxied, new_tab):
    student = new_tab().open(proxied.address)
    presenter = new_tab().open(proxied.presenter_address)
    assert "presenter" not in presenter.page.evaluate("location.href")
    presenter.page.get_by_role("button", name="Room: 1 following").click()
    expect(presenter.page.get_by_alt_text(f"QR code of {proxied.address}")).to_be_visible()
    presenter.page.keyboard.press("Escape")

    barrier = student.page.get_by_label("Barrier B", exact=True)
    presenter.type_into("Barrier B", "3").page.get_by_label("Pause").click()
    expect(barrier).to_have_value("3", timeout=30_000)
    expect(student.page.locator(".clock")).to_have_text(
        presenter.settle().page.locator(".clock").inner_text(), timeout=30_000
    )

    student.type_into("Barrier B", "1")
    assert presenter.settle().scenario.potential.barrier == 3
    presenter.type_into("Barrier B", "4").page.reload()
    assert presenter.settle().read("channels.role.presenter")
    assert student.settle().scenario.potential.barrier == 1
    student.page.get_by_role("button", name="Rejoin the room").click()
    expect(barrier).to_have_value("4", timeout=30_000)
    student.page.get_by_role("button", name="Back to mine").click()
    expect(barrier).to_have_value("1", timeout=30_000)
