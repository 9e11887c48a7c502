"""Holds out of a background what may be a target: one that lingered, and one that hovers or rests all the while.

The last kind is then a candidate in every frame, and its track tells whether it ever moves.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from sparsight._native import core
from sparsight.base.arrays import Array, Floats
from sparsight.detection.noise import ROUNDING, WIDE
from sparsight.detection.scales import filter_background, wide_median
from sparsight.motion.sensor import MAD_TO_SIGMA

Region = tuple[slice, ...]

_MOST_RING = 0.3  # Of its height: how far its surroundings may depart from a plane.
_PLAINER = 0.8  # The share of the edges that may be left when an object is gone.


def without_lingerers(median: Floats, extreme: Floats) -> Floats:
    """Where an `extreme` quantile over time lacks a compact object that the median holds, it shows the ground."""
    result, difference = median.copy(), median - extreme
    for region, inside, ring in _compact_objects(difference):
        other = extreme[region] + np.median(difference[region][ring])
        if _edges(other, inside) < _PLAINER * _edges(median[region], inside):
            result[region][inside] = other[inside]
    return result


def without_lone_objects(image: Floats) -> Floats:
    """Each is replaced by the plane of its surroundings."""
    result = image.copy()
    for region, inside, ring in _compact_objects(image):
        patch = result[region]
        terms = np.dstack([*np.indices(patch.shape), np.ones(patch.shape)])
        plane = terms @ np.linalg.lstsq(terms[ring], patch[ring])[0]
        gaps = np.nan_to_num(patch - plane)
        is_one_pixel = np.count_nonzero(np.abs(gaps[inside]) > _MOST_RING * np.abs(gaps[inside]).max()) == 1
        is_lone = np.abs(_smoothed(gaps * ~inside)[ring]).max() < _MOST_RING * np.abs(_smoothed(gaps)[inside]).max()
        if is_lone and not is_one_pixel:  # That is a flaw of the sensor, as optics blur.
            patch[inside] = plane[inside]
    return result


def _compact_objects(image: Floats) -> Iterator[tuple[Region, Array, Array]]:
    """Each one's surroundings, its pixels in them with a margin, and a ring round those."""
    scales = [
        (core.narrowed(response), np.maximum(MAD_TO_SIGMA * wide_median(np.abs(response), WIDE), ROUNDING), None)
        for response in filter_background(image)
    ]
    found, labels = core.find_objects(np.nan_to_num(image), None, scales, None, core.CLEAR_SCORE)
    for label, each in enumerate(found, 1):
        margin = 1.5 + each["area"] ** 0.5 / 5
        corner, reach = (round(each["y"] + each["top"]), round(each["x"] + each["left"])), int(2 * margin)
        sides = zip(corner, (int(each["height"]), int(each["width"])), strict=True)
        region = tuple(slice(max(first - reach, 0), first + size + reach) for first, size in sides)
        distance = cv2.distanceTransform((labels[region] != label).view(np.uint8), cv2.DIST_L2, 3)
        ring = (distance > margin) & (distance <= 2 * margin)
        if not each["is_clipped"] and ring.any() and np.isfinite(image[region][ring]).all():
            yield region, distance <= margin, ring


def _edges(patch: Array, inside: Array) -> float:
    smooth = _smoothed(patch)
    down, across = (
        cv2.Sobel(smooth, -1, order, 1 - order, ksize=1, borderType=cv2.BORDER_REPLICATE) for order in (0, 1)
    )
    return float(np.nansum(cv2.magnitude(down, across)[inside]))


def _smoothed(patch: Array) -> Array:
    return cv2.GaussianBlur(patch, (3, 3), 0)
