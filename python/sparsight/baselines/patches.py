"""Robust PCA on the patches of one frame."""

from dataclasses import dataclass

import cv2
import numpy as np

from sparsight.base.arrays import Array, Floats
from sparsight.base.errors import require
from sparsight.base.threads import Workers
from sparsight.baselines.scoring import SingleFrameMethod
from sparsight.numerics.over_time import temporal_median
from sparsight.numerics.rpca import matrix_rpca, tensor_rpca


def patch_regions(shape: tuple[int, ...], size: int, step: int) -> list[tuple[slice, slice]]:
    """Down each column of patches in turn. The last along each axis is moved back to fit."""
    require(step <= size, f"step ({step}) must not exceed patch ({size})")
    size = min(size, *shape)
    tops, lefts = ([*range(0, length - size, min(step, size)), length - size] for length in shape)
    return [(slice(top, top + size), slice(left, left + size)) for left in lefts for top in tops]


def _blocks(grid: Array, most: int) -> list[list[int]]:
    """The grid, halved across its longer side until each part is small enough."""
    if grid.size <= max(most, 1):
        return [grid.ravel().tolist()]
    return [block for half in np.array_split(grid, 2, int(np.argmax(grid.shape))) for block in _blocks(half, most)]


@dataclass(frozen=True)
class Ipi(SingleFrameMethod):
    patch: int = 50
    step: int = 10
    weight: float = 1.0  # Times 1 / sqrt(the matrix's longer side).
    tolerance: float = 1e-4
    most: int = 1000  # Patches in one matrix, as its cost grows with their cube. A larger frame is solved in blocks.

    def score(self, image: Floats) -> Floats:
        regions = patch_regions(image.shape, self.patch, self.step)
        rows = sum(region[1] == regions[0][1] for region in regions)
        # Patches that overlap go to different layers, and a pixel takes the median of its layers.
        period = -(-self.patch // self.step) + 1
        layers = np.full((period, period, *image.shape), np.nan, np.float32)
        for block in _blocks(np.arange(len(regions)).reshape(-1, rows), self.most):
            matrix = np.array([image[regions[index]].ravel() for index in block]).T
            weight = self.weight / max(matrix.shape) ** 0.5
            sparse = matrix_rpca(matrix, sparsity_weight=weight, tolerance=self.tolerance, threads=1).sparse
            for index, values in zip(block, sparse.T, strict=True):
                patch = layers[index % rows % period, index // rows % period][regions[index]]
                patch[:] = values.reshape(patch.shape)
        return np.maximum(temporal_median(layers.reshape(-1, *image.shape), 1, Workers(1)), 0)


@dataclass(frozen=True)
class Pstnn(SingleFrameMethod):
    patch: int = 40
    step: int = 40
    weight: float = 0.6  # lambda_L
    tolerance: float = 1e-3
    prior: bool = True
    reweight: bool = True

    def score(self, image: Floats) -> Floats:
        regions = patch_regions(image.shape, self.patch, self.step)
        x, prior = (np.dstack([each[region] for region in regions]) for each in (image, _corner_prior(image)))
        rank = _protected_rank(x)
        with np.errstate(divide="ignore", over="ignore"):
            weights = rank / prior
        sparse = tensor_rpca(
            x,
            preset="paper",
            weights=weights if self.prior else None,
            reweight=self.reweight,
            weigh_first=False,
            protected_rank=rank,
            sign="positive",
            sparsity_weight=self.weight / (x.shape[0] * x.shape[2]) ** 0.5,
            tolerance=self.tolerance,
            threads=1,
        ).sparse
        target = np.empty_like(image)
        for index, region in enumerate(regions):
            target[region] = sparse[..., index]
        return target


def _corner_prior(image: Floats) -> Floats:
    """From the eigenvalues of the structure tensor, scaled from 0 to 1."""

    def smoothed(values: Array, sigma: float) -> Array:
        return cv2.GaussianBlur(values, (3, 3), sigma, borderType=cv2.BORDER_REFLECT)

    dy, dx = np.gradient(smoothed(image, 2))
    xx, xy, yy = (smoothed(product, 9) for product in (dx * dx, dx * dy, dy * dy))
    trace, root = xx + yy, np.hypot(xx - yy, 2 * xy)
    larger, smaller = (trace + root) / 2, np.maximum(trace - root, 0) / 2
    strength = larger * larger * smaller / np.where(trace > 0, trace, 1)
    scaled = (strength - strength.min()) / (np.ptp(strength) or 1)
    return np.asarray(np.where(trace > 0, scaled, 1), np.float32)


def _protected_rank(x: Floats) -> int:
    """The singular values of at least a tenth of the largest, in the matrix that the authors' code cuts from x."""
    matrix = x.reshape(x.shape[2], -1, order="F").astype(float)
    squares = np.linalg.eigvalsh(matrix @ matrix.T)
    return int(np.count_nonzero(squares >= 0.01 * squares[-1]))
