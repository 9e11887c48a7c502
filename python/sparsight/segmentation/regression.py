"""Weighted least squares at every pixel, over samples that come one at a time."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from sparsight._native import core
from sparsight.base.arrays import Array, Floats
from sparsight.base.levels import Picture
from sparsight.base.stage import Workshop
from sparsight.base.store import strips
from sparsight.segmentation.model import Part

UNLIMITED = 1e20
_RIDGE = 0.05
STRIP_PIXELS = 16_000  # Few enough that all that is made of them stays in the cache.
_GROUP_BYTES = 30  # For each pixel: what the samples may hold that are added to a strip together.


class Observation(NamedTuple):
    picture: Picture
    background: Callable[[Part], Floats] | None  # What was expected, in the sample's light.
    weight: Array  # In hundredths, as bytes.
    regressors: Floats  # 1, then the sample's place along each further basis vector.
    limit: float = UNLIMITED  # In units of the noise: how far from the background the sample is believed.
    gain: float = 1  # These two are fitted afresh in every frame, so the basis need not learn them.
    offset: float = 0


class Regression(NamedTuple):
    basis: Floats
    variance: Floats  # About the basis.
    surprise: Floats  # The variance about what was expected.


def regress(observations: Iterator[Observation], noise: Floats, count: int, shop: Workshop) -> Regression:
    """Each observation has `count` regressors."""
    planes, *shape = noise.shape
    sums = shop.store.stack((count * (count + 1) // 2 + (count + 2) * planes, *shape))
    shop.fill(sums, lambda _: np.zeros(1, np.float32))
    parts, group, size = strips(tuple(shape), STRIP_PIXELS), list[Observation](), 0

    def add(rows: slice) -> None:
        own = sums[:, rows]
        for picture, background, weight, regressors, *numbers in group:
            seen = picture.part(rows)
            images = seen, background((rows, slice(None))) if background else seen, noise[:, rows], weight[rows]
            core.add_observation(own, *images, regressors.tolist(), *numbers)
        sums[:, rows] = own

    for each in observations:
        group.append(each._replace(picture=each.picture.bare()))
        if (size := size + each.picture.nbytes + each.weight.nbytes) > _GROUP_BYTES * each.weight.size:
            shop.workers.run(add, parts)
            group, size = [], 0
    shop.workers.run(add, parts)
    group.clear()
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
