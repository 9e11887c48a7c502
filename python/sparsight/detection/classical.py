"""Runs a comparison method, and decides as the LSTT paper does for all of them: by a share of each frame's maximum."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice, tee

import numpy as np

from sparsight.arrays import Floats
from sparsight.detection.blobs import detection_of, find_blobs, relative_mask
from sparsight.detection.methods.base import ScoreMethod
from sparsight.detection.results import FrameDetections
from sparsight.detection.setting import Setting
from sparsight.io.levels import measure_levels
from sparsight.io.source import Frame
from sparsight.registration.camera import Pose

_UNREGISTERED = Pose(np.eye(3), np.eye(3), 0.0, "none")
_FRAMES_FOR_LEVELS = 8


def detect_by_method(frames: Iterable[Frame], method: ScoreMethod, setting: Setting) -> Iterator[FrameDetections]:
    frames = iter(frames)
    head = list(islice(frames, _FRAMES_FOR_LEVELS))
    levels = measure_levels([frame.pixels for frame in head])
    ahead, behind = tee(chain(head, frames))
    images = (levels.to_planes(frame.pixels)[0] for frame in ahead)
    for scores, frame in zip(
        setting.stopwatch.timed("score", method.scores(images, setting.workers)), behind, strict=True
    ):
        yield from_scores(frame, scores, setting.options.threshold, setting.images)


def from_scores(frame: Frame, scores: Floats, threshold: float, images: Iterable[str]) -> FrameDetections:
    scores = scores if frame.missing is None else np.where(frame.missing, 0, scores)
    mask = relative_mask(scores, threshold)
    # Plain centroids, as the field's scorers take them.
    blobs = find_blobs(mask, scores, np.eye(3), weighted=False)
    made = {"scores": scores, "target": scores, "mask": mask}
    detections = [detection_of(frame, blob) for blob in blobs]
    return FrameDetections(frame, _UNREGISTERED, detections, {name: made[name] for name in images})
