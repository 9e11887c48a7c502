"""The `threads` option, and ordered parallel work in Python."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from numbers import Integral
from typing import Self, TypeVar

from sparsight.errors import require

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 1024


def resolve_threads(threads: int | None) -> int:
    """None means every core that this process may use."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    valid = isinstance(threads, Integral) and 1 <= threads <= _MOST_THREADS
    require(valid, f"threads must be a whole number from 1 to {_MOST_THREADS}, not {threads!r}")
    return int(threads)


class Workers:
    """The threads of one run. All its stages share them, so `threads` bounds the whole."""

    def __init__(self, threads: int | None) -> None:
        self.threads = resolve_threads(threads)
        self._pool = ThreadPoolExecutor(self.threads, "sparsight") if self.threads > 1 else None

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
            pending.append(self._pool.submit(function, item))
            if len(pending) > 2 * self.threads and not isinstance(items, Sequence):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def run(self, function: Callable[[Item], object], items: Iterable[Item]) -> None:
        deque(self.map(function, items), maxlen=0)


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
