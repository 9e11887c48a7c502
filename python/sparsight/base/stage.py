"""A job is a list of stages, each of which takes items in order and gives items in order."""

import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from sparsight.base.arrays import Array
from sparsight.base.store import Stack, Store
from sparsight.base.threads import InOrder, Workers


@dataclass(frozen=True)
class Workshop:
    """What a run lends its stages. Nothing here may change what they compute."""

    workers: Workers = field(default_factory=lambda: Workers(1))
    store: Store = field(default_factory=Store)
    warnings: list[str] = field(default_factory=list)

    def fill(self, stack: Stack, image: Callable[[int], Array]) -> Stack:
        """Sets each image of the stack to image(its position)."""
        self.workers.run(lambda t: stack.__setitem__(t, image(t)), range(len(stack)))
        return stack

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)


class Stage[In, Out](ABC):
    name: str  # Its time goes under this in run.json.
    latency = 0  # The most frames that it holds back.
    reads: tuple[type, ...] = ()  # Classes of options. An option that no stage of a run reads is refused.

    @abstractmethod
    def push(self, item: In) -> Iterable[Out]:
        """What this item makes ready. The caller takes all of it before the next call."""

    def flush(self) -> Iterable[Out]:
        """The rest, once the input has ended."""
        return ()


class ParallelStage[In, Work, Out](Stage[In, Out]):
    """Works on several items at once, and so holds back two for each thread if there are several."""

    def __init__(self, workers: Workers) -> None:
        self._queue: InOrder[Work] = InOrder(workers)

    @abstractmethod
    def work(self, item: In) -> Work:
        """On any thread."""

    @abstractmethod
    def deliver(self, work: Work) -> Iterable[Out]:
        """In order."""

    def push(self, item: In) -> Iterable[Out]:
        return chain.from_iterable(map(self.deliver, self._queue.put(partial(self.work, item))))

    def flush(self) -> Iterable[Out]:
        return chain.from_iterable(map(self.deliver, self._queue.drain()))


class Group[In](NamedTuple):
    members: list[In]
    wanted: range  # The members that get their result from this group. The others only lend context.


class Batches[In](Stage[In, Group[In]]):
    """A short last batch reaches back into the one before, so that it is as long as the others."""

    name = "gather"

    def __init__(self, size: int) -> None:
        self._recent: deque[In] = deque(maxlen=size)
        self._fresh, self.latency = 0, size - 1

    def push(self, item: In) -> Iterable[Group[In]]:
        self._recent.append(item)
        self._fresh += 1
        return self.flush() if self._fresh > self.latency else ()

    def flush(self) -> Iterable[Group[In]]:
        count, fresh, self._fresh = len(self._recent), self._fresh, 0
        return [Group(list(self._recent), range(count - fresh, count))] if fresh else ()


class Stopwatch:
    """Gives each moment of the caller's thread to the innermost stage, so that the times add up to the whole."""

    def __init__(self) -> None:
        self.timings: dict[str, float] = {}
        self._stages: list[str] = []
        self._since = 0.0

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        self._charge()
        self._stages.append(name)
        try:
            yield
        finally:
            self._charge()
            self._stages.pop()

    def timed[Out](self, name: str, items: Iterable[Out]) -> Iterator[Out]:
        iterator = iter(items)

        def step() -> Any:
            with self.stage(name):
                return next(iterator, None)

        return iter(step, None)  # A generator would hold each item until the next was made.

    def _charge(self) -> None:
        now = time.perf_counter()
        if self._stages:
            self.timings[self._stages[-1]] = self.timings.get(self._stages[-1], 0) + now - self._since
        self._since = now


class Pipeline:
    """Stages, each of which feeds the next."""

    def __init__(self, stages: Sequence[Stage[Any, Any]]) -> None:
        self.stages, self.stopwatch = stages, Stopwatch()
        self.latency = sum(stage.latency for stage in stages)

    def run(self, items: Iterable[Any]) -> Iterator[Any]:
        for stage in self.stages:
            calls = chain(map(stage.push, items), (each.flush() for each in [stage]))
            items = self.stopwatch.timed(stage.name, chain.from_iterable(calls))
        return iter(items)
