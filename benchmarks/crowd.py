"""Visitors without a browser, which speak the page's protocol to a server on loopback."""

import asyncio
import json
import re
import time

from bokeh.core.serialization import Serializer
from tornado.httpclient import AsyncHTTPClient
from tornado.websocket import websocket_connect


class Visitor:
    def __init__(self, address: str) -> None:
        assert address.startswith("http://127.0.0.1:")
        self.address, self.bytes, self.films = address, 0, 0
        self._film_came = asyncio.Event()

    async def arrive(self, link: str = "", with_scripts: bool = False) -> float:
        """Seconds from asking for the page to having a film to play."""
        start, web = time.perf_counter(), AsyncHTTPClient(max_clients=200)
        page = (await web.fetch(self.address + link, request_timeout=60)).body.decode()
        for path in re.findall(r'src="(static/[^"]+)"', page) if with_scripts else ():
            await web.fetch(self.address + path, request_timeout=60)
        token = re.search(r'"token":\s*"([^"]+)"', page)[1]
        self._socket = await websocket_connect(
            f"ws{self.address[4:]}ws", subprotocols=["bokeh", token]
        )
        self._socket.protocol.set_nodelay(True)
        await self._read()
        self._write("PULL-DOC-REQ", {})
        self._model = json.loads(await self._read())["doc"]["roots"][0]["id"]
        self._event("document_ready", [])
        self._listening = asyncio.create_task(self._listen())
        await self.ask("hello", link=link, secret="", joins=not link)
        return time.perf_counter() - start

    async def ask(self, command: str, **values: object) -> None:
        """Send a command, and wait for the new film."""
        self._film_came.clear()
        self._send({"command": command, "values": values})
        await asyncio.wait_for(self._film_came.wait(), 60)

    def leave(self) -> None:
        self._listening.cancel()
        self._socket.close()

    def _write(self, kind: str, content: dict) -> None:
        for part in ({"msgid": "1", "msgtype": kind}, {}, content):
            self._socket.write_message(json.dumps(part))

    def _event(self, name: str, entries: list) -> None:
        data = {"type": "event", "name": name, "values": {"type": "map", "entries": entries}}
        self._write(
            "PATCH-DOC",
            {"events": [{"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": data}]},
        )

    def _send(self, message: dict) -> None:
        self._event(
            "data_event", [["model", {"id": self._model}], ["data", Serializer().encode(message)]]
        )

    async def _read(self) -> str:
        """A message is a header, metadata and content."""
        parts = [await self._socket.read_message() for _ in range(3)]
        self.bytes += sum(map(len, parts))
        return parts[2]

    async def _listen(self) -> None:
        while True:
            content = await self._read()
            if "esm_event" in content[:300]:
                self._send({"command": "received"})
                if '["film",' in content:
                    self.films += 1
                    self._film_came.set()
