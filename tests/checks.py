import numpy as np


def relative_error(actual, expected):
    return np.linalg.norm(np.asarray(actual, expected.dtype) - expected) / np.linalg.norm(expected)


def low_rank_tensor(random, shape, rank):
    """Of this tubal rank, with entries of about 1."""
    left = np.fft.rfft(random.normal(size=(shape[0], rank, shape[2])))
    right = np.fft.rfft(random.normal(size=(rank, shape[1], shape[2])))
    return np.fft.irfft(np.einsum("ikf,kjf->ijf", left, right), shape[2]) / np.sqrt(rank * shape[2])


def gross_errors(random, shape, share):
    return (random.random(shape) < share) * random.uniform(-10, 10, shape)
