"""Texts typed into the controls that have not been accepted."""

from collections.abc import Callable, Iterable, Mapping

from couplinglab import InputError
from couplinglab_app.charts.wire import pack

MAX_DRAFTS = 8


class Drafts:
    """A refused text stays in its field, and is tried again with each later change."""

    def __init__(self, tell: Callable[[str], None]) -> None:
        self._tell = tell
        self.texts: dict[str, str] = {}
        self._problems: dict[str, str] = {}

    @property
    def untried(self) -> set[str]:
        return self.texts.keys() - self._problems.keys()

    def add(self, key: str, text: str) -> None:
        self.drop([key, *list(self.texts)[: -MAX_DRAFTS + 1]])
        self.texts[key] = text
        self._publish()

    def drop(self, keys: Iterable[str]) -> None:
        for key in self.texts.keys() & set(keys):
            del self.texts[key]
            self._problems.pop(key, None)
            self._publish()

    def judge(self, problems: Mapping[str, InputError | None]) -> None:
        """Those without a problem have been accepted."""
        self._problems |= {key: str(error) for key, error in problems.items() if error}
        self.drop([key for key, error in problems.items() if not error])
        if problems:
            self._publish()

    def _publish(self) -> None:
        described = {
            key: {"text": text, "problem": self._problems.get(key, "")}
            for key, text in self.texts.items()
        }
        self._tell(pack(described))
