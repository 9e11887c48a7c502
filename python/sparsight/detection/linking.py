"""From candidates to each frame's detections: a decision on tracks rather than on frames."""

from collections import deque
from collections.abc import Iterator
from itertools import compress
from typing import Any

import cv2
import numpy as np

from sparsight._native import core
from sparsight.base.arrays import Array, Mask
from sparsight.base.stage import Stage
from sparsight.detection.candidates import Spotted
from sparsight.detection.options import LinkOptions
from sparsight.detection.results import Detection, FrameDetections, SetAside
from sparsight.motion.estimator import Pose
from sparsight.tracking.pace import Pace
from sparsight.tracking.present import Present
from sparsight.tracking.tracker import CANDIDATE, Rules, Sighting, Tracker

_MAX_GAP, _CONFIRM = 20, 14.0
_LIVE_MEMORY, _LONGEST_GUESS = 100, 3  # Frames. For so long, a live track that is unseen is given where it is expected.
_LOST_SLACK = 6.0  # Pixels.
_ROW_FIELDS = ["track", "x", "y", "index", "confidence", "candidate"]
_REASONS = (  # As judge.h numbers them.
    "part of something stronger",
    "the background displaced",
    "does not move",
    "fixed to the sensor",
    "like the clutter round it",
)


class _Linking:
    name = "track"
    reads: tuple[type, ...] = (LinkOptions,)

    def __init__(self, options: LinkOptions, memory: int) -> None:
        self._options, self._memory, self._pace = options, max(memory, Tracker.latency), Pace()
        self._tracker: Tracker[Spotted] | None = None

    def _sighting(self, item: Spotted) -> tuple[Tracker[Spotted], Sighting[Spotted]]:
        pose, shape = item.shot.pose, item.shot.shape
        if self._tracker is None:
            verdict = core.TargetJudge(self._options.sensitivity, shape[1], shape[0])
            self._tracker = Tracker(Rules(self._options.max_speed, _MAX_GAP, _CONFIRM, self._memory, verdict), shape)
        step, tick = np.eye(3) if item.is_still else pose.from_previous, self._pace.tick(item.shot.blanks[0])
        return self._tracker, Sighting(tick, item.candidates, step, item, _slack(pose), pose.method == "first")


class LinkAtOnce(_Linking, Stage[Spotted, Present[Detection]]):
    def __init__(self, options: LinkOptions) -> None:
        super().__init__(options, _LIVE_MEMORY)
        self._stamps: deque[dict[str, Any]] = deque(maxlen=_LIVE_MEMORY + 1)
        self._rows: list[Detection] = []
        self._open: set[int] = set()

    def push(self, item: Spotted) -> Iterator[Present[Detection]]:
        frame, (height, width), earlier = item.shot.load(), item.shot.shape, []
        stamp: dict[str, Any] = {"frame": frame.index, "source": frame.source, "time_s": frame.time_s}
        if not item.is_repeat:
            tracker, sighting = self._sighting(item)
            points = tracker.at_once(sighting)
            self._stamps.append(stamp)
            self._open, points = set(points["track"].tolist()), _in_frame(points, width, height)
            points = points[points["unseen"] <= _LONGEST_GUESS]
            rows = zip(points["age"].tolist(), _rows(points, width, height), strict=True)
            earlier = [row._replace(**self._stamps[-1 - age]) for age, row in rows if age]
            self._rows = _rows(points[points["age"] == 0], width, height)
        yield Present(frame, item.shot.pose, [row._replace(**stamp) for row in self._rows], earlier, self._open)


class LinkCandidates(_Linking, Stage[Spotted, FrameDetections]):
    def __init__(self, options: LinkOptions, hindsight: int) -> None:
        super().__init__(options, hindsight)
        self.latency = self._memory
        self._aside: dict[int, SetAside] = {}

    def push(self, item: Spotted) -> Iterator[FrameDetections]:
        tracker, sighting = self._sighting(item)
        for released in tracker.push(sighting):
            yield from self._results(*released)

    def flush(self) -> Iterator[FrameDetections]:
        for released in self._tracker.flush() if self._tracker else ():
            yield from self._results(*released)

    def _results(self, spotted: Spotted, points: Array) -> Iterator[FrameDetections]:
        (height, width), images = spotted.shot.shape, dict(spotted.images())
        aside = self._set_aside(points[(points["track"] == 0) & (points["index"] >= 0)])
        points = _in_frame(points[points["track"] > 0], width, height)
        rows = _rows(points, width, height)
        outlines = images.pop("outlines", None)
        for frame, pose in spotted.shot.frames():
            detections = [row._replace(frame=frame.index, source=frame.source, time_s=frame.time_s) for row in rows]
            if outlines is not None:
                images["mask"] = _mask(detections, points["index"], outlines, (height, width))
            yield FrameDetections(frame, pose, detections, images, aside)
            aside = []

    def _set_aside(self, points: Array) -> list[SetAside]:
        """Those that end in this frame."""
        ended = []
        columns = points["key"], points["is_last"], points["reason"], points["x"], points["y"]
        for key, is_last, reason, x, y, frame, score in zip(
            *(each.tolist() for each in (*columns, points["candidate"]["frame"], points["candidate"]["score"])),
            strict=True,
        ):
            last = self._aside.pop(key, None) or SetAside(frame, frame, x, y, score, "")
            now = last._replace(last_frame=frame, score=max(score, last.score), reason=_REASONS[reason - 1])
            ended.append(now) if is_last else self._aside.update({key: now})
        return ended


def _in_frame(points: Array, width: int, height: int) -> Array:
    x, y = points["x"], points["y"]
    return np.asarray(points[(x >= -0.5) & (x < width - 0.5) & (y >= -0.5) & (y < height - 0.5)])


def _rows(points: Array, width: int, height: int) -> list[Detection]:
    return [_row(each, width, height) for each in points[_ROW_FIELDS].tolist()]


def _row(point: tuple[Any, ...], width: int, height: int) -> Detection:
    track, x, y, index, confidence, fields = point
    own = dict(zip(CANDIDATE.names or (), fields, strict=True))
    left, top = round(x + own["left"]), round(y + own["top"])
    right, bottom = min(left + int(own["width"]), width), min(top + int(own["height"]), height)
    box = max(left, 0), max(top, 0), max(right - max(left, 0), 1), max(bottom - max(top, 0), 1)
    score, polarity = own["score"] * (index >= 0), 1 if own["strength"] > 0 else -1
    return Detection(0, "", x, y, score, int(own["core_area"]), track, index < 0, polarity, None, *box, confidence)


def _slack(pose: Pose) -> float:
    if pose.method == "lost":
        return _LOST_SLACK
    return 2 * (1 - pose.quality) * min(float(np.abs(pose.from_previous[:2, 2]).max()), _LOST_SLACK / 2)


def _mask(detections: list[Detection], indices: Array, outlines: Array, shape: tuple[int, int]) -> Mask:
    """Their outlines. One that is too faint for that, or bridged, gets the ellipse in its box."""
    mask, outlined = np.zeros(shape, np.uint8), np.isin(indices, outlines[0]) & (indices >= 0)
    mask.ravel()[outlines[1, np.isin(outlines[0], indices[outlined])]] = 1
    for each in compress(detections, ~outlined):
        box = mask[each.top :, each.left :][: each.height, : each.width]
        box[cv2.getStructuringElement(cv2.MORPH_ELLIPSE, box.shape[::-1]) > 0] = 1
    return mask.view(bool)
