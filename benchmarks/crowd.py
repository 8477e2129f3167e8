"""Visitors without a browser, which speak the page's protocol to a server on loopback."""

import asyncio
import json
import re
import time
from collections.abc import Callable
from typing import Any

from bokeh.core.serialization import Serializer
from tornado.httpclient import AsyncHTTPClient, HTTPRequest
from tornado.websocket import websocket_connect


class Visitor:
    def __init__(self, address: str) -> None:
        assert address.startswith(("http://127.0.0.1:", "http://[::1]:"))
        self.address, self.bytes, self.films = address, 0, 0
        # The latest payload of each channel.
        self.channels: dict[str, str] = {}
        self._film_came, self._answered, self._news = (asyncio.Event() for _ in range(3))

    async def arrive(self, link: str = "", with_scripts: bool = False, secret: str = "") -> float:
        """Seconds from asking for the page to having a film to play."""
        start, web = time.perf_counter(), AsyncHTTPClient(max_clients=200)
        page = (await web.fetch(self.address + link, request_timeout=60)).body.decode()
        for path in re.findall(r'src="(static/[^"]+)"', page) if with_scripts else ():
            await web.fetch(self.address + path, request_timeout=60)
        token = re.search(r'"token":\s*"([^"]+)"', page)[1]
        origin = {"Origin": self.address.rstrip("/")}
        self.socket = await websocket_connect(
            HTTPRequest(f"ws{self.address[4:]}ws", headers=origin),
            subprotocols=["bokeh", token],
            max_message_size=10**8,
        )
        self.socket.protocol.set_nodelay(True)
        await self._read()
        self._write("PULL-DOC-REQ", {})
        self._model = json.loads(await self._read())["doc"]["roots"][0]["id"]
        self._event("document_ready", [])
        self._listening = asyncio.create_task(self._listen())
        await self.ask("hello", link=link, secret=secret, joins=not link)
        return time.perf_counter() - start

    async def ask(self, command: str, **values: object) -> None:
        """Send a command, and wait for the new film."""
        self._film_came.clear()
        self.send({"command": command, "values": values})
        await asyncio.wait_for(self._film_came.wait(), 60)

    async def tell(self, command: str, **values: object) -> None:
        """Send a command, and wait for its answer as the page does."""
        self._answered.clear()
        self.send({"command": command, "values": values})
        await asyncio.wait_for(self._answered.wait(), 60)

    def latest(self, channel: str) -> Any:
        return json.loads(self.channels.get(channel, "null"))

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            self._news.clear()
            await self._news.wait()

    def leave(self) -> None:
        self._listening.cancel()
        self.socket.close()

    def _write(self, kind: str, content: dict) -> None:
        for part in ({"msgid": "1", "msgtype": kind}, {}, content):
            self.socket.write_message(json.dumps(part))

    def _event(self, name: str, entries: list) -> None:
        data = {"type": "event", "name": name, "values": {"type": "map", "entries": entries}}
        self._write(
            "PATCH-DOC",
            {"events": [{"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": data}]},
        )

    def send(self, message: object) -> None:
        self._event(
            "data_event", [["model", {"id": self._model}], ["data", Serializer().encode(message)]]
        )

    async def _read(self) -> str:
        """A message is a header, metadata and content."""
        parts = []
        for _ in range(3):
            parts.append(await self.socket.read_message())
            if parts[-1] is None:
                raise asyncio.CancelledError
        self.bytes += sum(map(len, parts))
        return parts[2]

    async def _listen(self) -> None:
        while True:
            content = await self._read()
            if "esm_event" in content[:300]:
                self.send({"command": "received"})
                for event in json.loads(content)["events"]:
                    self._hear(
                        dict(dict(event["msg_data"]["values"]["entries"])["data"]["entries"])
                    )

    def _hear(self, message: dict) -> None:
        channels = dict(message["channels"])
        self.channels |= channels
        self._news.set()
        if message["answered"]:
            self._answered.set()
        if "film" in channels:
            self.films += 1
            self._film_came.set()
