"""frames -> register -> decompose -> decide, one window at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sparsight.detection.bands import decompose, to_grey_levels
from sparsight.detection.blobs import find_blobs, relative_mask
from sparsight.detection.options import FEWEST_FRAMES, PRESETS
from sparsight.detection.results import AlignedImages, Detection, FrameDetections
from sparsight.detection.windows import Window, cut_windows
from sparsight.errors import require
from sparsight.io.frames import Source
from sparsight.registration.camera import CameraTracker
from sparsight.registration.stream import place_frames
from sparsight.run import resolve_options
from sparsight.stream import ResultStream
from sparsight.threads import Workers


class DetectionStream(ResultStream[FrameDetections]):
    def __init__(self, source: Source, preset: str, threads: int | None, options: dict[str, Any]) -> None:
        self.options = resolve_options(PRESETS, preset, options)
        self._camera = CameraTracker(self.options.motion, self.options.sift_every)
        self._unconverged = 0
        super().__init__("detect", source, preset, threads, self.options)

    def _produce(self, workers: Workers) -> Iterator[FrameDetections]:
        lost = 0
        frames = self.stopwatch.timed("read", self.source.read(workers, grey=True))
        placed = self.stopwatch.timed("register", place_frames(frames, self._camera, workers))
        for window in cut_windows(placed, self.options.window):
            for result in self.stopwatch.timed("decide", self._analyse(window, workers)):
                lost += result.pose.method == "lost"
                yield result
        if lost:
            self.run.warnings.append(f"{lost} frames could not be registered, and keep the pose of the frame before")
        if self._unconverged:
            self.run.warnings.append(f"the solver ran out of iterations on {self._unconverged} bands")

    def _analyse(self, window: Window, workers: Workers) -> Iterator[FrameDetections]:
        count = len(window.members)
        require(count >= FEWEST_FRAMES, f"{self.source.name} has {count} frames; detect needs at least {FEWEST_FRAMES}")
        with self.stopwatch.stage("align"):
            stack = window.stack(workers)
            is_deep = window.members[0].frame.pixels.dtype != np.uint8 and stack.size
            gain, offset = to_grey_levels(stack) if is_deep else (1.0, 0.0)
        with self.stopwatch.stage("decompose"):
            background, sparse, unconverged = decompose(stack, self.options.band, workers)
            self._unconverged += unconverged

        def decide(position: int) -> FrameDetections:
            frame, pose = window.members[position]
            target, to_frame = np.maximum(sparse[position], 0), window.stack_to_frame(position)
            mask = relative_mask(target, self.options.threshold)
            detections = [Detection(frame.index, frame.source, *blob) for blob in find_blobs(mask, target, to_frame)]
            images = AlignedImages(background[position] * gain + offset, target, mask, to_frame)
            return FrameDetections(frame, pose, detections, images)

        yield from map(decide, window.wanted)


def detect_stream(
    source: Source, *, preset: str = "default", threads: int | None = None, **options: Any
) -> DetectionStream:
    """`detect`, frame by frame and in bounded memory."""
    return DetectionStream(source, preset, threads, options)
