"""What a shared server does with visitors who are many, hasty or garbled."""

import asyncio
import re
import socket
import sys
import urllib.request

import pytest
from tornado.httpclient import HTTPClientError, HTTPRequest
from tornado.websocket import websocket_connect

from benchmarks.crowd import Visitor
from couplinglab_app.hosting import doors
from couplinglab_app.hosting.server import Hosting
from tests.browser.driver import Server, free_port

# A server that takes three tabs and counts its tasks.
SMALL = """
import sys
from couplinglab.scheduling.scheduler import tasks_under_way
from couplinglab_app.hosting import doors
from couplinglab_app.hosting import precompile
from couplinglab_app.hosting import server
from couplinglab_app import cli
doors.MAX_TABS, precompile.in_background = 3, lambda: None
server._Health.get = lambda self: self.write(str(tasks_under_way()))
sys.exit(cli.main())
"""


@pytest.fixture(scope="module")
def server():
    port, command = free_port(), (sys.executable, "-c", SMALL)
    with Server("--public-url", f"http://127.0.0.1:{port}/", port=port, command=command) as server:
        yield server
        assert "Traceback" not in server.log, server.log


@pytest.fixture
def play(server):
    """Runs `story(arrive)`, and has everyone leave afterwards."""

    async def played(story):
        visitors = []

        async def arrive(link=""):
            await (visitor := Visitor(server.address)).arrive(link)
            visitors.append(visitor)
            return visitor

        try:
            await asyncio.wait_for(story(arrive), 200)
        finally:
            for visitor in visitors:
                visitor.leave()
            await asyncio.sleep(0.3)

    return lambda story: asyncio.run(played(story))


async def until(condition):
    while not condition():
        await asyncio.sleep(0.05)


def test_a_full_server_says_so_and_has_room_again_when_someone_leaves(play):
    async def story(arrive):
        first, *_ = [await arrive() for _ in range(3)]
        with pytest.raises(HTTPClientError) as refusal:
            await arrive()
        assert refusal.value.code == 503
        assert b"it takes 3 tabs" in refusal.value.response.body
        first.leave()
        await asyncio.sleep(1)
        await arrive()

    play(story)


def test_one_address_gets_a_whole_class_in_and_is_then_refused_alone(monkeypatch):
    monkeypatch.setattr(doors.time, "monotonic", lambda: 1000.0)
    door = doors.Doors(set(), bool)
    assert not any(door.refusal("class") for _ in range(2 * 299))
    assert "tabs a second" in [door.refusal("class") for _ in range(5)][-1]
    door.tabs["class"] = 300
    assert "300 tabs from one address" in door.refusal("class")
    assert not door.refusal("lecturer")


def test_a_tab_that_floods_is_disconnected_with_the_reason(play):
    async def story(arrive):
        hasty, calm = await arrive(), await arrive()
        for seed in range(2000):
            hasty.send({"command": "change", "values": {"changes": {"seed": seed}}})
        await until(lambda: hasty.socket.close_code)
        assert "at most 100 messages" in hasty.socket.close_reason
        await calm.ask("change", changes={"barrier": 3})

    play(story)


def test_garbled_messages_leave_a_few_lines_and_no_traceback(server, play):
    async def story(arrive):
        before = len(server.log)
        for garbled in ("{", b"\xff", '{"msgtype": "NONE"}', "[]", "null") * 2:
            visitor = await arrive()
            for _ in range(3):
                visitor.socket.write_message(garbled, binary=isinstance(garbled, bytes))
            await until(lambda v=visitor: v.socket.protocol.client_terminated)
        visitor = await arrive()
        for number in range(30):
            visitor._write("PATCH-DOC", {"events": [{"kind": "ModelChanged", "model": number}]})
        await visitor.tell("ping")
        assert "Traceback" not in server.log
        assert server.log[before:].count("\n") < 10

    play(story)


def test_work_ends_when_its_tab_closes(server, play):
    def tasks():
        return int(urllib.request.urlopen(server.address + "health").read())

    async def story(arrive):
        visitor = await arrive("?pairs=1000&duration=50000")
        for time in (49_000, 49_001, 49_002):
            await visitor.tell("explain", time=time)
        assert tasks()
        visitor.leave()
        # Bokeh keeps the session for five seconds more, and the work would last a minute.
        await asyncio.wait_for(until(lambda: not tasks()), 4.5)

    play(story)


def test_a_page_that_connects_after_its_session_has_gone_needs_no_internet(server):
    async def story():
        page = urllib.request.urlopen(server.address).read().decode()
        await asyncio.sleep(8)
        visitor = Visitor(server.address)
        token = re.search(r'"token":\s*"([^"]+)"', page)[1]
        address = f"ws{server.address[4:]}ws"
        visitor.socket = await websocket_connect(address, subprotocols=["bokeh", token])
        await visitor._read()
        visitor._write("PULL-DOC-REQ", {})
        document = await visitor._read()
        visitor.socket.close()
        return re.findall(r'"url":\s*"([^"]*)"', document)

    addresses = asyncio.run(story())
    assert addresses
    assert not [address for address in addresses if "//" in address]


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


@pytest.mark.skipif(not has_ipv6(), reason="needs IPv6 on loopback")
def test_a_page_from_an_ipv6_address_connects_and_one_from_elsewhere_does_not():
    async def story(address):
        await (visitor := Visitor(address)).arrive()
        visitor.leave()
        request = HTTPRequest(f"ws{address[4:]}ws", headers={"Origin": "http://[::2]:80"})
        with pytest.raises(HTTPClientError, match="403"):
            await websocket_connect(request)

    with Server("--host", "::1") as server:
        asyncio.run(story(server.address))


@pytest.mark.parametrize(
    ("typed", "name"), [("[::1]", "::1"), ("0:0:0:0:0:0:0:1", "::1"), ("LocalHost", "localhost")]
)
def test_a_host_is_read_as_a_browser_writes_it(typed, name):
    hosting = Hosting(typed)
    assert (hosting.names()[0], hosting.shared) == (name, False)
