"""Firefox and WebKit as a system installs them, which Playwright cannot drive.

Both take the commands of W3C WebDriver: WebKit's driver over HTTP, and Firefox over its own socket.
"""

import itertools
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from tests.browser.driver import PROJECTOR, free_port

# Each command's name in Firefox, and its path in WebKit.
_COMMANDS = {
    "Navigate": "url",
    "ExecuteScript": "execute/sync",
    "PerformActions": "actions",
    "SetWindowRect": "window/rect",
}
# No name resolves, so Firefox's own requests go nowhere.
_PREFERENCES = {"network.dns.disabled": True, "network.captive-portal-service.enabled": False}
# The page lives in shadow roots.
_ALL = """const all = (node) => [...node.querySelectorAll("*")].flatMap(
  (each) => [each, ...(each.shadowRoot ? all(each.shadowRoot) : [])]);
const seen = (selector) => all(document).filter(
  (each) => each.matches(selector) && each.getClientRects().length);
"""


def firefox_path():
    """The browser in $FIREFOX, or Debian's. One from a snap could not read its profile."""
    return os.environ.get("FIREFOX") or shutil.which("firefox-esr")


def has_webkit():
    return bool(shutil.which("WebKitWebDriver") and shutil.which("Xvfb"))


def waited_for(attempt, seconds=180):
    """The first true result of `attempt`."""
    deadline = time.monotonic() + seconds
    while not (result := attempt()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.1)
    return result


class Window:
    """What a user can do and see. `command(name, parameters)` returns a command's value."""

    def __init__(self, command):
        self.command = command
        command("SetWindowRect", {**PROJECTOR, "height": PROJECTOR["height"] + 90})

    def open(self, address):
        self.command("Navigate", {"url": "about:blank"})
        self.command("Navigate", {"url": address})
        self.read("addEventListener('error', (event) => (window.fault = event.message))")
        return self

    def read(self, expression):
        """`seen(selector)` gives the elements that are displayed."""
        return self.command("ExecuteScript", {"script": f"{_ALL}return {expression}", "args": []})

    def wait(self, expression):
        return waited_for(lambda: self.read(expression))

    def text(self, selector):
        return self.read(f"seen({json.dumps(selector)}).map((each) => each.innerText).join(' ')")

    def drag(self, label, right=0, down=0):
        """Press the thing with this label or text, move by some pixels, and let go."""
        named = f"(each.getAttribute('aria-label') ?? each.innerText) === {json.dumps(label)}"
        found = f"seen('button, [aria-label]').find((each) => {named})"
        box = self.wait(f"{found}?.getBoundingClientRect().toJSON()")
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        first, *moves = (
            {"type": "pointerMove", "x": round(x + right * k / 4), "y": round(y + down * k / 4)}
            for k in range(5 if right or down else 1)
        )
        down_and_up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        actions = [first, next(down_and_up), *moves, next(down_and_up)]
        self.command(
            "PerformActions", {"actions": [{"type": "pointer", "id": "mouse", "actions": actions}]}
        )

    click = drag


@contextmanager
def _running(words, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(words, **quiet | options) as process:
        try:
            yield process
        finally:
            family = [root := psutil.Process(process.pid), *root.children(recursive=True)]
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    member.terminate()
            psutil.wait_procs(family, 10)


def _connected(port):
    def attempt():
        with suppress(ConnectionRefusedError):
            return socket.create_connection(("127.0.0.1", port), timeout=120)

    return waited_for(attempt)


@contextmanager
def firefox():
    with ExitStack() as stack:
        profile = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        port = free_port()
        preferences = (_PREFERENCES | {"marionette.port": port}).items()
        lines = (f'user_pref("{key}", {json.dumps(value)});\n' for key, value in preferences)
        Path(profile, "user.js").write_text("".join(lines))
        words = [firefox_path(), "--headless", "--marionette", "--no-remote", "--profile", profile]
        stack.enter_context(_running(words))
        stream = stack.enter_context(stack.enter_context(_connected(port)).makefile("rwb"))
        numbers = itertools.count()

        def receive():
            length = b"".join(itertools.takewhile(bytes.isdigit, iter(lambda: stream.read(1), b"")))
            return json.loads(stream.read(int(length)))

        def command(name, parameters):
            message = json.dumps([0, next(numbers), f"WebDriver:{name}", parameters]).encode()
            stream.write(b"%d:%s" % (len(message), message))
            stream.flush()
            *_, error, result = receive()
            assert not error, error["message"]
            return result.get("value")

        receive()
        command("NewSession", {})
        yield Window(command)


@contextmanager
def webkit():
    with ExitStack() as stack:
        screen = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten", "tcp"]
        display = stack.enter_context(_running(screen, stdout=subprocess.PIPE)).stdout.readline()
        port = free_port()
        # There is no graphics card to composite on.
        places = {"DISPLAY": f":{int(display)}", "WEBKIT_DISABLE_COMPOSITING_MODE": "1"}
        stack.enter_context(
            _running(["WebKitWebDriver", f"--port={port}"], env=os.environ | places)
        )
        _connected(port).close()

        def ask(path, parameters):
            address, body = f"http://127.0.0.1:{port}/{path}", json.dumps(parameters).encode()
            try:
                with urllib.request.urlopen(address, body, timeout=120) as answer:
                    return json.load(answer)["value"]
            except urllib.error.HTTPError as error:
                raise AssertionError(error.read().decode()) from None

        session = ask("session", {"capabilities": {}})["sessionId"]
        yield Window(lambda name, values: ask(f"session/{session}/{_COMMANDS[name]}", values))
