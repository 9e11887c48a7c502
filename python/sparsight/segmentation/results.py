"""What `segment` returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from sparsight.arrays import Array, Mask
from sparsight.io.source import Frame
from sparsight.run import RunRecord
from sparsight.segmentation.model import BackgroundModel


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
    model: BackgroundModel | None  # None for a comparison method.
    background: Callable[[], Array] = field(repr=False)  # The frame without its foreground, in the footage's type.

    def objects(self) -> list[ForegroundObject]:
        return find_objects(self.mask, self.frame.index, self.frame.source)

    def clean_background(self) -> Array:
        """In the usual light and the usual view, where the method knows them."""
        return self.model.image() if self.model else self.background()


@dataclass(frozen=True)
class SegmentationResult:
    masks: Mask  # (T, H, W)
    background: Array  # These two are of the last frames, if the footage is longer than one span.
    model: BackgroundModel | None
    run: RunRecord

    def objects(self) -> list[ForegroundObject]:
        return [found for index, mask in enumerate(self.masks) for found in find_objects(mask, index, "")]
