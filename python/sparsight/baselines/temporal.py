"""Filters of contrast in time."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

import cv2
import numpy as np

from sparsight.base.arrays import Floats
from sparsight.base.errors import require
from sparsight.baselines.scoring import Neighbours, Scaled, ScoreMethod


@dataclass(frozen=True)
class Tcf(ScoreMethod):
    frames: int = 5

    def gather(self) -> Neighbours[Scaled]:
        return Neighbours(self.frames - 1, 0)

    def scores(self, images: list[Floats], wanted: range) -> Iterable[Floats]:
        return [images[-1] - reduce(np.minimum, images)]


@dataclass(frozen=True)
class Stlcf(ScoreMethod):
    frames: int = 7
    size: int = 7

    def gather(self) -> Neighbours[Scaled]:
        require(self.size >= 2, f"size must be at least 2, not {self.size}")
        return Neighbours(self.frames // 2, (self.frames - 1) // 2)

    def scores(self, images: list[Floats], wanted: range) -> Iterable[Floats]:
        image = images[wanted.start]
        # The difference from the mean of the other pixels is this one times a constant, which the scaling removes.
        spatial = np.abs(image - cv2.blur(image, (self.size, self.size), borderType=cv2.BORDER_REPLICATE))
        return [spatial / (spatial.max() or 1) * np.abs(image - reduce(np.add, images) / len(images))]
