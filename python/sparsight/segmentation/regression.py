"""Weighted least squares at every pixel, over samples that come one at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sparsight.base.arrays import Floats
from sparsight.base.stage import Workshop
from sparsight.base.store import strips

_RIDGE = 0.05
_STRIP_PIXELS = 8000  # Few enough that their sums stay in the cache while a group of samples is added.
_GROUP = 4


class Observation(NamedTuple):
    planes: Floats
    weight: Floats
    regressors: Floats  # 1, then the sample's place along each further basis vector.


def regress(observations: Iterator[Observation], shop: Workshop) -> tuple[Floats, Floats]:
    """For every pixel: its value in each basis image, and the variance that is left."""
    sums = _Sums(next(observations), shop)
    for observation in observations:
        sums.add(observation)
        del observation  # Its memory serves the next.
    return sums.solve()


class _Sums:
    def __init__(self, first: Observation, shop: Workshop) -> None:
        (planes, *shape), count = first.planes.shape, len(first.regressors)
        self._shape, self._workers, self._strips = (
            (count, planes, *shape),
            shop.workers,
            strips(tuple(shape), _STRIP_PIXELS),
        )
        self._sums = shop.store.stack((count * count + count * planes + planes, *shape))
        self._waiting, self._regressors = shop.store.stack((_GROUP * (planes + 1), *shape)), list[Floats]()
        shop.fill(self._sums, lambda _: np.zeros(1, np.float32))
        self.add(first)

    def add(self, observation: Observation) -> None:
        for at, plane in enumerate(
            [observation.weight, *observation.planes], len(self._regressors) * (self._shape[1] + 1)
        ):
            self._waiting[at] = plane
        self._regressors.append(observation.regressors)
        if len(self._regressors) == _GROUP:
            self._add_waiting()

    def solve(self) -> tuple[Floats, Floats]:
        self._add_waiting()
        basis, variance = np.empty(self._shape, np.float32), np.empty(self._shape[1:], np.float32)

        def solve_strip(rows: slice) -> None:
            basis[:, :, rows], variance[:, rows] = _eliminate(*self._split(self._sums[:, rows].copy()))

        self._workers.run(solve_strip, self._strips)
        return basis, variance

    def _split(self, sums: Floats) -> tuple[Floats, Floats, Floats]:
        (count, planes, *_), shape = self._shape, sums.shape[1:]
        normal, moments = sums[: count * count], sums[count * count : -planes]
        return normal.reshape(count, count, *shape), moments.reshape(count, planes, *shape), sums[-planes:]

    def _add_waiting(self) -> None:
        regressors, self._regressors = np.array(self._regressors), []

        def add_strip(rows: slice) -> None:
            group, sums = self._waiting[: len(regressors) * (self._shape[1] + 1), rows], self._sums[:, rows]
            group = group.reshape(len(regressors), -1, *group.shape[1:])
            (normal, moments, squares), weighted = self._split(sums), group[:, 1:] * group[:, :1]
            squares += np.einsum("kchw,kchw->chw", weighted, group[:, 1:])
            moments += np.tensordot(regressors, weighted, (0, 0))
            normal += np.tensordot(regressors[:, None] * regressors[..., None], group[:, 0], (0, 0))
            self._sums[:, rows] = sums

        self._workers.run(add_strip, self._strips * bool(len(regressors)))


def _eliminate(normal: Floats, moments: Floats, squares: Floats) -> tuple[Floats, Floats]:
    """Gaussian elimination, for all pixels at once."""
    total, count = normal[0, 0], len(normal)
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
