"""A plan carried out frame by frame."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import Any

from sparsight.base.errors import Guarded, InputError, describe_error
from sparsight.base.frame import Frame
from sparsight.base.options import changes
from sparsight.base.stage import Pipeline, Workshop
from sparsight.io.frames import Source, open_frames, paths_of
from sparsight.io.record import RunRecord
from sparsight.runs.plan import Plan

Progress = Callable[[int, int | None], object]
"""Called with the number of frames done, and the total if it is known."""


class ResultStream[Result](Iterator[Result]):
    """Yields each frame's result in order. If the source fails, the frames before come first, and then its error.

    Attributes:
        run: The record of the run, complete once the last result has been yielded.
        source: The opened footage.
        options: The resolved options.
        latency: The most distinct frames that are read before a frame's result comes, on one thread.
    """

    def __init__(self, plan: Plan[Any], source: Source) -> None:
        reading, self._plan, self._shop, self.options = changes(plan.reading), plan, Workshop(), plan.options
        self.source = open_frames(source, **reading)
        self.source.sizes_may_differ = getattr(plan.method, "unit", None) == 1
        self._pipeline = Pipeline(plan.stages(self.source, self._shop))
        self.stopwatch, self.latency = self._pipeline.stopwatch, self._pipeline.latency
        self.run = RunRecord(plan.job, self.source.name, plan.record(), paths=paths_of(source), reading=reading)
        self.run.timings, self.run.warnings = self.stopwatch.timings, self._shop.warnings
        self.run.stages = [type(stage).__name__ for stage in self._pipeline.stages]
        self._frames = Guarded(self._read())
        self._results = self._produce()

    def __repr__(self) -> str:
        return f"<stream of {self._plan.describe()}, on {self.source.name}>"

    def __next__(self) -> Result:
        result = next(self._results, None)
        if result is None:
            self._frames.raise_failure()
            raise StopIteration
        return result

    def close(self) -> None:
        """Ends an unfinished run's threads at once."""
        self._results.close()

    def reporting(self, progress: Progress | None) -> Iterator[Result]:
        """The results, without the source's error. `deliver` raises that."""
        with closing(self):
            for done, result in enumerate(self._results, 1):
                yield result
                if progress:
                    progress(done, self.source.count)

    def deliver[Whole](self, whole: Whole) -> Whole:
        """If the source failed, its error is raised instead, with this as its `partial_result`."""
        if self._frames.failure:
            vars(self._frames.failure)["partial_result"] = whole
        self._frames.raise_failure()
        return whole

    def _read(self) -> Iterator[Frame]:
        for frame in self.source.read(self._shop.workers, grey=self._plan.is_grey):
            if not self.run.frames:
                self._plan.equip(self._shop, frame.pixels)
            self.run.frames += 1
            self.run.height, self.run.width = frame.pixels.shape[:2]
            yield frame

    def _produce(self) -> Generator[Result]:
        with self._shop.workers:
            try:
                yield from self._pipeline.run(self.stopwatch.timed("read", self._frames))
            except InputError:
                self._frames.raise_failure()  # Too few frames, say, because of it.
                raise
        if self._frames.failure:
            if not self.run.frames:
                self._frames.raise_failure()
            self._shop.warn(f"the input failed after {self.run.frames} frames: {describe_error(self._frames.failure)}")
        self.run.warnings[:0] = self.source.warnings
