"""Order statistics over time, pixel by pixel. NaN is missing, and a pixel with too few values becomes NaN."""

from collections.abc import Sequence

import numpy as np

from sparsight._native import core
from sparsight.arrays import Floats
from sparsight.threads import Workers

_STRIP_PIXELS = 18_000


def temporal_quantiles(
    stack: Floats,
    shares: Sequence[float],
    least_count: int,
    workers: Workers,
    *,
    minus: Floats | None = None,
    magnitudes: bool = False,
) -> Floats:
    """An image for each share, from float32 images or their differences from those of `minus`."""
    step = 1 + _STRIP_PIXELS // stack.shape[2]

    def of_strip(top: int) -> Floats:
        values, others = stack[:, top : top + step], None if minus is None else minus[:, top : top + step]
        return core.temporal_quantiles(values, others, shares, least_count, magnitudes)

    return np.concatenate(list(workers.map(of_strip, range(0, stack.shape[1], step))), axis=1)


def temporal_median(stack: Floats, least_count: int, workers: Workers, *, magnitudes: bool = False) -> Floats:
    median: Floats = temporal_quantiles(stack, [0.5], least_count, workers, magnitudes=magnitudes)[0]
    return median
