"""MSLSTIPT, in its authors' two forms: a dictionary from tensor RPCA, then a weighted Schatten-p fit on it."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from sparsight.base.arrays import Array, Floats
from sparsight.base.errors import require
from sparsight.baselines.scoring import ScoreMethod
from sparsight.numerics.rpca import tensor_rpca
from sparsight.numerics.tensor import inverse_tube_transform, tube_transform

_ROUNDS, _TOLERANCE = 200, 1e-4


@dataclass(frozen=True)
class Mslstipt(ScoreMethod):
    frames: int = 6
    form: int = 1  # The second has no patches, and other constants.
    patch: int = 30
    p: float = 0.8
    c: float = 1e-4  # The second form takes 50,000 times this.
    prune: bool = False  # The authors' last step, a threshold. It would leave no score map to draw a curve from.

    @property
    def unit(self) -> int:
        return self.frames

    def scores(self, images: list[Floats], wanted: range) -> Iterable[Floats]:
        require(self.p < 1, f"p must be below 1, not {self.p}")
        require(self.form in (1, 2), f"form must be 1 or 2, not {self.form}")
        require(
            self.form == 1 or self.patch == Mslstipt.patch, "patch would do nothing in the second form; leave it out"
        )
        targets = np.maximum((self._on_patches if self.form == 1 else self._on_frames)(np.array(images)), 0).astype(
            np.float32
        )
        for target in targets if self.prune else ():
            target[target <= max(0.7 * target.max(), target.mean() + 0.5 * target.std())] = 0
        return list(targets[wanted.start :])

    def _on_frames(self, images: Floats) -> Floats:
        (count, height, width), stack = images.shape, images.transpose(1, 2, 0).astype(float)
        first_weight = 4 / (max(height, count) * width) ** 0.5
        sparse = self._sparse_part(
            stack.reshape(height, count, width, order="F"), first_weight, 5 * self.c / Mslstipt.c
        )
        return sparse.reshape(stack.shape, order="F").transpose(2, 0, 1)

    def _on_patches(self, images: Floats) -> Floats:
        count, height, width = images.shape
        size = self.patch
        padded = np.pad(images / 255.0, ((0, 0), (0, -height % size), (0, -width % size)), "edge").astype(float)
        grid = padded.reshape(count, -1, size, padded.shape[2] // size, size)
        stack = grid.transpose(2, 4, 0, 1, 3).reshape(size, size, -1)
        # The authors cut the same memory anew; they do not swap axes.
        first_weight = 1 / (size * stack.shape[2]) ** 0.5
        sparse = self._sparse_part(stack.reshape(size, -1, size, order="F"), first_weight, self.c).reshape(
            stack.shape, order="F"
        )
        tiled = sparse.reshape(size, size, count, *grid.shape[1::2]).transpose(2, 3, 0, 4, 1).reshape(padded.shape)
        return np.asarray(255 * tiled[:, :height, :width])

    def _sparse_part(self, x: Floats, first_weight: float, c: float) -> Floats:
        rows, patches, size = x.shape
        first = tensor_rpca(
            x,
            sparsity_weight=first_weight,
            mu=1e-4,
            rho=1.2,
            mu_growth_limit=1e14,
            tolerance=1e-9,
            max_iterations=800,
            threads=1,
        )
        a = _dictionary(_spectrum(first.low_rank))
        if not a.any():
            return np.zeros_like(x)
        a_adjoint = a.conj().transpose(0, 2, 1)
        solve = np.linalg.inv(a_adjoint @ a + np.eye(a.shape[2]))
        weight, beta = 1 / (size * max(rows, patches)) ** 0.5, 1e-4
        # The coefficients stay in the Fourier domain. Both multipliers are held divided by beta.
        j = z = y1 = np.zeros((len(a), a.shape[2], patches), complex)
        e, y2, explained = np.zeros_like(x), np.zeros_like(x), np.zeros_like(x)
        for _ in range(_ROUNDS):
            last = j, z, e
            z = self._shrink(j - y1, c * (rows * size) ** 0.5 / beta)
            target = x - explained + y2
            e = target - np.clip(target, -weight / beta, weight / beta)
            j = solve @ (z + y1 + a_adjoint @ _spectrum(x - e + y2))
            explained = _from_spectrum(a @ j, size)
            gap = x - explained - e
            changes = (_from_spectrum(each, size) for each in (z - j, j - last[0], z - last[1]))
            if all(np.abs(each).max() < _TOLERANCE for each in chain([gap, e - last[2]], changes)):
                break
            decay, beta = beta / min(1.1 * beta, 1e8), min(1.1 * beta, 1e8)
            y1, y2 = (y1 + z - j) * decay, (y2 + gap) * decay
        return e

    def _shrink(self, slices: Array, strength: float) -> Array:
        """Generalised soft thresholding of each slice's singular values, reweighted three times."""
        squares, u = np.linalg.eigh(slices @ slices.conj().transpose(0, 2, 1))
        sigma, p = np.sqrt(np.maximum(squares, 1e-300)), self.p
        shrunk = sigma
        for _ in range(3):
            w = strength / (shrunk ** (1 / p) + np.finfo(float).eps)
            v = 2 * w * (1 - p)
            survives = sigma > v ** (1 / (2 - p)) + p * w * v ** ((p - 1) / (2 - p))
            shrunk = sigma
            for _ in range(2):
                shrunk = np.where(survives, sigma - p * w * np.where(survives, shrunk, 1) ** (p - 1), 0)
        return np.asarray((u * (shrunk / sigma)[:, None]) @ u.conj().transpose(0, 2, 1) @ slices)


def _spectrum(x: Floats) -> Array:
    return np.ascontiguousarray(tube_transform(x, threads=1).transpose(2, 0, 1))


def _from_spectrum(slices: Array, length: int) -> Floats:
    return inverse_tube_transform(slices.transpose(1, 2, 0), length, threads=1)


def _dictionary(slices: Array) -> Array:
    """U S of each slice, up to the first wide gap in its singular values."""
    u, values, _ = np.linalg.svd(slices, full_matrices=False)
    for sigma in values:
        rank = int(np.count_nonzero(sigma > 1e-9 * values.max()))
        ratios, kept = sigma[: max(rank - 2, 0)] / sigma[1 : max(rank - 1, 1)], rank
        if (ratios > 50).any():
            kept = int((ratios > 50).argmax()) + 1
        if len(ratios) > 1 and len(ratios) * ratios.max() > 20 * (ratios.sum() - ratios.max()):
            kept = min(kept, int(ratios.argmax()) + 1)
        sigma[kept:] = 0
    return np.asarray((u * values[:, None])[..., : np.count_nonzero(values.any(axis=0))])
