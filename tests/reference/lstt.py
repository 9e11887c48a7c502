"""Algorithm 1 of the LSTT paper, corrected, with one LAPACK SVD for each distinct Fourier slice."""

from types import SimpleNamespace

import numpy as np
from pyfftw.interfaces import cache, numpy_fft

cache.enable()


def matrix_psvt(matrix, threshold, protected_rank):
    u, values, vh = np.linalg.svd(matrix, full_matrices=False)
    values[protected_rank:] = np.maximum(values[protected_rank:] - threshold, 0)
    rank = np.count_nonzero(values)
    return (u[:, :rank] * values[:rank]) @ vh[:rank]


def psvt(x, threshold, protected_rank):
    slices = x.shape[2]
    spectrum = numpy_fft.rfft(x, axis=2)
    for k in range(spectrum.shape[2]):
        is_real = k == 0 or 2 * k == slices
        spectrum[..., k] = matrix_psvt(
            spectrum[..., k].real if is_real else spectrum[..., k], threshold, protected_rank
        )
    return numpy_fft.irfft(spectrum, slices, axis=2)


def algorithm_1(x, protected_rank=1, prior=1.0, lowest=-np.inf, highest=np.inf):
    x = np.ascontiguousarray(x, np.float64)
    lam = 1 / np.sqrt(x.shape[2] * max(x.shape[:2]))
    sparse, dual, weights = np.zeros_like(x), np.zeros_like(x), 1.0
    mu, norm, last_support, iterations = 2e-3, np.linalg.norm(x), 0, 0
    while iterations < 500:
        iterations += 1
        shifted = x - dual / mu
        low_rank = psvt(shifted - sparse, 1 / mu, protected_rank)
        target = shifted - low_rank
        sparse = np.sign(target) * np.maximum(np.abs(target) - lam / mu * prior * weights, 0)
        np.clip(sparse, lowest, highest, out=sparse)
        weights = 1 / (np.abs(sparse) + 0.01)
        gap = low_rank + sparse - x
        dual += mu * gap
        mu *= 1.05
        residual, support = np.linalg.norm(gap) / norm, np.count_nonzero(sparse)
        if residual < 1e-3 or 0 < support == last_support:
            break
        last_support = support
    return SimpleNamespace(low_rank=low_rank, sparse=sparse, iterations=iterations, residual=residual)
