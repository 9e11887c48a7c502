"""Processes for a batch: local ones, or those of a Dask cluster."""

import multiprocessing
import os
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from sparsight.base.errors import InputError
from sparsight.base.threads import resolve_threads

Outcomes = Iterator[tuple[int, Any]]
"""Each call's position, and its result or its error, as they come."""

_MOST_ON_WINDOWS = 61
_WAIT_FOR_WORKERS_S = 30


class Pool(ABC):
    @abstractmethod
    def outcomes(self, calls: Sequence[Callable[[], Any]]) -> Outcomes: ...

    @abstractmethod
    def close(self) -> None: ...


class LocalPool(Pool):
    def __init__(self, workers: int | None) -> None:
        self._workers = min(resolve_threads(workers), _MOST_ON_WINDOWS if sys.platform == "win32" else sys.maxsize)
        self._executor = self._start()

    def outcomes(self, calls: Sequence[Callable[[], Any]]) -> Outcomes:
        """A worker's death breaks all that was waiting. That runs again, at last one by one to find the cause."""
        left = dict(enumerate(calls))
        for _ in range(2):
            yield from self._until_broken(left)
        for at, call in left.items():
            yield from self._until_broken(alone := {at: call})
            if alone:
                yield at, InputError("its worker was killed each time; if for want of memory, give a lower --memory")

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)

    def _until_broken(self, left: dict[int, Callable[[], Any]]) -> Outcomes:
        """Takes what is done out of `left`."""
        try:
            for at, outcome in _outcomes(self._executor, left):
                if not isinstance(outcome, BrokenProcessPool):
                    del left[at]
                    yield at, outcome
        except BrokenProcessPool:  # It broke while idle.
            pass
        if left:
            self.close()
            self._executor = self._start()

    def _start(self) -> Executor:
        return ProcessPoolExecutor(self._workers, multiprocessing.get_context("spawn"), _end_with_the_parent)


class DaskPool(Pool):
    def __init__(self, scheduler: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError(
                "--scheduler needs Dask; install Sparsight with its extra: pip install '.[dask]'"
            ) from None
        self._client = Client(scheduler)
        try:
            self._client.wait_for_workers(1, timeout=_WAIT_FOR_WORKERS_S)
        except TimeoutError:
            self.close()
            raise InputError(f"the scheduler has no workers; start some with: dask worker {scheduler}") from None

    def outcomes(self, calls: Sequence[Callable[[], Any]]) -> Outcomes:
        return _outcomes(self._client.get_executor(pure=False), dict(enumerate(calls)))

    def close(self) -> None:
        self._client.close()


def _outcomes(executor: Executor, calls: Mapping[int, Callable[[], Any]]) -> Outcomes:
    futures = {executor.submit(call): at for at, call in calls.items()}
    for future in as_completed(futures):
        yield futures[future], future.exception() or future.result()


def _end_with_the_parent() -> None:
    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
