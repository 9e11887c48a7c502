"""Filters of contrast in time."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import reduce

import cv2
import numpy as np

from sparsight.arrays import Floats
from sparsight.detection.methods.base import ScoreMethod
from sparsight.errors import require
from sparsight.threads import Workers


@dataclass(frozen=True)
class Tcf(ScoreMethod):
    frames: int = 5

    def scores(self, images: Iterable[Floats], workers: Workers) -> Iterator[Floats]:
        return workers.map(
            lambda item: item[0] - reduce(np.minimum, item[1]), _with_neighbours(images, self.frames - 1, 0)
        )


@dataclass(frozen=True)
class Stlcf(ScoreMethod):
    frames: int = 7
    size: int = 7

    def scores(self, images: Iterable[Floats], workers: Workers) -> Iterator[Floats]:
        require(self.size >= 2, f"size must be at least 2, not {self.size}")
        return workers.map(
            lambda item: self._score(*item), _with_neighbours(images, self.frames // 2, (self.frames - 1) // 2)
        )

    def _score(self, image: Floats, neighbours: list[Floats]) -> Floats:
        # The difference from the mean of the other pixels is this one times a constant, which the scaling removes.
        spatial = np.abs(image - cv2.blur(image, (self.size, self.size), borderType=cv2.BORDER_REPLICATE))
        return np.asarray(spatial / (spatial.max() or 1) * np.abs(image - reduce(np.add, neighbours) / len(neighbours)))


def _with_neighbours(images: Iterable[Floats], before: int, after: int) -> Iterator[tuple[Floats, list[Floats]]]:
    """Each image with those round it, itself included. There are fewer at the ends."""
    past: deque[Floats] = deque(maxlen=before)
    coming: deque[Floats] = deque()

    def advance() -> tuple[Floats, list[Floats]]:
        item = coming[0], [*past, *coming]
        past.append(coming.popleft())
        return item

    for image in images:
        coming.append(image)
        if len(coming) > after:
            yield advance()
    while coming:
        yield advance()
