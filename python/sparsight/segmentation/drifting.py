"""Masks for the frames that no background fits, from batches of them."""

from collections.abc import Callable, Iterator
from functools import partial

import cv2
import numpy as np

from sparsight.base.arrays import Array, Mask
from sparsight.base.frame import Frame
from sparsight.base.levels import Levels, measure_levels
from sparsight.base.stage import Stage, Workshop
from sparsight.motion.estimator import Pose
from sparsight.segmentation.masking import Adrift
from sparsight.segmentation.movers import object_chances
from sparsight.segmentation.options import TreeOptions
from sparsight.segmentation.results import FrameSegmentation

_WIDTH, _LEAST_SIDE = 448, 48  # Pixels. Frames are brought within these.
_BATCH, _CONTEXT = 100, 16  # Frames.


class SeparateByFlow(Stage[FrameSegmentation | Adrift, FrameSegmentation]):
    name, reads, latency = "flow", (TreeOptions,), _BATCH

    def __init__(self, options: TreeOptions, shop: Workshop) -> None:
        self._limit, self._shop = 1 / (1 + options.sensitivity**2), shop
        self._waiting: list[tuple[Callable[[], Frame], Pose]] = []
        self._colours: list[Array] = []  # Of the waiting frames, after those of a few before them.
        self._before: Frame | None = None
        self._levels = Levels(3, 1, 0)

    def push(self, item: FrameSegmentation | Adrift) -> Iterator[FrameSegmentation]:
        if isinstance(item, FrameSegmentation):
            yield from self.flush()
            self._before, self._colours = item.frame, []
            yield item
            return
        frame = item.frame
        if not self._colours:
            self._levels = measure_levels([frame.pixels])._replace(planes=3)
            self._colours = [self._colour(self._before.pixels)] if self._before else []
        self._colours.append(self._colour(frame.pixels))
        self._waiting.append((self._shop.store.keep(frame, frame.pixels.nbytes), item.pose))
        if len(self._waiting) == _BATCH:
            yield from self.flush()

    def flush(self) -> Iterator[FrameSegmentation]:
        if not self._waiting:
            return
        chances = object_chances(self._colours * (1 + (len(self._colours) == 1)), self._shop.workers)
        waiting, self._waiting, self._colours = self._waiting, [], self._colours[-_CONTEXT:]
        for (load, pose), chance in zip(waiting, chances[-len(waiting) :], strict=True):
            frame = load()
            mask = cv2.resize(chance, frame.pixels.shape[1::-1]) > self._limit
            yield FrameSegmentation(frame, mask, pose, None, partial(_painted_over, mask))

    def _colour(self, pixels: Array) -> Array:
        scale = min(_WIDTH / max(pixels.shape[:2]), 1)
        size = [max(round(side * scale), _LEAST_SIDE) for side in pixels.shape[1::-1]]
        planes = self._levels.to_planes(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
        return np.asarray(np.rint(cv2.merge(list(planes)) + np.array([0, 128, 128])).clip(0, 255), np.uint8)


def _painted_over(mask: Mask, pixels: Array) -> Array:
    """The objects take the colours of the nearest ground."""
    from scipy.ndimage import distance_transform_edt

    return np.asarray(pixels[tuple(distance_transform_edt(mask, return_distances=False, return_indices=True))])
