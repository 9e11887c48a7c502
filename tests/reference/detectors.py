"""The classical detectors, pixel by pixel or with LAPACK's SVD."""

import numpy as np
from scipy import ndimage

from reference.lstt import psvt


def cell_contrasts(image, y, x, cell):
    """LCM's and MPCM's values at one pixel."""
    padded = np.pad(image, 2 * cell, "edge")
    top, left = y + cell - cell // 2, x + cell - cell // 2
    cells = padded[top : top + 3 * cell, left : left + 3 * cell].reshape(3, cell, 3, cell)
    means = cells.mean(axis=(1, 3)).ravel()
    gaps = means[4] - means
    return cells[1, :, 1].max() ** 2 / np.delete(means, 4).max(), (gaps * gaps[::-1])[:4].min()


def pstnn(image, weight=0.6):
    """For an image whose sides are multiples of 40."""

    def smooth(values, sigma):
        return ndimage.gaussian_filter(values, sigma, radius=1)

    def stack(values):
        return np.dstack(
            [
                patch
                for column in np.hsplit(values, values.shape[1] // 40)
                for patch in np.vsplit(column, len(values) // 40)
            ]
        )

    dy, dx = np.gradient(smooth(image, 2))
    tensor = np.array([[smooth(a * b, 9) for a in (dx, dy)] for b in (dx, dy)])
    small, large = np.moveaxis(np.linalg.eigvalsh(tensor.transpose(2, 3, 0, 1)), 2, 0)
    prior = large * large * small / (large + small)
    x, prior = stack(image), stack((prior - prior.min()) / np.ptp(prior))
    values = np.linalg.svd(x.reshape(x.shape[2], -1, order="F"), compute_uv=False)
    rank, lam = int((values >= 0.1 * values[0]).sum()), weight / np.sqrt(40 * x.shape[2])
    sparse, dual, weights, mu, last = 0, 0, 1, 2e-3, 0
    for _ in range(500):
        low_rank = psvt(x - sparse - dual / mu, 1 / mu, rank)
        sparse = np.maximum(x - low_rank - dual / mu - lam * weights / mu, 0)
        weights = rank / ((sparse + 0.01) * np.maximum(prior, 1e-200))
        gap, count = low_rank + sparse - x, np.count_nonzero(sparse)
        if np.linalg.norm(gap) < 1e-3 * np.linalg.norm(x) or 0 < count == last:
            break
        dual, mu, last = dual + mu * gap, mu * 1.05, count
    columns = np.split(sparse, image.shape[1] // 40, axis=2)
    return np.hstack([np.vstack(np.moveaxis(column, 2, 0)) for column in columns])
