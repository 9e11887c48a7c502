"""Decides as the LSTT paper does, for its own method and for all its rivals: by a share of each frame's maximum."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import cv2
import numpy as np

from sparsight.base.arrays import Array, Floats, Mask
from sparsight.base.frame import Frame
from sparsight.base.stage import Stage
from sparsight.detection.options import CutOptions
from sparsight.detection.results import Detection, FrameDetections
from sparsight.motion.estimator import UNREGISTERED, Pose
from sparsight.motion.geometry import transform_points, warp
from sparsight.tracking.tracker import NO_TRACK

_NEAREST = cv2.INTER_NEAREST  # It keeps a spot's value and a blob's area.


class TargetImage(NamedTuple):
    frame: Frame
    target: Floats
    pose: Pose = UNREGISTERED
    to_frame: Floats | None = None  # Set where the images are a crop of the aligned frames.
    background: Floats | None = None


class CutAtShare(Stage[TargetImage, FrameDetections]):
    name, reads = "decide", (CutOptions,)

    def __init__(self, options: CutOptions, images: Collection[str]) -> None:
        self._share, self._images = options.threshold, images

    def push(self, item: TargetImage) -> Iterable[FrameDetections]:
        frame, target, pose, to_frame, background = item
        if frame.missing is not None and target.size:
            missing = frame.missing.view(np.uint8)
            nearest = missing if to_frame is None else warp(missing, to_frame, target.shape, interpolation=_NEAREST)
            target = np.where(nearest, 0, target)
        # Eq. 19. A pixel must also be positive, or an empty image would be all target.
        peak = target.max(initial=0)
        mask = target >= self._share * peak if peak > 0 else np.zeros(target.shape, bool)
        made = {"scores": target, "target": target, "mask": mask, "background": background}
        images = {name: _in_frame(name, np.asarray(made[name]), to_frame, frame) for name in self._images}
        return [FrameDetections(frame, pose, blobs_above(frame, mask, target, to_frame), images)]


def blobs_above(frame: Frame, mask: Mask, score: Floats, to_frame: Floats | None) -> list[Detection]:
    """The mask's 8-connected parts, strongest first. Rivals get plain centres, as the field scores them."""
    inside = np.flatnonzero(mask)
    if not inside.size:
        return []
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    y, x = np.divmod(inside, mask.shape[1])
    label, weight = labels[y, x].astype(int) - 1, np.ones(len(x)) if to_frame is None else score[y, x]
    centres = np.stack([np.bincount(label, weight * axis) for axis in (x, y)], 1) / np.bincount(label, weight)[:, None]
    peaks = np.zeros(count - 1, score.dtype)
    np.maximum.at(peaks, label, score[y, x])
    placed = centres if to_frame is None else transform_points(to_frame, centres)
    boxes[1:, :2] = np.maximum(boxes[1:, :2] + np.rint(placed - centres), 0)
    rows = sorted(zip(placed.tolist(), peaks.tolist(), boxes[1:].tolist(), strict=True), key=lambda row: -row[1])
    return [
        Detection(
            frame.index, frame.source, x, y, peak, area, NO_TRACK, False, 1, frame.time_s, left, top, width, height
        )
        for (x, y), peak, (left, top, width, height, area) in rows
    ]


def _in_frame(name: str, image: Array, to_frame: Floats | None, frame: Frame) -> Array:
    if to_frame is None:
        return image
    shape, outside, to_image = frame.pixels.shape, np.nan if name == "background" else 0, np.linalg.inv(to_frame)
    if not image.size:
        return np.full(shape, outside, image.dtype)
    moved = warp(image.astype(np.float32), to_image, shape, interpolation=_NEAREST, outside=outside)
    if name == "background":
        moved = np.where(np.isnan(moved), moved, warp(image, to_image, shape))
    return moved.astype(image.dtype)
