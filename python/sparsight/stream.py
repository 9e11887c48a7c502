"""What the streaming forms of both jobs share."""

from abc import abstractmethod
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import asdict
from typing import Any, Protocol, TypeVar

from sparsight.io.frames import READING_OPTIONS, Source, open_frames, paths_of
from sparsight.io.source import Frame
from sparsight.run import Progress, RunRecord, Stopwatch
from sparsight.threads import Workers, resolve_threads


class _FrameResult(Protocol):
    @property
    def frame(self) -> Frame: ...


Result = TypeVar("Result", bound=_FrameResult)


def take_reading(options: dict[str, Any]) -> dict[str, Any]:
    """Removes the options of `open_frames` from a job's, and returns those that are set."""
    return {name: value for name in READING_OPTIONS if (value := options.pop(name, None)) is not None}


class ResultStream(Iterator[Result]):
    """Yields each frame's result in order. `run` is complete once the last has been yielded."""

    def __init__(
        self,
        job: str,
        source: Source,
        preset: str,
        threads: int | None,
        reading: dict[str, Any],
        options: Any,
        method: Any,
    ) -> None:
        threads = resolve_threads(threads)
        self.source = open_frames(source, **reading)
        resolved = {"preset": preset, "threads": threads, **asdict(options)}
        self.run = RunRecord(job, self.source.name, resolved, paths=paths_of(source), reading=reading)
        if method:
            self.run.options["parameters"] = asdict(method)
        self.stopwatch = Stopwatch(self.run.timings)
        self._results = self._counted(threads)

    def __next__(self) -> Result:
        return next(self._results)

    def close(self) -> None:
        """Ends an unfinished run's threads at once."""
        self._results.close()

    def reporting(self, progress: Progress | None) -> Iterator[Result]:
        with closing(self):
            for result in self:
                yield result
                if progress:
                    progress(self.run.frames, self.source.count)

    @abstractmethod
    def _produce(self, workers: Workers) -> Iterator[Result]: ...

    def _counted(self, threads: int) -> Generator[Result, None, None]:
        with Workers(threads) as workers:
            for result in self._produce(workers):
                self.run.frames += 1
                self.run.height, self.run.width = result.frame.pixels.shape[:2]
                yield result
        self.run.warnings[:0] = self.source.warnings
