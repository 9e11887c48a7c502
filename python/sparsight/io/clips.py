"""The clips of a live run: written round each stretch with tracks, and read back as its footage."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from sparsight.base.arrays import Array
from sparsight.base.errors import DamageError
from sparsight.base.frame import USUAL_FPS, Frame
from sparsight.io.encoding import VideoWriter
from sparsight.io.journal import LIVE_CLIPS, clips_of
from sparsight.io.source import FrameSource, Pending, Wanted
from sparsight.io.video import VideoFile

_BEFORE_S, _AFTER_S, _LONGEST_S = 3, 2, 60


class ClipRecorder:
    """A frame that was skipped is filled with the next, so that a clip's pictures count on from its name."""

    def __init__(
        self, result: Path, fps: float | None, to_rgb: Callable[[Array], Array], on_close: Callable[[], object]
    ) -> None:
        self._folder, self._fps, self._to_rgb, self._on_close = result / LIVE_CLIPS, fps or USUAL_FPS, to_rgb, on_close
        self._before: deque[Frame] = deque(maxlen=round(_BEFORE_S * self._fps) + 1)
        self._pool, self._jobs = ThreadPoolExecutor(1), deque[Future[None]]()
        self._writer: VideoWriter | None = None
        self._first = self._next = 0
        self._until = -1.0
        self._folder.mkdir(exist_ok=True)

    def add(self, frame: Frame, is_busy: bool) -> None:
        self._before.append(frame)
        if is_busy:
            self._until = frame.index + _AFTER_S * self._fps
        if frame.index <= self._until:
            while self._before:
                self._later(self._write, self._before.popleft())
        elif self._until >= 0:
            self.interrupt()

    def interrupt(self) -> None:
        self._until = -1
        self._before.clear()
        self._later(self._finish)

    def close(self) -> None:
        self.interrupt()
        self._pool.shutdown()
        while self._jobs:
            self._jobs.popleft().result()

    def _later(self, call: Callable[..., None], *arguments: object) -> None:
        self._jobs.append(self._pool.submit(call, *arguments))
        while self._jobs and (self._jobs[0].done() or len(self._jobs) > 2 * _BEFORE_S * self._fps):
            self._jobs.popleft().result()

    def _write(self, frame: Frame) -> None:
        if frame.index - self._first >= _LONGEST_S * self._fps:
            self._finish()
        if self._writer is None:
            self._writer = VideoWriter(self._folder / f"frame{frame.index:012d}.mp4", self._fps, is_live=True)
            self._first = self._next = frame.index
        picture = self._to_rgb(frame.pixels)
        for _ in range(self._next, frame.index + 1):
            self._writer.write(picture)
        self._next = frame.index + 1

    def _finish(self) -> None:
        if self._writer:
            self._writer.close()
            self._writer = None
            self._on_close()


class ClipFootage(FrameSource):
    """The frames at these positions: from a clip where there is one, and else the `still` picture."""

    def __init__(self, result: Path, positions: Sequence[int], still: Array, fps: float | None) -> None:
        super().__init__(str(result / LIVE_CLIPS))
        self._clips, self._positions, self._still, self.fps = clips_of(result), positions, still, fps

    def pending(self, grey: bool) -> Iterator[Pending]:
        return self.pending_among(lambda *_: True, grey)

    def pending_among(self, wanted: Wanted, grey: bool) -> Iterator[Pending]:
        waiting, (height, width), pictures = deque(self._clips), self._still.shape[:2], iter(list[Pending]())
        for position in (each for each in self._positions if wanted(each, None)):
            while waiting and waiting[0] <= position:
                pictures = self._pictures(waiting.popleft(), position)
            found = next((each for each in pictures if each.position == position), None)
            load = found.load if found else self._still.view
            yield Pending(position, "", None, lambda load=load: load()[:height, :width])  # type: ignore[misc]

    def _pictures(self, first: int, start: int) -> Iterator[Pending]:
        try:
            for each in VideoFile(self._clips[first]).pending_among(lambda at, _: first + at >= start, False):
                yield each._replace(position=first + each.position)
        except DamageError, ValueError:  # A kill cuts the last one short.
            return
