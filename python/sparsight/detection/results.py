"""What `detect` returns."""

from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from sparsight.arrays import Array, Floats, Mask
from sparsight.io.source import Frame
from sparsight.registration.camera import Pose
from sparsight.registration.geometry import warp
from sparsight.run import RunRecord

NO_TRACK = -1


class Detection(NamedTuple):
    """One row of detections.csv."""

    frame: int
    source: str
    x: float  # Column and row of the original frame, as 0-based pixel centres.
    y: float
    score: float
    area: int  # Pixels.
    track: int = NO_TRACK


class AlignedImages(NamedTuple):
    """One frame's share of the decomposition, in the coordinates of its window."""

    background: Floats
    target: Floats
    mask: Mask
    to_frame: Floats


@dataclass(frozen=True)
class FrameDetections:
    """One frame's result. Its images are in the frame's own coordinates, and are made when asked for."""

    frame: Frame
    pose: Pose
    detections: list[Detection]
    _aligned: AlignedImages = field(repr=False)

    def target(self) -> Floats:
        """The positive part of the sparse component, on a scale of 0 to 255; zero where the frame was not analysed."""
        return self._in_frame(self._aligned.target, cv2.INTER_LINEAR, 0)

    def background(self) -> Floats:
        """The low-rank component in the input's units; NaN where the frame was not analysed."""
        seen = self._in_frame(np.ones_like(self._aligned.background), cv2.INTER_NEAREST, 0) > 0
        return np.where(seen, self._in_frame(self._aligned.background, cv2.INTER_CUBIC, None), np.float32("nan"))

    def mask(self) -> Mask:
        """The pixels of the detections."""
        return self._in_frame(self._aligned.mask.view(np.uint8), cv2.INTER_NEAREST, 0) > 0

    def _in_frame(self, image: Array, interpolation: int, outside: float | None) -> Array:
        shape = self.frame.pixels.shape
        if not image.size:
            return np.zeros(shape, image.dtype)
        return warp(image, np.linalg.inv(self._aligned.to_frame), shape, interpolation=interpolation, outside=outside)


@dataclass(frozen=True)
class DetectionResult:
    detections: list[Detection]
    poses: list[Pose]  # One for each frame.
    run: RunRecord
