"""What is plainly a spot in a remainder. A slow target is of low rank too, so these are kept from the tensor solver."""

from collections.abc import Sequence

import cv2
import numpy as np

from sparsight._native import core
from sparsight.base.arrays import Array, Floats
from sparsight.base.stage import Workshop
from sparsight.base.store import Stack
from sparsight.detection.noise import NEAR, WIDE, plausible, reach_of
from sparsight.detection.scales import halvings, wide_median
from sparsight.motion.sensor import MAD_TO_SIGMA
from sparsight.numerics.over_time import temporal_median

SPOT_SIGMAS = 5
_SWAY = 1.5  # How far the smoothed remainder may pass the structure that sways.
_COARSE_LEVEL = 2
_STEP = 2**_COARSE_LEVEL
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class PlainSpots:
    """A spot stands out by its level. Where a wide glow has raised the bar for that, it may by its contrast.

    A camera's own processing draws such a glow round a hot object.
    """

    def __init__(self, few: Stack, structures: Sequence[Floats], sigma: float, shop: Workshop) -> None:
        """From a `few` remainders, and the background through the filter of each scale."""
        sizes = shop.fill(shop.store.stack(few.shape), lambda t: core.smoothed_size(core.widened(few[t], True)))
        self._level_limit = _limit(temporal_median(sizes, 1, shop.workers), structures[0], sigma)
        self._contrast_limit: Array | None = None
        if len(structures) > _COARSE_LEVEL:
            contrasts = np.array([_coarse_contrast(few[t])[1] for t in range(len(few))])
            usual = temporal_median(contrasts, 1, shop.workers, magnitudes=True)
            limit = _limit(usual, structures[_COARSE_LEVEL], sigma)
            self._contrast_limit = np.where(self._level_limit[::_STEP, ::_STEP] > 2 * limit, limit, np.inf)

    def marks(self, remainder: Array) -> Array:
        """As 0 or 1 in bytes."""
        marks = core.mark_spots(core.widened(remainder, True), self._level_limit)
        if self._contrast_limit is not None:
            level, contrast = _coarse_contrast(remainder)
            if (large := np.sign(level) * contrast > self._contrast_limit).any():
                grown = cv2.dilate(large.view(np.uint8), _NEIGHBOURS)
                whole: Array = cv2.resize(grown, None, fx=_STEP, fy=_STEP, interpolation=cv2.INTER_NEAREST)
                marks |= whole[: marks.shape[0], : marks.shape[1]]
        return marks


def _coarse_contrast(remainder: Array) -> tuple[Floats, Floats]:
    """After the level at the same pixels."""
    level = core.widened(remainder[::_STEP, ::_STEP], True)
    return level, core.spot_response(*next(halvings(level)))


def _limit(sizes: Floats, structure: Floats, sigma: float) -> Array:
    """From the usual `sizes` of the filtered remainder. A large object raises those over a wide area."""
    measured = SPOT_SIGMAS * MAD_TO_SIGMA * wide_median(np.fmax(sizes, sigma / SPOT_SIGMAS), NEAR)
    limit = plausible(measured, structure, _SWAY)
    return limit.clip(max=(2 * wide_median(limit, NEAR * WIDE)).clip(_SWAY * reach_of(structure)))
