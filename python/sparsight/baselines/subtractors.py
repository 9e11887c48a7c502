"""The usual background subtractors."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from sparsight.base.arrays import Array, Floats
from sparsight.base.frame import Frame
from sparsight.base.levels import Levels, measure_levels
from sparsight.base.options import require_positive
from sparsight.base.stage import Batches, Group, Stage, Workshop
from sparsight.motion.estimator import UNREGISTERED
from sparsight.motion.pyramid import Pyramid
from sparsight.motion.view import Poses, Shake, steady
from sparsight.numerics.rpca import matrix_rpca
from sparsight.numerics.tensor import psvt
from sparsight.segmentation.results import FrameSegmentation

_MOST_ENTRIES = 100_000_000  # In one matrix; larger frames get fewer to a batch.


class MaskMethod(ABC):
    def __post_init__(self) -> None:
        require_positive(self)

    @abstractmethod
    def stage(self, shop: Workshop) -> Stage[Frame, FrameSegmentation]: ...


@dataclass(frozen=True)
class _Batched(MaskMethod):
    """A decomposition of grey frames as the columns of a matrix. The mask is |S| > std(S)."""

    frames: int = 200
    align: bool = False

    @abstractmethod
    def split(self, matrix: Floats, threads: int) -> tuple[Floats, Floats]: ...

    def stage(self, shop: Workshop) -> Stage[Frame, FrameSegmentation]:
        return _DecomposeBatches(self, shop)


class _DecomposeBatches(Stage[Frame, FrameSegmentation]):
    name = "separate"

    def __init__(self, method: _Batched, shop: Workshop) -> None:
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
        views = list(self._workers.map(lambda each: steady(levels.to_planes(each), middle, self._motion), pixels))
        low_rank, sparse = self._method.split(
            np.array([view.planes.ravel() for view in views]).T, self._workers.threads
        )
        limit = sparse.std()
        for column in batch.wanted:
            shake, found = views[column].shake, (np.abs(sparse[:, column]) > limit).reshape(shape)
            mask = shake.in_frame(found.view(np.uint8), cv2.INTER_NEAREST).view(bool)
            background = partial(_background, low_rank[:, column].reshape(1, *shape), shake, levels)
            yield FrameSegmentation(batch.members[column], mask, self._poses.next(shake, middle), None, background)


def _background(planes: Floats, shake: Shake, levels: Levels, pixels: Array) -> Array:
    return shake.in_frame(levels.to_pixels(planes, pixels.dtype), cv2.INTER_LINEAR)


@dataclass(frozen=True)
class Pcp(_Batched):
    weight: float = 1.0  # Times 1 / sqrt(the matrix's longer side).
    tolerance: float = 1e-4

    def split(self, matrix: Floats, threads: int) -> tuple[Floats, Floats]:
        weight = self.weight / max(matrix.shape) ** 0.5
        result = matrix_rpca(matrix, sparsity_weight=weight, tolerance=self.tolerance, threads=threads)
        return result.low_rank, result.sparse


@dataclass(frozen=True)
class GoDec(_Batched):
    rank: int = 1
    tau: float = 8.0
    rounds: int = 10

    def split(self, matrix: Floats, threads: int) -> tuple[Floats, Floats]:
        low_rank = psvt(matrix, np.inf, self.rank, threads=threads)
        cleaned = np.empty_like(low_rank)
        for _ in range(self.rounds - 1):
            # D - soft(D - L) is L plus the clipped difference.
            np.clip(np.subtract(matrix, low_rank, out=cleaned), -self.tau, self.tau, out=cleaned)
            low_rank = psvt(np.add(cleaned, low_rank, out=cleaned), np.inf, self.rank, threads=threads)
        difference = matrix - low_rank
        return low_rank, difference - np.clip(difference, -self.tau, self.tau)


class _OpenCv(Stage[Frame, FrameSegmentation]):
    name = "separate"

    def __init__(self, subtractor: cv2.BackgroundSubtractor) -> None:
        self._subtractor = subtractor
        self._levels: Levels | None = None

    def push(self, item: Frame) -> Iterable[FrameSegmentation]:
        pixels = item.pixels
        _, gain, offset = self._levels = self._levels or measure_levels([pixels])

        def background(pixels: Array) -> Array:
            return np.asarray(self._subtractor.getBackgroundImage() / gain + offset, pixels.dtype)

        image = pixels if pixels.dtype == np.uint8 else np.clip((pixels - offset) * gain + 0.5, 0, 255).astype(np.uint8)
        return [FrameSegmentation(item, np.equal(self._subtractor.apply(image), 255), UNREGISTERED, None, background)]


@dataclass(frozen=True)
class Mog2(MaskMethod):
    history: int = 500
    threshold: float = 16.0
    shadows: bool = True

    def stage(self, shop: Workshop) -> Stage[Frame, FrameSegmentation]:
        return _OpenCv(cv2.createBackgroundSubtractorMOG2(self.history, self.threshold, self.shadows))


@dataclass(frozen=True)
class Knn(MaskMethod):
    history: int = 500
    threshold: float = 400.0
    shadows: bool = True

    def stage(self, shop: Workshop) -> Stage[Frame, FrameSegmentation]:
        return _OpenCv(cv2.createBackgroundSubtractorKNN(self.history, self.threshold, self.shadows))


SUBTRACTORS: dict[str, MaskMethod] = {"pcp": Pcp(), "godec": GoDec(), "mog2": Mog2(), "knn": Knn()}
