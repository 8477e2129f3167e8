"""Ending a command at once on Ctrl-C or SIGTERM, whatever it is doing.

An exception from a signal handler waits for any compiled code to return, and is lost if it lands
in a finaliser. So the handlers do nothing, and a thread that hears the signal ends the process.
"""

import atexit
import contextlib
import os
import signal
import socket
import threading
from collections.abc import Iterator

INTERRUPTED, TERMINATED = 130, 143
_TIDYING_SECONDS = 0.4


@contextlib.contextmanager
def ending_on_signals(terminated: int = TERMINATED) -> Iterator[None]:
    """`terminated` is the exit status after SIGTERM."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    # A background job is meant to be deaf to Ctrl-C.
    heard = [n for n in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(n) != signal.SIG_IGN]
    ear, mouth = socket.socketpair()
    mouth.setblocking(False)

    def listen() -> None:
        while number := ear.recv(1):
            if number[0] in heard:
                _end(INTERRUPTED if number[0] == signal.SIGINT else terminated)

    listener = threading.Thread(target=listen, name="signals", daemon=True)
    listener.start()
    earlier = signal.set_wakeup_fd(mouth.fileno())
    handlers = {number: signal.signal(number, lambda *_: None) for number in heard}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        signal.set_wakeup_fd(earlier)
        with ear, mouth:
            mouth.shutdown(socket.SHUT_WR)
            listener.join()


def _end(status: int) -> None:
    threading.Timer(_TIDYING_SECONDS, os._exit, [status]).start()
    with contextlib.suppress(OSError):
        if status == INTERRUPTED:
            os.write(2, b"\ncouplinglab: interrupted.\n")
        # The other threads may stumble as things are taken from under them.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    # These remove unfinished files and stop other processes of ours.
    atexit._run_exitfuncs()
    os._exit(status)
