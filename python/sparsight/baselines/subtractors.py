"""The usual background subtractors."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from sparsight.base.arrays import Array, Floats, Mask
from sparsight.base.frame import Frame
from sparsight.base.levels import Levels, measure_levels
from sparsight.base.stage import Stage, Workshop
from sparsight.base.threads import Workers
from sparsight.baselines.batched import Batched, MaskMethod
from sparsight.baselines.decolor import Decolor
from sparsight.baselines.dpgmm import DpGmm
from sparsight.baselines.lsd import Lsd
from sparsight.motion.estimator import UNREGISTERED
from sparsight.numerics.rpca import matrix_rpca
from sparsight.numerics.tensor import psvt
from sparsight.segmentation.results import FrameSegmentation


@dataclass(frozen=True)
class _Split(Batched):
    """The frames are the columns of a matrix, and the mask is |S| > std(S)."""

    @abstractmethod
    def split(self, matrix: Floats, threads: int) -> tuple[Floats, Floats]: ...

    def separate(self, images: Floats, workers: Workers) -> tuple[Floats, Mask]:
        low_rank, sparse = self.split(images.reshape(len(images), -1).T, workers.threads)
        return low_rank.T.reshape(images.shape), (np.abs(sparse) > sparse.std()).T.reshape(images.shape)


@dataclass(frozen=True)
class Pcp(_Split):
    weight: float = 1.0  # Times 1 / sqrt(the matrix's longer side).
    tolerance: float = 1e-4

    def split(self, matrix: Floats, threads: int) -> tuple[Floats, Floats]:
        weight = self.weight / max(matrix.shape) ** 0.5
        result = matrix_rpca(matrix, sparsity_weight=weight, tolerance=self.tolerance, threads=threads)
        return result.low_rank, result.sparse


@dataclass(frozen=True)
class GoDec(_Split):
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

    def __init__(self, subtractor: cv2.BackgroundSubtractor, keeps_backgrounds: bool) -> None:
        """A background costs about as much as a mask, and most runs ask for the last alone."""
        self._subtractor, self._keeps_backgrounds = subtractor, keeps_backgrounds
        self._levels: Levels | None = None

    def push(self, item: Frame) -> Iterable[FrameSegmentation]:
        pixels = item.pixels
        _, gain, offset = self._levels = self._levels or measure_levels([pixels])

        image = pixels if pixels.dtype == np.uint8 else np.clip((pixels - offset) * gain + 0.5, 0, 255).astype(np.uint8)
        mask = np.equal(self._subtractor.apply(image), 255)
        kept = self._subtractor.getBackgroundImage() if self._keeps_backgrounds else None

        def background(pixels: Array) -> Array:
            levels = self._subtractor.getBackgroundImage() if kept is None else kept
            return np.asarray(levels / gain + offset, pixels.dtype)

        return [FrameSegmentation(item, mask, UNREGISTERED, None, background)]


@dataclass(frozen=True)
class Mog2(MaskMethod):
    history: int = 500
    threshold: float = 16.0
    shadows: bool = True

    def stage(self, shop: Workshop, keeps_backgrounds: bool) -> Stage[Frame, FrameSegmentation]:
        return _OpenCv(
            cv2.createBackgroundSubtractorMOG2(self.history, self.threshold, self.shadows), keeps_backgrounds
        )


@dataclass(frozen=True)
class Knn(MaskMethod):
    history: int = 500
    threshold: float = 400.0
    shadows: bool = True

    def stage(self, shop: Workshop, keeps_backgrounds: bool) -> Stage[Frame, FrameSegmentation]:
        return _OpenCv(cv2.createBackgroundSubtractorKNN(self.history, self.threshold, self.shadows), keeps_backgrounds)


SUBTRACTORS: dict[str, MaskMethod] = {
    "pcp": Pcp(),
    "godec": GoDec(),
    "decolor": Decolor(),
    "lsd": Lsd(),
    "dpgmm": DpGmm(),
    "mog2": Mog2(),
    "knn": Knn(),
}
