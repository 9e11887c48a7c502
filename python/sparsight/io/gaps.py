"""Pixels that are NaN or infinite are missing data."""

import cv2
import numpy as np

from sparsight.base.arrays import Array, Mask


def fill_gaps(pixels: Array) -> tuple[Array, Mask | None]:
    """Finite pixels, and where they are not to be believed. Specks are not marked: their neighbours stand in well."""
    if pixels.dtype.kind != "f" or np.isfinite(pixels).all():
        return pixels, None
    planes = np.atleast_3d(pixels)
    known = np.isfinite(planes).all(axis=2)
    filled = np.dstack(
        [_spread(np.where(known, plane, 0), known.astype(np.float32)) for plane in np.moveaxis(planes, 2, 0)]
    )
    missing = cv2.dilate(cv2.erode(np.logical_not(known).view(np.uint8), np.ones((3, 3))), np.ones((5, 5)))
    return np.where(known[..., None], planes, filled).reshape(pixels.shape), missing.view(
        bool
    ) if missing.any() else None


def _spread(weighted: Array, weight: Array) -> Array:
    """The mean of the known pixels near each pixel, from further off where there are none."""
    sums, weights = cv2.blur(weighted, (3, 3)), cv2.blur(weight, (3, 3))
    near = sums / np.maximum(weights, 1e-20)
    if weights.min() > 1e-6 or max(weight.shape) <= 2:
        return np.asarray(near)
    far = cv2.resize(_spread(cv2.pyrDown(weighted), cv2.pyrDown(weight)), weight.shape[::-1])
    return np.where(weights > 1e-6, near, far)
