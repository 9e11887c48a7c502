"""Signal-to-clutter ratio, its gain, and the background suppression factor (LSTT Eqs. 22 to 24)."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from sparsight.base.arrays import Array, Mask

_HALF_SIDE = 10  # The neighbourhood is 20 x 20.
_TARGET_MARGIN, _GUARD = 1, 2


class Contrast(NamedTuple):
    scr: float  # In the input.
    scrg: float
    bsf: float


def measure_contrast(image: Array, scores: Array, target: Mask, x: float, y: float) -> Contrast:
    """`image` and `scores` are on a scale of 0 to 255, and `target` marks the one target at (x, y).

    Its level is the largest within a pixel of it, and its background is the neighbourhood from 3 pixels out.
    """
    region = tuple(slice(max(round(centre) - _HALF_SIDE, 0), round(centre) + _HALF_SIDE) for centre in (y, x))
    near, guarded = (
        cv2.dilate(target[region].astype(np.uint8), np.ones((2 * reach + 1,) * 2)) > 0
        for reach in (_TARGET_MARGIN, _GUARD)
    )
    if guarded.all() or not near.any():
        return Contrast(math.nan, math.nan, math.nan)

    def measure(values: Array) -> tuple[float, float]:
        background = values[region][~guarded].astype(float)
        return _ratio(abs(float(values[region][near].max()) - background.mean()), background.std()), background.std()

    (scr_in, sigma_in), (scr_out, sigma_out) = measure(image), measure(scores)
    return Contrast(scr_in, _ratio(scr_out, scr_in), _ratio(sigma_in, sigma_out))


def _ratio(top: float, bottom: float) -> float:
    """A clean background gives infinity, as in the paper. No signal on it gives 0."""
    return float(top) / float(bottom) if bottom else math.inf if top else 0.0
