"""A glance at a few pixels that shows a camera to be still at rest, so that its frame need not be registered."""

import numpy as np

from sparsight.base.arrays import Array, Floats
from sparsight.motion.geometry import transform_points

_STILL_PIXELS = 0.05
_LINEAR_PIXELS = 0.5  # A change past this many pixels' worth of slope is no small move, and says nothing of its way.
_MOST_CHANGED = 0.25  # Of the points.
_FEWEST_POINTS = 50


class Rest:
    """A frame at rest, at the sample points of its key frame."""

    def __init__(self, pixels: Array, points: Floats, key_to_frame: Floats) -> None:
        (height, width), slopes = pixels.shape, np.hypot(points[3], points[4])
        x, y = np.rint(transform_points(key_to_frame, points[:2].T)).T
        kept = (x >= 0) & (x < width) & (y >= 0) & (y < height) & (slopes > 0)
        self._places, self._slopes = (y[kept] * width + x[kept]).astype(int), slopes[kept]
        self._values = pixels.take(self._places).astype(np.float32)
        # From the changes to an affine move, in pixels at the frame's edge.
        ways, terms = points[3:, kept] / self._slopes, (1, 2 * x[kept] / width - 1, 2 * y[kept] / height - 1)
        design = np.concatenate([ways * term for term in terms])
        self._to_move = np.linalg.solve(design @ design.T + np.eye(len(design)), design)

    def holds_in(self, pixels: Array) -> bool:
        changes = (pixels.take(self._places) - self._values) / self._slopes
        is_small = np.abs(changes) < _LINEAR_PIXELS
        if np.count_nonzero(is_small) < max((1 - _MOST_CHANGED) * len(changes), _FEWEST_POINTS):
            return False
        return bool(np.abs(self._to_move @ (changes * is_small)).max() < _STILL_PIXELS)
