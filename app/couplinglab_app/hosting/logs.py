"""A server's log, which no visitor can flood."""

import logging
import time

_QUIET_SECONDS, _LONGEST_LINE = 60.0, 300
# These report what a visitor has sent, for which a traceback says nothing.
_OF_THE_WIRE = ("bokeh.server", "bokeh.protocol", "tornado")


class _Sparing(logging.Filter):
    """Lets each kind of line through once a minute."""

    def __init__(self) -> None:
        super().__init__()
        self._due: dict[tuple[object, ...], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        # Tabs close in mid-message all the time.
        if "Failed sending" in str(record.msg):
            return False
        error = record.exc_info[1] if record.exc_info else None
        kind, now = (record.pathname, record.lineno, type(error)), time.monotonic()
        if now < self._due.get(kind, 0.0):
            return False
        self._due[kind] = now + _QUIET_SECONDS
        if record.name.startswith(_OF_THE_WIRE):
            words = f"{error!r}: " * bool(error) + record.getMessage()[:_LONGEST_LINE]
            record.msg, record.args = " ".join(words[:_LONGEST_LINE].split()), ()
            record.exc_info = record.exc_text = None
        return True


def log_sparingly() -> None:
    handler = logging.StreamHandler()
    handler.addFilter(_Sparing())
    logging.basicConfig(format="couplinglab: %(message)s", handlers=[handler])
    # Bokeh gives itself a handler if it finds none when it is imported.
    bokeh = logging.getLogger("bokeh")
    bokeh.handlers, bokeh.propagate = [], True
