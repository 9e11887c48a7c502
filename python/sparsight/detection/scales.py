"""An image through filters for spots of every size, each twice the one before."""

from collections.abc import Iterator

import cv2
import numpy as np

from sparsight._native import core
from sparsight.base.arrays import Array
from sparsight.io.gaps import fill_gaps

SURROUND = core.SURROUND_SIGMA  # In pixels of a scale.
_COARSEST_SIDE = 12  # Pixels. A spot at that scale is a quarter of the frame.


def scale_shapes(shape: tuple[int, ...]) -> list[tuple[int, int]]:
    halved = (shape[0] + 1) // 2, (shape[1] + 1) // 2
    return [(shape[0], shape[1]), *(scale_shapes(halved) if min(halved) >= _COARSEST_SIDE else [])]


def halvings(image: Array) -> Iterator[tuple[Array, Array]]:
    """The image at each scale, finest first, with the one that comes after it."""
    for _ in scale_shapes(image.shape):
        yield image, (image := cv2.pyrDown(image))


def split_response(image: Array) -> Iterator[tuple[Array, Array]]:
    """At each scale: the response to its objects themselves, and the filter's ring round them."""
    for each, halved in halvings(image):
        response = core.spot_response(each, halved)
        is_own = response * cv2.GaussianBlur(each, (15, 15), SURROUND) > 0
        yield np.where(is_own, response, 0), np.where(is_own, 0, response)


def filter_background(base: Array) -> list[Array]:
    """At each scale. NaN marks what no frame saw."""
    whole = fill_gaps(base)[0] if np.isfinite(base).any() else np.zeros_like(base)
    return [core.spot_response(*each) for each in halvings(whole)]


def wide_median(image: Array, step: int) -> Array:
    """Over five steps each way."""
    size = [max(side // step, 1) for side in image.shape[::-1]]
    return cv2.resize(cv2.medianBlur(cv2.resize(image, size, interpolation=cv2.INTER_AREA), 5), image.shape[::-1])
