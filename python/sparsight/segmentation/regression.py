"""Weighted least squares at every pixel, over samples that come one at a time."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sparsight.arrays import Array, Floats

_RIDGE = 0.05


class Observation(NamedTuple):
    planes: Floats
    weight: Floats
    regressors: Floats  # 1, then the sample's place along each further basis vector.


def regress(observations: Iterable[Observation]) -> tuple[Floats, Floats]:
    """For every pixel: its value in each basis image, and the variance that is left."""
    normal: Array | None = None
    for planes, weight, regressors in observations:
        count = len(regressors)
        if normal is None:
            normal = np.zeros((count, count, *weight.shape), np.float32)
            moments, squares = np.zeros((count, *planes.shape), np.float32), np.zeros_like(planes)
        weighted = planes * weight
        squares += weighted * planes
        for i in range(count):
            moments[i] += regressors[i] * weighted
            for j in range(i, count):
                normal[i, j] += regressors[i] * regressors[j] * weight
    assert normal is not None
    total = normal[0, 0]
    # Gaussian elimination, for all pixels at once.
    for i in range(count):
        normal[i, i] += _RIDGE * total * (i > 0)
        squares -= np.square(moments[i]) / normal[i, i]
        for j in range(i + 1, count):
            factor = normal[i, j] / normal[i, i]
            normal[j, j:] -= factor * normal[i, j:]
            moments[j] -= factor * moments[i]
    for i in reversed(range(count)):
        for j in range(i + 1, count):
            moments[i] -= normal[i, j] * moments[j]
        moments[i] /= normal[i, i]
    return moments, np.maximum(squares, 0) / total
