"""What `segment` returns."""

from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from sparsight.arrays import Array, Mask
from sparsight.io.source import Frame
from sparsight.run import RunRecord
from sparsight.segmentation.model import BackgroundModel
from sparsight.segmentation.separate import Separation


class ForegroundObject(NamedTuple):
    """One row of objects.csv: an 8-connected part of a mask."""

    frame: int
    source: str
    x: float  # The centroid's column and row, as 0-based pixel centres.
    y: float
    area: int
    left: int
    top: int
    width: int
    height: int


def find_objects(mask: Mask, frame: int, source: str) -> list[ForegroundObject]:
    _, _, statistics, centroids = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    parts = zip(centroids[1:].tolist(), statistics[1:].tolist(), strict=True)
    return [ForegroundObject(frame, source, x, y, area, *box) for (x, y), (*box, area) in parts]


@dataclass(frozen=True)
class FrameSegmentation:
    """One frame's result, in its own coordinates."""

    frame: Frame
    mask: Mask
    model: BackgroundModel
    _separation: Separation = field(repr=False)

    def objects(self) -> list[ForegroundObject]:
        return find_objects(self.mask, self.frame.index, self.frame.source)

    def background(self) -> Array:
        """The frame without its foreground, grey or RGB, in the footage's type."""
        image = self.model.levels.to_pixels(self._separation.background, self.model.dtype)
        return self._separation.view.in_frame(image, cv2.INTER_LINEAR)


@dataclass(frozen=True)
class SegmentationResult:
    masks: Mask  # (T, H, W)
    model: BackgroundModel  # Of the last frames, if the footage is longer than one span.
    run: RunRecord

    @property
    def background(self) -> Array:
        return self.model.image()

    def objects(self) -> list[ForegroundObject]:
        return [found for index, mask in enumerate(self.masks) for found in find_objects(mask, index, "")]
