"""Weighted least squares at every pixel, over samples that come one at a time."""

from collections.abc import Iterable, Iterator
from itertools import islice
from operator import methodcaller
from typing import NamedTuple

import numpy as np

from sparsight.arrays import Floats
from sparsight.threads import Workers

_RIDGE = 0.05
_STRIP_PIXELS = 8000


class Observation(NamedTuple):
    planes: Floats
    weight: Floats
    regressors: Floats  # 1, then the sample's place along each further basis vector.


def regress(observations: Iterable[Observation], workers: Workers) -> tuple[Floats, Floats]:
    """For every pixel: its value in each basis image, and the variance that is left."""
    strips: list[_Strip] = []
    for group in _in_fours(observations):
        (planes, height, width), count = group[0].planes.shape, len(group[0].regressors)
        step = 1 + _STRIP_PIXELS // width
        strips = strips or [
            _Strip(range(top, min(top + step, height)), planes, width, count) for top in range(0, height, step)
        ]
        workers.run(methodcaller("add", group), strips)
    basis, variance = zip(*workers.map(_Strip.solve, strips), strict=True)
    return np.concatenate(basis, axis=2), np.concatenate(variance, axis=1)


def _in_fours(observations: Iterable[Observation]) -> Iterator[list[Observation]]:
    left = iter(observations)
    while group := list(islice(left, 4)):
        yield group


class _Strip:
    """The sums for some rows, few enough to stay in the cache while several samples are added."""

    def __init__(self, rows: range, planes: int, width: int, count: int) -> None:
        self._rows = slice(rows.start, rows.stop)
        self._normal = np.zeros((count, count, len(rows), width), np.float32)
        self._moments = np.zeros((count, planes, len(rows), width), np.float32)
        self._squares = np.zeros_like(self._moments[0])

    def add(self, group: list[Observation]) -> None:
        regressors = np.array([each.regressors for each in group])
        weights = np.array([each.weight[self._rows] for each in group], np.float32)
        values = np.array([each.planes[:, self._rows] for each in group])
        weighted = values * weights[:, None]
        self._squares += np.einsum("kchw,kchw->chw", weighted, values)
        self._moments += np.tensordot(regressors, weighted, (0, 0))
        self._normal += np.tensordot(regressors[:, None] * regressors[..., None], weights, (0, 0))

    def solve(self) -> tuple[Floats, Floats]:
        normal, moments, squares, count = self._normal, self._moments, self._squares, len(self._normal)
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
