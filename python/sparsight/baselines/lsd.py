"""The first pass of LSD-GSRPCA (Liu, Zhao, Yao and Qi 2015): RPCA whose sparse part pays by 3 x 3 windows."""

from dataclasses import dataclass

import numpy as np

from sparsight._native import core
from sparsight.base.arrays import Floats, Mask
from sparsight.base.threads import Workers
from sparsight.baselines.batched import Batched, centred

_MOST_ROUNDS = 100
_TOLERANCE = 1e-5  # The authors' 1e-7 lies under single precision, and gives the same masks.


@dataclass(frozen=True)
class Lsd(Batched):
    frames: int = 48
    shrink: int = 4
    sweeps: int = 5

    def separate(self, images: Floats, workers: Workers) -> tuple[Floats, Mask]:
        centre, restore = centred(images)
        data, weight = centre.reshape(len(images), -1), images[0].size ** -0.5
        if not (largest := float(np.linalg.norm(data @ data.T, 2)) ** 0.5):
            return images, np.zeros(images.shape, bool)
        mu, most, tried = 12.5 / largest, min(data.shape), 10
        dual = data / (max(largest, float(np.abs(data).max()) / weight) * mu)  # Held divided by mu.
        sparse = np.zeros_like(data)
        for _ in range(_MOST_ROUNDS):
            shifted = data + dual
            low_rank, rank = _leading_terms(shifted - sparse, 1 / mu, tried)
            tried = min(rank + (1 if rank < tried else round(0.05 * most)), most)
            sparse = shifted - low_rank
            core.shrink_windows(sparse.reshape(images.shape), weight / mu, self.sweeps)
            gap = data - low_rank - sparse
            dual, mu = (dual + gap) / 1.5, 1.5 * mu
            if np.linalg.norm(gap) < _TOLERANCE * np.linalg.norm(data):
                break
        sizes = np.abs(sparse)
        usual = np.abs(data - low_rank)[sizes < sizes.max() / 2]
        limit = usual[usual > 0].mean() + 2 * usual[usual > 0].std() if usual.any() else np.inf
        return restore(low_rank.reshape(images.shape)), (sizes > limit).reshape(images.shape)


def _leading_terms(rows: Floats, threshold: float, tried: int) -> tuple[Floats, int]:
    """Thresholding of the `tried` leading singular values, up to their widest gap if that is over twofold."""
    squares, vectors = np.linalg.eigh((rows @ rows.T).astype(float))
    values = np.sqrt(squares[::-1][:tried].clip(1e-20))
    rank, ratios = int(np.count_nonzero(values > threshold)), values[:-1] / values[1:]
    if ratios.max(initial=0) > 2:
        rank = min(rank, int(ratios.argmax()) + 1)
    leading = vectors[:, ::-1][:, :rank].astype(np.float32)
    return (leading * (1 - threshold / values[:rank]).astype(np.float32)) @ (leading.T @ rows), rank
