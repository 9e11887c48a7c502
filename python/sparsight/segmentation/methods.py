"""The usual background subtractors, for comparison. docs/compare.md defines each."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from sparsight.arrays import Array, Floats, Mask
from sparsight.io.levels import Levels, measure_levels
from sparsight.methods import require_positive
from sparsight.registration.pyramid import Pyramid
from sparsight.rpca import matrix_rpca
from sparsight.segmentation.steady import View, steady
from sparsight.tensor import psvt
from sparsight.threads import Workers, in_groups

_MOST_ENTRIES = 100_000_000  # In one matrix; larger frames get fewer to a batch.


class Outcome(NamedTuple):
    mask: Mask
    background: Callable[[], Array]


class MaskMethod(ABC):
    def __post_init__(self) -> None:
        require_positive(self)

    @abstractmethod
    def run(self, first: Array, frames: Iterable[Array], workers: Workers) -> Iterator[Outcome]:
        """`frames` begins with `first`."""


@dataclass(frozen=True)
class _Batched(MaskMethod):
    """A decomposition of grey frames as the columns of a matrix. The mask is |S| > std(S)."""

    frames: int = 200
    align: bool = False

    @abstractmethod
    def _split(self, matrix: Floats, threads: int) -> tuple[Floats, Floats]: ...

    def run(self, first: Array, frames: Iterable[Array], workers: Workers) -> Iterator[Outcome]:
        shape = first.shape[:2]
        for batch, fresh in in_groups(frames, max(min(self.frames, _MOST_ENTRIES // (shape[0] * shape[1])), 2)):
            levels = measure_levels(batch)._replace(planes=1)
            views = self._views([levels.to_planes(pixels) for pixels in batch], workers)
            low_rank, sparse = self._split(np.array([view.planes.ravel() for view in views]).T, workers.threads)
            limit = sparse.std()
            for column in range(len(batch) - fresh, len(batch)):
                view, found = views[column], (np.abs(sparse[:, column]) > limit).reshape(shape)
                mask = view.in_frame(found.view(np.uint8), cv2.INTER_NEAREST).view(bool)
                yield Outcome(
                    mask, partial(_background, low_rank[:, column].reshape(1, *shape), view, levels, first.dtype)
                )

    def _views(self, batch: list[Floats], workers: Workers) -> list[View]:
        if not self.align:
            return [View(planes, None, None, 1.0) for planes in batch]
        middle = Pyramid(batch[len(batch) // 2][0])
        return list(workers.map(lambda planes: steady(planes, middle, "affine"), batch))


def _background(planes: Floats, view: View, levels: Levels, dtype: np.dtype) -> Array:
    return view.in_frame(levels.to_pixels(planes, dtype), cv2.INTER_LINEAR)


@dataclass(frozen=True)
class Pcp(_Batched):
    weight: float = 1.0  # Times 1 / sqrt(the matrix's longer side).
    tolerance: float = 1e-4

    def _split(self, matrix: Floats, threads: int) -> tuple[Floats, Floats]:
        weight = self.weight / max(matrix.shape) ** 0.5
        result = matrix_rpca(matrix, sparsity_weight=weight, tolerance=self.tolerance, threads=threads)
        return result.low_rank, result.sparse


@dataclass(frozen=True)
class GoDec(_Batched):
    rank: int = 1
    tau: float = 8.0
    rounds: int = 10

    def _split(self, matrix: Floats, threads: int) -> tuple[Floats, Floats]:
        low_rank = psvt(matrix, np.inf, self.rank, threads=threads)
        cleaned = np.empty_like(low_rank)
        for _ in range(self.rounds - 1):
            # D - soft(D - L) is L plus the clipped difference.
            np.clip(np.subtract(matrix, low_rank, out=cleaned), -self.tau, self.tau, out=cleaned)
            low_rank = psvt(np.add(cleaned, low_rank, out=cleaned), np.inf, self.rank, threads=threads)
        difference = matrix - low_rank
        return low_rank, difference - np.clip(difference, -self.tau, self.tau)


class _OpenCv(MaskMethod):
    @abstractmethod
    def _create(self) -> cv2.BackgroundSubtractor: ...

    def run(self, first: Array, frames: Iterable[Array], workers: Workers) -> Iterator[Outcome]:
        subtractor, levels = self._create(), measure_levels([first])

        def background() -> Array:
            image = subtractor.getBackgroundImage() / levels.gain + levels.offset
            return np.asarray(image, first.dtype)

        for pixels in frames:
            image = (
                pixels if pixels.dtype == np.uint8 else np.clip((pixels - levels.offset) * levels.gain + 0.5, 0, 255)
            )
            yield Outcome(np.equal(subtractor.apply(image.astype(np.uint8, copy=False)), 255), background)


@dataclass(frozen=True)
class Mog2(_OpenCv):
    history: int = 500
    threshold: float = 16.0
    shadows: bool = True

    def _create(self) -> cv2.BackgroundSubtractor:
        return cv2.createBackgroundSubtractorMOG2(self.history, self.threshold, self.shadows)


@dataclass(frozen=True)
class Knn(_OpenCv):
    history: int = 500
    threshold: float = 400.0
    shadows: bool = True

    def _create(self) -> cv2.BackgroundSubtractor:
        return cv2.createBackgroundSubtractorKNN(self.history, self.threshold, self.shadows)


METHODS: dict[str, MaskMethod] = {"pcp": Pcp(), "godec": GoDec(), "mog2": Mog2(), "knn": Knn()}
