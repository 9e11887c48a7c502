"""Gives the objects of the masks identities from frame to frame."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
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
from sparsight.tracking.present import Present

_STILL = np.eye(3)


class _Tracking:
    name = "track"
    reads: tuple[type, ...] = (TrackOptions,)

    def __init__(self, options: TrackOptions) -> None:
        self._options, self._pace = options, Pace()
        self._tracker: BodyTracker | None = None
        self._levels: Levels | None = None

    def _advance(self, item: FrameSegmentation) -> BodyTracker:
        shape = item.mask.shape
        self._tracker = self._tracker or BodyTracker(speed_limit(self._options.max_speed, shape), shape)
        camera = None if np.array_equal(item.pose.from_previous, _STILL) else item.pose.from_previous
        self._tracker.push(self._in_bytes(item.frame.pixels), item.mask, camera, self._pace.tick(item.frame))
        return self._tracker

    def _in_bytes(self, pixels: Array) -> Array:
        if pixels.dtype == np.uint8:
            return pixels
        _, gain, offset = self._levels = self._levels or measure_levels([pixels])
        return cv2.addWeighted(pixels, gain, pixels, 0, -gain * offset, dtype=cv2.CV_8U)


class TrackObjects(_Tracking, Stage[FrameSegmentation, FrameSegmentation]):
    latency = HINDSIGHT

    def __init__(self, options: TrackOptions, shop: Workshop) -> None:
        super().__init__(options)
        self._store = shop.store
        self._waiting: deque[Callable[[], FrameSegmentation]] = deque()

    def push(self, item: FrameSegmentation) -> Iterator[FrameSegmentation]:
        self._advance(item)
        self._waiting.append(item.kept_in(self._store))
        return self._release(self.latency)

    def flush(self) -> Iterator[FrameSegmentation]:
        return self._release(0)

    def _release(self, left: int) -> Iterator[FrameSegmentation]:
        while self._tracker and len(self._waiting) > left:
            result = self._waiting.popleft()()
            yield replace(result, _tracked=_in_view(_row(result.frame, *each) for each in self._tracker.release()))


class TrackAtOnce(_Tracking, Stage[FrameSegmentation, Present[ForegroundObject]]):
    def __init__(self, options: TrackOptions) -> None:
        super().__init__(options)
        self._blanks: deque[Frame] = deque(maxlen=HINDSIGHT + 1)

    def push(self, item: FrameSegmentation) -> Iterator[Present[ForegroundObject]]:
        self._blanks.append(item.frame.blank())
        found, open_tracks = self._advance(item).present()
        now, earlier = (
            _in_view(
                _row(self._blanks[-1 - age], track, outline) for age, track, outline in found if bool(age) == is_past
            )
            for is_past in (False, True)
        )
        yield Present(item.frame, item.pose, now, earlier, open_tracks)


def _in_view(rows: Iterable[ForegroundObject]) -> list[ForegroundObject]:
    return [row for row in rows if row.width > 0 and row.height > 0]


def _row(frame: Frame, track: int, outline: Outline) -> ForegroundObject:
    (height, width), first, end = frame.pixels.shape[:2], *(outline.centre + s * outline.size / 2 for s in (-1, 1))
    left, top = max(round(first.real), 0), max(round(first.imag), 0)
    box = left, top, min(round(end.real), width) - left, min(round(end.imag), height) - top
    x, y = min(max(outline.centroid.real - 0.5, 0), width - 1), min(max(outline.centroid.imag - 0.5, 0), height - 1)
    return ForegroundObject(
        frame.index, frame.source, x, y, outline.area, *box, track, outline.is_bridged, frame.time_s
    )
