"""Gives the objects of the masks identities from frame to frame."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace

import cv2
import numpy as np

from sparsight.base.arrays import Array
from sparsight.base.frame import Frame
from sparsight.base.levels import Levels, measure_levels
from sparsight.base.stage import Stage, Workshop
from sparsight.segmentation.results import ForegroundObject, FrameSegmentation
from sparsight.tracking.hindsight import HINDSIGHT, BodyTracker
from sparsight.tracking.history import Outline
from sparsight.tracking.options import TrackOptions, speed_limit
from sparsight.tracking.pace import Pace

_STILL = np.eye(3)


class TrackObjects(Stage[FrameSegmentation, FrameSegmentation]):
    name, reads = "track", (TrackOptions,)

    def __init__(self, options: TrackOptions, shop: Workshop, hindsight: int = HINDSIGHT) -> None:
        self._options, self._store, self.latency = options, shop.store, hindsight
        self._tracker: BodyTracker | None = None
        self._levels: Levels | None = None
        self._waiting: deque[Callable[[], FrameSegmentation]] = deque()
        self._pace = Pace()

    def push(self, item: FrameSegmentation) -> Iterator[FrameSegmentation]:
        self._tracker = self._tracker or BodyTracker(
            speed_limit(self._options.max_speed, item.mask.shape), item.mask.shape
        )
        camera = None if np.array_equal(item.pose.from_previous, _STILL) else item.pose.from_previous
        self._tracker.push(self._in_bytes(item.frame.pixels), item.mask, camera, self._pace.tick(item.frame))
        self._waiting.append(item.kept_in(self._store))
        return self._release(self.latency)

    def flush(self) -> Iterator[FrameSegmentation]:
        return self._release(0)

    def _release(self, left: int) -> Iterator[FrameSegmentation]:
        while self._tracker and len(self._waiting) > left:
            result = self._waiting.popleft()()
            rows = (_row(result.frame, *each) for each in self._tracker.release())
            yield replace(result, _tracked=[row for row in rows if row.width > 0 and row.height > 0])

    def _in_bytes(self, pixels: Array) -> Array:
        if pixels.dtype == np.uint8:
            return pixels
        _, gain, offset = self._levels = self._levels or measure_levels([pixels])
        return cv2.addWeighted(pixels, gain, pixels, 0, -gain * offset, dtype=cv2.CV_8U)


def _row(frame: Frame, track: int, outline: Outline) -> ForegroundObject:
    (height, width), first, end = frame.pixels.shape[:2], *(outline.centre + s * outline.size / 2 for s in (-1, 1))
    left, top = max(round(first.real), 0), max(round(first.imag), 0)
    box = left, top, min(round(end.real), width) - left, min(round(end.imag), height) - top
    x, y = min(max(outline.centroid.real - 0.5, 0), width - 1), min(max(outline.centroid.imag - 0.5, 0), height - 1)
    return ForegroundObject(
        frame.index, frame.source, x, y, outline.area, *box, track, outline.is_bridged, frame.time_s
    )
