"""Masks from batches of frames and their optical flow, where no background fits or only a doubtful one."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from sparsight.base.arrays import Array, Floats, Mask
from sparsight.base.levels import Levels, measure_levels
from sparsight.base.stage import Stage, Workshop
from sparsight.segmentation.masking import Adrift, Doubtful, Separated
from sparsight.segmentation.movers import object_chances
from sparsight.segmentation.options import FlowOptions
from sparsight.segmentation.results import FrameSegmentation
from sparsight.segmentation.separate import tidy

_WIDTH, _LEAST_SIDE = 448, 48  # Pixels. Frames are brought within these.
_BATCH, _CONTEXT = 100, 16  # Frames.
# Evidence is in units of the noise. A pixel needs the first where no object is expected, and the second within one.
_UNEXPECTED, _EXPECTED = 20, 0.3
_FAINT, _PLAIN = 2.5, 7


class _Small(NamedTuple):
    colour: Array
    change: Floats | None = None  # From the background, at half that size.


class SeparateByFlow(Stage[Separated, FrameSegmentation]):
    name, reads, latency = "flow", (FlowOptions,), _BATCH

    def __init__(self, options: FlowOptions, shop: Workshop) -> None:
        self._options, self._shop = options, shop
        self._waiting: list[Callable[[], Adrift | Doubtful]] = []
        self._small: list[_Small] = []  # Of the waiting frames, after those of a few before them.
        self._before: Array | None = None
        self._levels = Levels(3, 1, 0)
        self._doubt = 0  # The pixels with faint evidence, less those with plain evidence.
        self._has_adrift = False

    def push(self, item: Separated) -> Iterator[FrameSegmentation]:
        if isinstance(item, FrameSegmentation):
            yield from self.flush()
            self._before, self._small = item.frame.pixels, []
            yield item
            return
        pixels = (item.frame if isinstance(item, Adrift) else item.result.frame).pixels
        if not self._small:
            self._levels = measure_levels([pixels])._replace(planes=3)
            self._small = [] if self._before is None else [_Small(self._colour(self._before))]
        colour = self._colour(pixels)
        if isinstance(item, Adrift):
            self._small.append(_Small(colour))
            self._has_adrift = True
            self._waiting.append(self._shop.store.keep(item, pixels.nbytes))
        else:
            evidence = item.evidence.astype(np.float32)
            self._small.append(_Small(colour, _change(item.result.mask, evidence, colour.shape)))
            self._doubt += int(np.count_nonzero(evidence > _FAINT) - 2 * np.count_nonzero(evidence > _PLAIN))
            load = item.result.kept_in(self._shop.store)
            own = self._shop.store.keep(item.evidence, item.evidence.nbytes)
            self._waiting.append(lambda: Doubtful(load(), own()))
        if len(self._waiting) == _BATCH:
            yield from self.flush()

    def flush(self) -> Iterator[FrameSegmentation]:
        waiting, small = self._waiting, self._small * (1 + (len(self._small) == 1))
        is_plain = self._doubt <= 0 and not self._has_adrift
        self._waiting, self._small, self._doubt, self._has_adrift = [], self._small[-_CONTEXT:], 0, False
        if is_plain:  # The flow is costly, and could change little.
            yield from (item.result for load in waiting if isinstance(item := load(), Doubtful))
            return
        chances = object_chances([each.colour for each in small], [each.change for each in small], self._shop.workers)
        for load, chance in zip(waiting, chances[-len(waiting) :], strict=True):
            yield self._decided(load(), chance)

    def _decided(self, item: Adrift | Doubtful, chance: Floats) -> FrameSegmentation:
        if isinstance(item, Adrift):
            mask = cv2.resize(chance, item.frame.pixels.shape[1::-1]) > 1 / (1 + self._options.sensitivity**2)
            return FrameSegmentation(item.frame, mask, item.pose, None, partial(_painted_over, mask))
        needed = _UNEXPECTED * (_EXPECTED / _UNEXPECTED) ** cv2.resize(chance, item.evidence.shape[::-1]) - _EXPECTED
        mask = item.evidence > needed
        return replace(item.result, mask=tidy(mask) if self._options.tidy else mask)

    def _colour(self, pixels: Array) -> Array:
        scale = min(_WIDTH / max(pixels.shape[:2]), 1)
        size = [max(round(side * scale), _LEAST_SIDE) for side in pixels.shape[1::-1]]
        planes = self._levels.to_planes(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
        return np.asarray(np.rint(cv2.merge(list(planes)) + np.array([0, 128, 128])).clip(0, 255), np.uint8)


def _change(mask: Mask, evidence: Floats, shape: tuple[int, ...]) -> Floats:
    power = np.square(np.square(evidence / np.float32(_FAINT)))
    change = np.maximum(mask, power / (1 + power))
    return np.asarray(cv2.resize(change, (shape[1] // 2, shape[0] // 2), interpolation=cv2.INTER_AREA))


def _painted_over(mask: Mask, pixels: Array) -> Array:
    """The objects take the colours of the nearest ground."""
    from scipy.ndimage import distance_transform_edt

    return np.asarray(pixels[tuple(distance_transform_edt(mask, return_distances=False, return_indices=True))])
