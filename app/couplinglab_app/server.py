"""The web server."""

import asyncio
import contextlib
import errno
import gc
import ipaddress
import logging
import socket
import sys
import webbrowser
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlsplit

import panel as pn
from panel.io.server import get_server
from tornado.web import RequestHandler

import couplinglab_assets as assets
from couplinglab import InputError
from couplinglab_app import precompile
from couplinglab_app.page.component import Dashboard
from couplinglab_app.page.lab import Lab
from couplinglab_app.page.room import Room
from couplinglab_app.page.secret import secret_for
from couplinglab_app.page.site import Site

DEFAULT_PORT = 5006
_LOOPBACK_NAMES = ("localhost", "127.0.0.1")


@dataclass(frozen=True)
class Hosting:
    """Without a `port`, the first free one from DEFAULT_PORT is taken."""

    host: str = "127.0.0.1"
    port: int | None = None
    # The address at which a proxy offers the page. Its path is the prefix.
    public_url: str = ""
    origins: tuple[str, ...] = ()

    @property
    def shared(self) -> bool:
        """Whether other people can reach it."""
        with contextlib.suppress(ValueError):
            return bool(self.public_url) or not ipaddress.ip_address(self.host).is_loopback
        return bool(self.public_url) or self.host != "localhost"

    @property
    def prefix(self) -> str:
        return urlsplit(self.public_url).path.rstrip("/")

    def names(self) -> list[str]:
        """The names by which a browser can ask for it directly, the likeliest first."""
        if self.host not in ("0.0.0.0", "::"):
            return [self.host, *_LOOPBACK_NAMES]
        import psutil

        up = {name for name, state in psutil.net_if_stats().items() if state.isup}
        found = [
            (name.startswith(("docker", "br-", "veth", "vir", "vm", "tun", "utun")), entry.address)
            for name, entries in psutil.net_if_addrs().items()
            for entry in entries
            if name in up
            and entry.family == socket.AF_INET
            and not entry.address.startswith("127.")
        ]
        machine = socket.gethostname().lower()
        return [
            *(address for _, address in sorted(found)),
            *_LOOPBACK_NAMES,
            machine,
            f"{machine}.local",
        ]

    def allowed_names(self) -> set[str]:
        """The host names of the pages that may connect."""
        given = filter(None, (self.public_url, *self.origins))
        named = (urlsplit(name if "//" in name else f"//{name}").hostname for name in given)
        return {*self.names(), *filter(None, named)}


class _Health(RequestHandler):
    def get(self) -> None:
        self.write("ok")


def _send_without_delay(event: object) -> None:
    """A message is three small writes, which Nagle's algorithm would hold back for 40 ms."""
    for connection in pn.state.curdoc.session_context.session._subscribed_connections:
        connection._socket.set_nodelay(True)


def _bind(hosting: Hosting, page: Any) -> Any:
    ports = range(DEFAULT_PORT, DEFAULT_PORT + 20) if hosting.port is None else [hosting.port]
    for port in ports:
        try:
            return get_server(
                {"/": page},
                port=port,
                address=hosting.host,
                prefix=hosting.prefix,
                title="Coupling Lab",
                location=False,
                extra_patterns=[("/health", _Health)],
                websocket_max_message_size=2_000_000,
                check_unused_sessions_milliseconds=2000,
                unused_session_lifetime_milliseconds=5000,
                # Closes connections to laptops that have gone away.
                websocket_ping_interval=60,
                websocket_ping_timeout=60,
            )
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise InputError(
                    f"Cannot listen on {hosting.host}:{port}: {error.strerror}."
                ) from error
    raise InputError(f"--port {port} is in use. Choose another, or leave it out to get a free one.")


def serve(site: Site, hosting: Hosting, open_browser: bool) -> None:
    """Serve the dashboard until interrupted."""
    asyncio.set_event_loop(asyncio.new_event_loop())
    logging.basicConfig(format="couplinglab: %(message)s")
    # Tabs close in mid-message all the time.
    logging.getLogger("bokeh.server.views.ws").addFilter(
        lambda line: "Failed sending" not in line.msg
    )
    # Workers hand the interpreter back sooner, so that the event loop answers promptly.
    sys.setswitchinterval(0.0002)
    pn.config.browser_info = False
    template, room = assets.text("page.html"), None

    def page() -> Dashboard:
        pn.state.curdoc.template = template
        pn.state.curdoc.on_event("document_ready", _send_without_delay)
        # Defining these drops Panel's icons, whose addresses miss a proxy's prefix.
        pn.state.curdoc.template_variables.update(apple_icon=None, app_favicon=None)
        return Dashboard(site, room, standalone=True, sizing_mode="stretch_both")

    server = _bind(hosting, page)
    # Bokeh's own option insists on a port. A bare name allows any, as a container's mapping needs.
    server._tornado.websocket_origins.update(hosting.allowed_names())

    def direct(name: str) -> str:
        return f"http://{f'[{name}]' if ':' in name else name}:{server.port}{hosting.prefix}/"

    own = address = direct(hosting.names()[0])
    if hosting.shared:
        address = hosting.public_url.rstrip("/") + "/" if hosting.public_url else address
        secret = secret_for(address)
        room, own = Room(site, address, secret), f"{address}#presenter={quote(secret, safe='')}"
    print(f"Coupling Lab is at {address}", flush=True)
    if room:
        print(
            f"Give that address to the room. To steer it, open this one and keep it secret:\n{own}"
        )
    print("Press Ctrl-C to stop.", flush=True)

    # The first visitor then finds the opening scenario done, or on its way.
    opening = room.lab if room else Lab(site, site.start)
    opening.store.param.watch(lambda *_: precompile.in_background(), "decay")
    gc.freeze()
    server.start()
    if open_browser:
        server.io_loop.run_in_executor(None, webbrowser.open, own)
    server.io_loop.start()
