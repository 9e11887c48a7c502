"""The LSTT paper's separation: frames cropped to the area that all of a window saw (Section 2.1), and Algorithm 1."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from sparsight.base.arrays import Floats
from sparsight.base.levels import Levels, measure_levels
from sparsight.base.stage import Group, Stage, Workshop
from sparsight.base.store import Stack
from sparsight.detection.options import PaperOptions
from sparsight.detection.relative import TargetImage
from sparsight.motion.geometry import common_box, translation, warp
from sparsight.motion.options import FEWEST_FRAMES
from sparsight.motion.shots import Shot
from sparsight.numerics.bands import for_each_band
from sparsight.numerics.rpca import tensor_rpca

_LEAST_COMMON_SHARE = 0.1


class Crop:
    def __init__(self, shots: Sequence[Shot]) -> None:
        ground_to_middle = np.linalg.inv(shots[(len(shots) - 1) // 2].pose.to_ground)
        to_middle = [ground_to_middle @ shot.pose.to_ground for shot in shots]
        box = common_box(to_middle, shots[0].shape)
        self._shots, self.shape = shots, box.shape
        self.to_frames = [np.linalg.inv(each) @ translation(box.left, box.top) for each in to_middle]

    def stack(self, levels: Levels, shop: Workshop) -> Stack:
        """The aligned frames, (frames, rows, columns), on the scale of 0 to 255 that the paper assumes."""
        stack = shop.store.stack((len(self._shots), *self.shape))

        def align(t: int) -> Floats:
            return warp(levels.to_planes(self._shots[t].load().pixels)[0], self.to_frames[t], self.shape)

        return shop.fill(stack, align) if all(self.shape) else stack


class DecomposeCrops(Stage[Group[Shot], TargetImage]):
    name, reads = "decompose", (PaperOptions,)

    def __init__(self, options: PaperOptions, images: Collection[str], shop: Workshop) -> None:
        self._options, self._keeps_background, self._shop = options, "background" in images, shop

    def push(self, item: Group[Shot]) -> Iterator[TargetImage]:
        """A window in which the camera moves so far that its frames share next to nothing is halved."""
        (shots, wanted), half = item, len(item.members) // 2
        crop = Crop(shots)
        if half < FEWEST_FRAMES or np.prod(crop.shape) >= _LEAST_COMMON_SHARE * np.prod(shots[0].shape):
            yield from self._separate(item, crop)
            return
        for first, end in ((0, half), (half, len(shots))):
            if part := range(max(wanted.start, first) - first, min(wanted.stop, end) - first):
                yield from self.push(Group(shots[first:end], part))

    def _separate(self, window: Group[Shot], crop: Crop) -> Iterator[TargetImage]:
        levels = measure_levels([shot.load().pixels for shot in window.members[:: 1 + len(window.members) // 8]])
        stack = crop.stack(levels, self._shop)
        low_rank = self._shop.store.stack(stack.shape) if self._keeps_background else None

        def solve(x: Floats, rows: slice, own: slice) -> None:
            weight = self._options.weight / (max(x.shape[:2]) * x.shape[2]) ** 0.5  # Eq. 25
            result = tensor_rpca(x, preset="paper", sparsity_weight=weight, threads=1)
            stack[:, rows] = result.sparse[..., own].transpose(1, 2, 0)
            if low_rank is not None:
                low_rank[:, rows] = result.low_rank[..., own].transpose(1, 2, 0) / levels.gain + levels.offset
            if not result.converged:
                self._shop.warn("the solver ran out of iterations on some bands")

        for_each_band(stack, self._options.band, self._shop.workers, solve)
        for t in window.wanted:
            shot, background = window.members[t], None if low_rank is None else low_rank[t]
            yield TargetImage(shot.load(), np.maximum(stack[t], 0), shot.pose, crop.to_frames[t], background)
