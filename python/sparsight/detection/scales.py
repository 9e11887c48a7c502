"""An image through filters for spots of every size, each twice the one before."""

import cv2
import numpy as np

from sparsight.base.arrays import Array
from sparsight.io.gaps import fill_gaps

_SPOT, SURROUND = 0.9, 2.5  # The two Gaussians' sigmas, in pixels of a scale.
_COARSEST_SIDE = 12  # Pixels. A spot at that scale is a quarter of the frame.


def scale_shapes(shape: tuple[int, ...]) -> list[tuple[int, int]]:
    halved = (shape[0] + 1) // 2, (shape[1] + 1) // 2
    return [(shape[0], shape[1]), *(scale_shapes(halved) if min(halved) >= _COARSEST_SIDE else [])]


def filter_scales(image: Array, *, spot: bool = True) -> list[Array]:
    """Finest first. Without `spot`, the surrounds alone."""
    responses = []
    for level, _ in enumerate(scale_shapes(image.shape)):
        image = cv2.pyrDown(image) if level else image
        surround = cv2.GaussianBlur(image, (15, 15), SURROUND)
        responses.append(cv2.subtract(cv2.GaussianBlur(image, (7, 7), _SPOT), surround, surround) if spot else surround)
    return responses


def filter_background(base: Array) -> list[Array]:
    """As `filter_scales`, where NaN marks what no frame saw."""
    return filter_scales(fill_gaps(base)[0] if np.isfinite(base).any() else np.zeros_like(base))


def wide_median(image: Array, step: int) -> Array:
    """Over five steps each way."""
    size = [max(side // step, 1) for side in image.shape[::-1]]
    return cv2.resize(cv2.medianBlur(cv2.resize(image, size, interpolation=cv2.INTER_AREA), 5), image.shape[::-1])
