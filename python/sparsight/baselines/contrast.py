"""Filters of local contrast in one frame."""

from dataclasses import dataclass
from functools import reduce

import cv2
import numpy as np

from sparsight.base.arrays import Array, Floats
from sparsight.baselines.scoring import SingleFrameMethod

# Round the ring, so that cells i and i + 4 are opposite.
_RING = ((-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1))


@dataclass(frozen=True)
class TopHat(SingleFrameMethod):
    size: int = 4

    def score(self, image: Floats) -> Floats:
        square, anchor = np.ones((self.size, self.size), np.uint8), self.size // 2
        # An even square has no middle. The dilation takes the mirrored one, or the opening would shift.
        opened = cv2.dilate(
            cv2.erode(image, square, anchor=(anchor,) * 2), square, anchor=(self.size - 1 - anchor,) * 2
        )
        return np.asarray(image - opened)


@dataclass(frozen=True)
class Lcm(SingleFrameMethod):
    cells: tuple[int, ...] = (3, 5, 7)

    def score(self, image: Floats) -> Floats:
        def contrast(cell: int) -> Floats:
            brightest = cv2.dilate(image, np.ones((cell, cell), np.uint8))
            outer: Floats = reduce(np.maximum, _cell_means(image, cell)[1:])
            return np.asarray(np.square(brightest) / outer.clip(1))

        return np.asarray(reduce(np.maximum, map(contrast, self.cells)))


@dataclass(frozen=True)
class Mpcm(SingleFrameMethod):
    cells: tuple[int, ...] = (3, 5, 7, 9)

    def score(self, image: Floats) -> Floats:
        best = np.zeros_like(image)
        for cell in self.cells:
            middle, *ring = _cell_means(image, cell)
            products = ((middle - ring[i]) * (middle - ring[i + 4]) for i in range(4))
            np.maximum(best, reduce(np.minimum, products), out=best)
        return best


def _cell_means(image: Floats, cell: int) -> list[Array]:
    """For every pixel, the mean of the cell on it and of the eight cells round that."""
    means = cv2.blur(np.pad(image, 2 * cell, "edge"), (cell, cell))
    height, width = image.shape
    return [means[(2 + dy) * cell :, (2 + dx) * cell :][:height, :width] for dy, dx in ((0, 0), *_RING)]
