"""What the comparison subtractors share: their form, and the stage for those that take batches of frames."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from sparsight.base.arrays import Array, Floats, Mask
from sparsight.base.frame import Frame
from sparsight.base.levels import Levels, Picture, measure_levels
from sparsight.base.options import require_positive
from sparsight.base.stage import Batches, Group, Stage, Workshop
from sparsight.base.threads import Workers
from sparsight.motion.pyramid import Pyramid
from sparsight.motion.view import Poses, Shake, steady
from sparsight.segmentation.results import FrameSegmentation

_MOST_ENTRIES = 100_000_000  # In one matrix; larger frames get fewer to a batch.


class MaskMethod(ABC):
    def __post_init__(self) -> None:
        require_positive(self)

    @abstractmethod
    def stage(self, shop: Workshop, keeps_backgrounds: bool) -> Stage[Frame, FrameSegmentation]: ...


@dataclass(frozen=True)
class Batched(MaskMethod):
    """A decomposition of grey frames that are smaller by `shrink`."""

    frames: int = 200
    align: bool = False
    shrink: int = 1

    @abstractmethod
    def separate(self, images: Floats, workers: Workers) -> tuple[Floats, Mask]:
        """The backgrounds and the masks."""

    def stage(self, shop: Workshop, keeps_backgrounds: bool) -> Stage[Frame, FrameSegmentation]:
        return _DecomposeBatches(self, shop)


class _DecomposeBatches(Stage[Frame, FrameSegmentation]):
    name = "separate"

    def __init__(self, method: Batched, shop: Workshop) -> None:
        self._method, self._workers, self.latency = method, shop.workers, method.frames - 1
        self._motion = "affine" if method.align else "none"
        self._batches: Batches[Frame] | None = None
        self._poses = Poses(self._motion)

    def push(self, item: Frame) -> Iterable[FrameSegmentation]:
        most = _MOST_ENTRIES // (item.pixels.shape[0] * item.pixels.shape[1])
        self._batches = self._batches or Batches(max(min(self._method.frames, most), 2))
        return (result for batch in self._batches.push(item) for result in self._decompose(batch))

    def flush(self) -> Iterable[FrameSegmentation]:
        return (
            result for batch in (self._batches.flush() if self._batches else ()) for result in self._decompose(batch)
        )

    def _decompose(self, batch: Group[Frame]) -> Iterator[FrameSegmentation]:
        pixels = [frame.pixels for frame in batch.members]
        levels, shape = measure_levels(pixels)._replace(planes=1), pixels[0].shape[:2]
        middle = Pyramid(levels.to_planes(pixels[len(pixels) // 2])[0])
        views = list(self._workers.map(lambda each: steady(Picture(each, levels), middle, self._motion), pixels))
        small = [-(-side // self._method.shrink) for side in shape[::-1]]
        images = np.array([cv2.resize(view.planes[0], small, interpolation=cv2.INTER_AREA) for view in views])
        low_rank, found = self._method.separate(images, self._workers)
        for column in batch.wanted:
            shake, whole = (
                views[column].shake,
                cv2.resize(found[column].astype(np.uint8), shape[::-1], interpolation=cv2.INTER_NEAREST),
            )
            mask = shake.in_frame(whole, cv2.INTER_NEAREST).view(bool)
            background = partial(_background, low_rank[column], shake, levels)
            yield FrameSegmentation(batch.members[column], mask, self._poses.next(shake, middle), None, background)


def _background(image: Floats, shake: Shake, levels: Levels, pixels: Array) -> Array:
    planes = np.asarray(cv2.resize(np.ascontiguousarray(image), pixels.shape[1::-1]), np.float32)[None]
    return shake.in_frame(levels.to_pixels(planes, pixels.dtype), cv2.INTER_LINEAR)


def centred(images: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
    """Over a range of 1 and about a mean of 0, with the way back."""
    mean, span = float(images.mean()), float(np.ptp(images)) or 1
    return (images - mean) / span, lambda values: values * span + mean
