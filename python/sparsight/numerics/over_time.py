"""Order statistics over time, pixel by pixel. NaN is missing, and a pixel with too few values becomes NaN."""

from collections.abc import Sequence

import numpy as np

from sparsight._native import core
from sparsight.base.arrays import Floats
from sparsight.base.store import Stack, strips
from sparsight.base.threads import Workers

_STRIP_PIXELS = 18_000


def temporal_quantiles(
    stack: Stack,
    shares: Sequence[float],
    least_count: int,
    workers: Workers,
    *,
    minus: Stack | None = None,
    magnitudes: bool = False,
) -> Floats:
    """An image for each share, from images as float32 or HALF, or their differences from those of `minus`."""

    def of_strip(rows: slice) -> Floats:
        values, others = stack[:, rows], None if minus is None else minus[:, rows]
        return core.temporal_quantiles(values, others, shares, least_count, magnitudes)

    return np.concatenate(list(workers.map(of_strip, strips(stack.shape[1:], _STRIP_PIXELS))), axis=1)


def temporal_median(stack: Stack, least_count: int, workers: Workers, *, magnitudes: bool = False) -> Floats:
    median: Floats = temporal_quantiles(stack, [0.5], least_count, workers, magnitudes=magnitudes)[0]
    return median
