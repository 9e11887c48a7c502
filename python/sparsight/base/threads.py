"""The `threads` option, and ordered parallel work in Python."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from numbers import Integral
from threading import Condition
from typing import Any, Self

from sparsight.base.errors import Guarded, require

_MOST_THREADS = 1024


def resolve_threads(threads: int | None) -> int:
    """None means every core that this process may use."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    valid = isinstance(threads, Integral) and 1 <= threads <= _MOST_THREADS
    require(valid, f"threads must be a whole number from 1 to {_MOST_THREADS}, not {threads!r}")
    return int(threads)


class Workers:
    """The threads of one run, the caller's among them. All its stages share them, so `threads` bounds the whole.

    A thread that waits for a result does other queued work meanwhile. So no core idles, tasks may wait for tasks, and
    no spare thread competes for the interpreter's lock.
    """

    def __init__(self, threads: int | None) -> None:
        self.threads = resolve_threads(threads)
        self._pool: ThreadPoolExecutor | None = None  # Made on first use. Until then `threads` may change.
        self._queue: deque[tuple[Future[Any], Callable[[], object]]] = deque()
        self._changed = Condition()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def map[Item, Result](self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Yields results in order. Of a stream it reads only a few items ahead; a list is started whole.

        If the items end in an error, the results before it come first.
        """
        queue: InOrder[Result] = InOrder(self, len(items) if isinstance(items, Sequence) else 0)
        source: Guarded[Item] = Guarded(items)
        for item in source:
            yield from queue.put(partial(function, item))
        yield from queue.drain()
        source.raise_failure()

    def run[Item](self, function: Callable[[Item], object], items: Sequence[Item]) -> None:
        """In any order. The threads draw from one iterator, which costs far less than a task for each item."""
        left = iter(items)
        try:
            list(self.map(lambda _: deque(map(function, left), maxlen=0), range(self.threads)))
        finally:
            deque(left, maxlen=0)  # After a failure or Ctrl-C, the other threads find nothing more to do.

    def submit[Result](self, call: Callable[[], Result]) -> Future[Result]:
        future: Future[Result] = Future()
        with self._changed:
            self._queue.append((future, call))
            self._changed.notify_all()
        self._pool = self._pool or ThreadPoolExecutor(self.threads - 1, "sparsight")
        self._pool.submit(self._work)
        return future

    def wait[Result](self, future: Future[Result]) -> Result:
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


class InOrder[Result]:
    """Calls that run side by side, and whose results come in the order of the calls."""

    def __init__(self, workers: Workers, ahead: int = 0) -> None:
        self._workers, self._ahead = workers, ahead
        self._pending: deque[Future[Result]] = deque()

    def put(self, call: Callable[[], Result]) -> Iterable[Result]:
        if self._workers.threads == 1:
            return [call()]
        self._pending.append(self._workers.submit(call))
        return self.drain(self._ahead or 2 * self._workers.threads)

    def drain(self, left: int = 0) -> Iterator[Result]:
        while len(self._pending) > left:
            yield self._workers.wait(self._pending.popleft())
