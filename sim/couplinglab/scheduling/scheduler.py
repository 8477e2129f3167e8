"""The one scheduler of a process: which work has a core now, and for how long.

Each task has a thread, but computes only while it holds one of a few turns. It calls `pause`
between slices of its work, and there it is cancelled, or waits while more urgent work goes first.
"""

from __future__ import annotations

import atexit
import contextlib
import os
import sys
import threading
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, wait
from functools import partial
from time import monotonic
from typing import Any, TypeVar
from weakref import WeakSet

from couplinglab.settings import read_number

T = TypeVar("T")

# So many tasks can be under way, and as many again that those have started. Others wait to begin.
# Favoured ones are counted apart.
MOST_UNDER_WAY = 32
# In seconds: the shortest turn; and how long a task can hold its turn without a pause, or wait for
# the next, before the order of urgency is set aside. Either may be blocked by the other's lock.
_SHORTEST_TURN, _LONGEST_HOLD = 0.02, 1.0
# Whose work goes first, as (favoured, patient or None for either, seconds of work so far).
_ORDER = (
    (True, False, 1.0),
    (True, True, 1.0),
    (False, False, 0.25),
    (False, True, 0.25),
    (True, None, 10.0),
    (False, None, 1.5),
)
_OVERDUE, _LAST = 2, len(_ORDER)


def available_threads() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def read_threads(threads: int | None) -> int:
    """How many threads to work on. None is as many as the scheduler has turns."""
    if threads is None:
        return _scheduler.turns
    return read_number("threads", threads, (1, 1024), whole=True)


class Errand(Executor):
    """Tasks that are cancelled together, of which at most `threads` are under way at once.

    One made inside a task belongs to that task's errand, and is cancelled and ranked with it. Work
    that has had little time goes first. Work that is not `favoured`, such as a visitor's, comes
    after the owner's, and `patient` work after the same person's other work.
    """

    def __init__(
        self, threads: int | None = None, *, favoured: bool = True, patient: bool = False
    ) -> None:
        self.threads, self.favoured, self.patient = read_threads(threads), favoured, patient
        self.cancelled = threading.Event()
        self.seconds, self.admitted = 0.0, 0
        self.queue: deque[_Task] = deque()
        self._children: WeakSet[Errand] = WeakSet()
        self.parent = _here.task.errand if _here.task else None
        self.depth: int = self.parent.depth + 1 if self.parent else 0
        if self.parent:
            with _scheduler.changed:
                self.parent._children.add(self)
            if self.parent.cancelled.is_set():
                self.cancelled.set()

    @property
    def root(self) -> Errand:
        return self.parent.root if self.parent else self

    def submit(self, function: Callable[..., T], /, *arguments: Any, **named: Any) -> Future[T]:
        task = _Task(self, partial(function, *arguments, **named))
        _scheduler.add(task)
        return task.future

    def shutdown(self, wait: bool = False, *, cancel_futures: bool = True) -> None:
        """Cancel all its tasks. Those under way end at their next pause."""
        with _scheduler.changed:
            self.cancelled.set()
            for child in list(self._children):
                child.shutdown()
            _scheduler.drop(self)


class _Task:
    def __init__(self, errand: Errand, call: Callable[[], Any]) -> None:
        self.errand, self.call, self.future = errand, call, Future[Any]()
        self.begun, self.granted = False, threading.Event()
        # When it got its turn, or began to wait for one.
        self.since = monotonic()

    @property
    def pool(self) -> tuple[bool, int]:
        # A task that waits for others must never hold the thread that they need.
        return self.errand.root.favoured, self.errand.depth

    def rank(self, now: float) -> int:
        root, elapsed = self.errand.root, now - self.since
        seconds = root.seconds + elapsed * self.granted.is_set()
        fits = (
            place
            for place, (favoured, patient, most) in enumerate(_ORDER)
            if favoured == root.favoured and patient in (None, root.patient) and seconds < most
        )
        place = next(fits, _LAST)
        is_overdue = elapsed > _LONGEST_HOLD and not self.granted.is_set()
        return min(place, _OVERDUE) if is_overdue else place


class _Scheduler:
    def __init__(self) -> None:
        self.turns = available_threads()
        self.changed = threading.Condition()
        self.waiting: list[_Task] = []
        self.running: set[_Task] = set()
        self.under_way: set[_Task] = set()
        self._unstarted: deque[_Task] = deque()
        self._starter: threading.Thread | None = None

    def add(self, task: _Task) -> None:
        with self.changed:
            if self._starter is None:
                self._starter = threading.Thread(target=self._start, name="scheduler", daemon=True)
                self._starter.start()
            task.errand.queue.append(task)
            if task.errand.cancelled.is_set():
                self.drop(task.errand)
            elif task.errand.admitted < task.errand.threads:
                self._admit(task.errand)
                self._arrange()

    def drop(self, errand: Errand) -> None:
        """Forget the tasks that have not begun, and wake the others so that they can end."""
        own = [task for task in self.waiting if task.errand is errand]
        self.waiting = [task for task in self.waiting if task.errand is not errand]
        for task in (*own, *errand.queue):
            if task.begun:
                task.granted.set()
            else:
                task.future.cancel()
                task.future.set_running_or_notify_cancel()
        errand.queue.clear()

    def _admit(self, errand: Errand) -> None:
        if errand.queue:
            errand.admitted += 1
            errand.queue[0].since = monotonic()
            self.waiting.append(errand.queue.popleft())

    def _arrange(self) -> None:
        """Give a turn to each task that has too few running ahead of it to fill the cores."""
        now, pools = monotonic(), Counter(task.pool for task in self.under_way)
        ranks = [task.rank(now) for task in self.running if now - task.since < _LONGEST_HOLD]
        for task in sorted(self.waiting, key=lambda task: task.rank(now)):
            rank = task.rank(now)
            if sum(other <= rank for other in ranks) >= self.turns:
                break
            # Even on another core, a visitor's work would take the interpreter from the owner's.
            if 0 in ranks and not task.errand.root.favoured and now - task.since < _LONGEST_HOLD:
                continue
            if not task.begun:
                if pools[task.pool] >= max(MOST_UNDER_WAY, self.turns):
                    continue
                pools[task.pool] += 1
                task.begun = True
                self.under_way.add(task)
                self._unstarted.append(task)
            self.waiting.remove(task)
            self.running.add(task)
            ranks.append(rank)
            task.since = now
            task.granted.set()
        self.changed.notify_all()

    def _start(self) -> None:
        """Starting a thread waits until it runs, which would stall an event loop that asked."""
        while True:
            with self.changed:
                while not self._unstarted:
                    # The mere passing of time changes ranks.
                    if not self.changed.wait(0.05 if self.waiting else None):
                        self._arrange()
            threading.Thread(
                target=self._run,
                args=(self._unstarted.popleft(),),
                name="couplinglab_task",
                daemon=True,
            ).start()

    def _run(self, task: _Task) -> None:
        _here.task = task
        # On Linux a thread has its own priority, and a browser on this machine should come first.
        if task.errand.root.patient and sys.platform == "linux":
            os.nice(3)
        settle: Callable[[], object] = bool
        if task.future.set_running_or_notify_cancel():
            try:
                pause()
                settle = partial(task.future.set_result, task.call())
            except BaseException as error:
                settle = partial(task.future.set_exception, error)
        with self.changed:
            self._release(task)
            self.under_way.remove(task)
            task.errand.admitted -= 1
            self._admit(task.errand)
            self._arrange()
        settle()
        # An error's traceback holds this frame, and with it all that the task had allocated.
        del settle, task
        _here.task = None

    def _release(self, task: _Task) -> None:
        now = monotonic()
        task.errand.root.seconds += now - task.since
        task.since = now
        task.granted.clear()
        self.running.discard(task)

    def step_aside(self, task: _Task) -> None:
        with self.changed:
            self._release(task)
            self._arrange()

    def queue_up(self, task: _Task) -> None:
        """Go to the back of its rank, giving up any turn, and return with the next."""
        with self.changed:
            if task.errand.cancelled.is_set():
                return
            if task in self.running:
                self._release(task)
            task.since = monotonic()
            self.waiting.append(task)
            self._arrange()
        task.granted.wait()

    def end(self) -> None:
        """A kernel that ran on while Python shuts down would find its arrays freed.

        Only the main thread shuts Python down. Another that ends the process does it outright.
        """
        if threading.current_thread() is threading.main_thread():
            with self.changed:
                for task in [*self.waiting, *self.under_way]:
                    task.errand.shutdown()
                self.changed.wait_for(lambda: not self.under_way, 5.0)


class _Here(threading.local):
    task: _Task | None = None


_scheduler, _here = _Scheduler(), _Here()
atexit.register(_scheduler.end)
if hasattr(os, "register_at_fork"):
    # A forked child has none of the threads.
    os.register_at_fork(after_in_child=partial(_Scheduler.__init__, _scheduler))


def pause() -> None:
    """Raise CancelledError if this work is no longer wanted, and let more urgent work go first.

    Call it every few hundredths of a second of work. Outside a task it does nothing.
    """
    if task := _here.task:
        if monotonic() - task.since > _SHORTEST_TURN:
            _scheduler.queue_up(task)
        if task.errand.cancelled.is_set():
            raise CancelledError


@contextlib.contextmanager
def aside() -> Iterator[None]:
    """Let other work have this task's turn while it waits for something, briefly."""
    if task := _here.task:
        _scheduler.step_aside(task)
    yield
    if task:
        _scheduler.queue_up(task)
        pause()


@contextlib.contextmanager
def holding(lock: threading.Lock) -> Iterator[None]:
    """Hold `lock`. The wait for it takes no turn, and can be cancelled."""
    is_held = lock.acquire(blocking=False)
    try:
        while not is_held:
            with aside():
                is_held = lock.acquire(timeout=0.1)
        yield
    finally:
        if is_held:
            lock.release()


def is_favoured() -> bool:
    return _here.task is None or _here.task.errand.root.favoured


def finished_among(futures: Collection[Future[T]], seconds: float) -> set[Future[T]]:
    """Those that are done, after waiting a while for the first."""
    with aside():
        return wait(futures, min(seconds, 0.1), FIRST_COMPLETED).done


@contextlib.contextmanager
def limited_to(threads: int | None) -> Iterator[None]:
    """Have the whole process work on so many threads at a time."""
    before, _scheduler.turns = _scheduler.turns, read_threads(threads)
    try:
        yield
    finally:
        _scheduler.turns = before


def tasks_under_way() -> int:
    return len(_scheduler.under_way)
