"""From candidates to each frame's detections: a decision on tracks rather than on frames."""

from collections.abc import Collection, Iterator
from functools import partial

import numpy as np

from sparsight.base.arrays import Array
from sparsight.base.stage import Stage
from sparsight.detection.candidates import Spotted
from sparsight.detection.judge import is_target
from sparsight.detection.options import LinkOptions
from sparsight.detection.results import Detection, FrameDetections
from sparsight.motion.estimator import Pose
from sparsight.tracking.tracker import Rules, Sighting, Tracker

_MAX_GAP, _CONFIRM = 20, 22.0
_LOST_SLACK = 6.0  # Pixels.


class LinkSpots(Stage[Spotted, FrameDetections]):
    name, reads = "track", (LinkOptions,)

    def __init__(self, options: LinkOptions, hindsight: int, images: Collection[str]) -> None:
        accept = partial(is_target, sensitivity=options.sensitivity)
        self._tracker: Tracker[Spotted] = Tracker(Rules(options.max_speed, _MAX_GAP, _CONFIRM, hindsight, accept))
        self._draws_masks, self.latency = "mask" in images, self._tracker.latency

    def push(self, item: Spotted) -> Iterator[FrameDetections]:
        pose = item.shot.pose
        step = np.eye(3) if item.is_still else pose.from_previous
        for released in self._tracker.push(
            Sighting(item.shot.blanks[0].index, item.candidates, step, _slack(pose), item)
        ):
            yield from self._results(*released)

    def flush(self) -> Iterator[FrameDetections]:
        for released in self._tracker.flush():
            yield from self._results(*released)

    def _results(self, spotted: Spotted, points: Array) -> Iterator[FrameDetections]:
        (height, width), images, found = spotted.shot.shape, spotted.images(), points["candidate"]
        bridged = points["index"] < 0
        columns = [points["x"], points["y"], found["score"] * ~bridged, found["area"].astype(int), points["track"]]
        columns += [bridged, np.sign(found["strength"]).astype(int)]
        rows = [
            row
            for row in zip(*(column.tolist() for column in columns), strict=True)
            if -0.5 <= row[0] < width - 0.5 and -0.5 <= row[1] < height - 0.5
        ]
        for frame, pose in spotted.shot.frames():
            detections = [Detection._make([frame.index, frame.source, *row, frame.time_s]) for row in rows]
            mask = {"mask": _discs(detections, (height, width))} if self._draws_masks else {}
            yield FrameDetections(frame, pose, detections, images | mask)


def _slack(pose: Pose) -> float:
    if pose.method == "lost":
        return _LOST_SLACK
    return 2 * (1 - pose.quality) * min(float(np.abs(pose.from_previous[:2, 2]).max()), 3)


def _discs(detections: list[Detection], shape: tuple[int, int]) -> Array:
    """For each spot, the `area` pixels nearest to its centre."""
    mask = np.zeros(shape, bool)
    dy, dx = np.mgrid[-8:9, -8:9].reshape(2, -1)
    for each in detections:
        rows, cols = round(each.y) + dy, round(each.x) + dx
        nearest = np.argsort(np.hypot(rows - each.y, cols - each.x))[: each.area]
        mask[rows[nearest].clip(0, shape[0] - 1), cols[nearest].clip(0, shape[1] - 1)] = True
    return mask
