"""Running pure functions on any executor, and keeping their results for a later attempt."""

from __future__ import annotations

import hashlib
import time
import zipfile
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor, Future
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from couplinglab.errors import InputError
from couplinglab.files import replacing
from couplinglab.scheduling.scheduler import Errand, finished_among

Arrays = dict[str, Any]
# A function and its arguments. With a checkpoint it must return Arrays.
Task = tuple[Callable[..., Any], tuple[Any, ...]]
K = TypeVar("K")


def digest(*things: object) -> str:
    """A name for `things` from their reprs, which for a scenario hold every key."""
    return hashlib.sha256(repr(things).encode()).hexdigest()[:32]


class Tasks:
    """A context that runs tasks on `executor`, or on the scheduler. Leaving it cancels them.

    With `checkpoint`, each result is kept in that folder under a name made from the task's
    function and all its arguments, so only the very same task can find it again.
    """

    def __init__(
        self,
        executor: Executor | None = None,
        threads: int | None = None,
        checkpoint: str | Path | None = None,
    ) -> None:
        self._errand = Errand(threads)
        self._executor = executor or self._errand
        self._folder = None if checkpoint is None else Path(checkpoint)
        self._running: dict[Future[Arrays], Any] = {}

    def __enter__(self) -> Tasks:
        return self

    def __exit__(self, *_: object) -> None:
        self._errand.shutdown()
        for future in self._running:
            future.cancel()

    def run(self, tasks: Mapping[K, Task], every: float) -> Iterator[dict[K, Arrays]]:
        """Yield the newly finished results about `every` so many seconds, and at the end."""
        finished: dict[K, Arrays] = {}
        for key, task in tasks.items():
            if (kept := self._load(task)) is not None:
                finished[key] = kept
            else:
                self._running[self._executor.submit(task[0], *task[1])] = key
        due = time.monotonic() + every
        while self._running:
            if time.monotonic() >= due:
                yield finished
                finished, due = {}, time.monotonic() + every
            for future in finished_among(self._running, every):
                key = self._running.pop(future)
                finished[key] = future.result()
                self._save(tasks[key], finished[key])
        yield finished

    def _path(self, task: Task) -> Path | None:
        return self._folder and self._folder / f"{digest(task[0].__name__, task[1])}.npz"

    def _load(self, task: Task) -> Arrays | None:
        if path := self._path(task):
            # A missing or damaged result is worked out again.
            unusable = OSError, ValueError, EOFError, zipfile.BadZipFile
            with suppress(*unusable), path.open("rb") as file:
                return dict(np.load(file))
        return None

    def _save(self, task: Task, result: Arrays) -> None:
        if path := self._path(task):
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise InputError(f"Cannot write {path.parent}: {error.strerror}.") from error
            with replacing(path) as draft:
                np.savez(draft, **result)
