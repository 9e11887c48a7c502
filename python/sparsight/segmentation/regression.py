"""Weighted least squares at every pixel, over samples that come one at a time."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from sparsight._native import core
from sparsight.base.arrays import Floats
from sparsight.base.stage import Workshop
from sparsight.base.store import strips

UNLIMITED = 1e20
_RIDGE = 0.05
_STRIP_PIXELS = 6000  # Few enough that their sums stay in the cache while a group of samples is added.
_LARGEST_GROUP, _GROUP_VALUES = 4, 6_000_000


class Observation(NamedTuple):
    planes: Floats
    background: Floats  # What was expected, in the sample's light.
    noise: Floats
    weight: Floats
    regressors: Floats  # 1, then the sample's place along each further basis vector.
    limit: float = UNLIMITED  # In units of the noise: how far from the background the sample is believed.
    gain: float = 1  # These two are fitted afresh in every frame, so the basis need not learn them.
    offset: float = 0


class Regression(NamedTuple):
    basis: Floats
    variance: Floats  # About the basis.
    surprise: Floats  # The variance about what was expected.


def regress(observations: Iterator[Observation], shop: Workshop) -> Regression:
    group = [next(observations)]
    (planes, *shape), count = group[0].planes.shape, len(group[0].regressors)
    sums = shop.store.stack((count * (count + 1) // 2 + (count + 2) * planes, *shape))
    shop.fill(sums, lambda _: np.zeros(1, np.float32))
    parts, size = strips(tuple(shape), _STRIP_PIXELS), min(1 + _GROUP_VALUES // group[0].planes.size, _LARGEST_GROUP)

    def add(rows: slice) -> None:
        own = sums[:, rows]
        for seen, background, noise, weight, regressors, *numbers in group:
            images = seen[:, rows], background[:, rows], noise[:, rows], weight[rows]
            core.add_observation(own, *images, regressors.tolist(), *numbers)
        sums[:, rows] = own

    while group:
        shop.workers.run(add, parts)
        group.clear()  # Its memory serves the next.
        group += islice(observations, size)
    result = Regression(*(np.empty((*lead, planes, *shape), np.float32) for lead in ((count,), (), ())))

    def solve(rows: slice) -> None:
        for whole, part in zip(result, _eliminate(sums[:, rows].copy(), count, planes), strict=True):
            whole[..., rows, :] = part

    shop.workers.run(solve, parts)
    return result


def _eliminate(sums: Floats, count: int, planes: int) -> Regression:
    """Gaussian elimination, for all pixels at once."""
    normal, shape = np.empty((count, count, *sums.shape[1:]), np.float32), (planes, *sums.shape[1:])
    normal[np.triu_indices(count)] = sums[: count * (count + 1) // 2]
    by_plane, total = sums[count * (count + 1) // 2 :].reshape(-1, *shape), normal[0, 0]
    moments, (squares, surprises) = by_plane[:count], by_plane[count:]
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
    return Regression(moments, np.maximum(squares, 0) / total, surprises / total)
