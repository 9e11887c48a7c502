"""The `threads` option, and ordered parallel work in Python."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from numbers import Integral
from threading import Condition, current_thread
from typing import Any, Self, TypeVar

from sparsight.errors import require

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 1024
_HELPER = "sparsight helper"


def resolve_threads(threads: int | None) -> int:
    """None means every core that this process may use."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    valid = isinstance(threads, Integral) and 1 <= threads <= _MOST_THREADS
    require(valid, f"threads must be a whole number from 1 to {_MOST_THREADS}, not {threads!r}")
    return int(threads)


def is_helper() -> bool:
    """Whether this is one of the threads that `Workers` start."""
    return current_thread().name.startswith(_HELPER)


class Workers:
    """The threads of one run, the caller's among them. All its stages share them, so `threads` bounds the whole.

    A thread that waits for a result does other queued work meanwhile. So no core idles, tasks may wait for tasks, and
    no spare thread competes for the interpreter's lock.
    """

    def __init__(self, threads: int | None) -> None:
        self.threads = resolve_threads(threads)
        self._pool = ThreadPoolExecutor(self.threads - 1, _HELPER) if self.threads > 1 else None
        self._queue: deque[tuple[Future[Any], Callable[[], object]]] = deque()
        self._changed = Condition()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Yields results in order. Of a stream it reads only a few items ahead; a list is started whole."""
        if self._pool is None:
            yield from map(function, items)
            return
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(self._submit(partial(function, item)))
            if len(pending) > 2 * self.threads and not isinstance(items, Sequence):
                yield self._result(pending.popleft())
        while pending:
            yield self._result(pending.popleft())

    def run(self, function: Callable[[Item], object], items: Sequence[Item]) -> None:
        """In any order. The threads draw from one iterator, which costs far less than a task for each item."""
        left = iter(items)
        try:
            list(self.map(lambda _: deque(map(function, left), maxlen=0), range(self.threads)))
        finally:
            deque(left, maxlen=0)  # After a failure or Ctrl-C, the other threads find nothing more to do.

    def in_turn(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """As `map`, for calls that depend on one another. Each runs while the next item is made."""
        if self._pool is None:
            yield from map(function, items)
            return
        running: list[Future[Result]] = []
        for item in items:
            done = [self._result(future) for future in running]
            running = [self._submit(partial(function, item))]
            yield from done
        yield from map(self._result, running)

    def _submit(self, call: Callable[[], Result]) -> Future[Result]:
        future: Future[Result] = Future()
        with self._changed:
            self._queue.append((future, call))
            self._changed.notify_all()
        if self._pool:
            self._pool.submit(self._work)
        return future

    def _result(self, future: Future[Result]) -> Result:
        while not future.done():
            with self._changed:
                self._changed.wait_for(lambda: self._queue or future.done())
            self._work()
        return future.result()

    def _work(self) -> None:
        with self._changed:
            if not self._queue:
                return
            future, call = self._queue.popleft()
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)
            if not isinstance(error, Exception):
                raise
        finally:
            with self._changed:
                self._changed.notify_all()


def in_groups(items: Iterable[Item], size: int) -> Iterator[tuple[list[Item], int]]:
    """Each group with how many of its items are new. A short last group reaches back into the one before."""
    recent: deque[Item] = deque(maxlen=size)
    fresh = 0
    for item in items:
        recent.append(item)
        fresh += 1
        if fresh == size:
            yield list(recent), fresh
            fresh = 0
    if fresh:
        yield list(recent), fresh
