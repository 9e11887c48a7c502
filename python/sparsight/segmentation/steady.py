"""Takes the camera's shake out of a frame, and only where there is shake."""

from typing import NamedTuple

import cv2
import numpy as np

from sparsight.arrays import Array, Floats, Mask
from sparsight.registration.geometry import warp
from sparsight.registration.pyramid import Pyramid

_STILL = np.eye(3)
_GOOD_ENOUGH = 0.95  # Of the quality at which this view usually matches.
_LEAST_QUALITY, _LEAST_GAIN = 0.45, 0.03
_SEARCH_BELOW = 0.65  # Of that same quality.


class View(NamedTuple):
    """A frame in the background's coordinates."""

    planes: Floats
    to_frame: Floats | None  # None if it was not moved.
    seen: Mask | None  # None if the frame covers all of it.
    quality: float

    def in_frame(self, image: Array, interpolation: int) -> Array:
        if self.to_frame is None:
            return image
        return warp(image, np.linalg.inv(self.to_frame), image.shape, interpolation=interpolation)


def view_through(planes: Floats, to_frame: Floats | None, quality: float) -> View:
    if to_frame is None:
        return View(planes, None, None, quality)
    shape, moved = planes.shape[1:], np.empty_like(planes)
    for plane, out in zip(planes, moved, strict=True):
        warp(plane, to_frame, shape, interpolation=cv2.INTER_LINEAR, out=out)
    seen = warp(np.ones(shape, np.uint8), to_frame, shape, interpolation=cv2.INTER_NEAREST, outside=0)
    return View(moved, to_frame, seen.view(bool), quality)


def steady(planes: Floats, reference: Pyramid, motion: str, usual_quality: float = 1.0) -> View:
    """A motion is believed only if it clearly improves the match, so water and crowds do not drag a still camera."""
    frame = Pyramid(planes[0])
    still = reference.polish(frame, _STILL, "translation", iterations=0).quality
    if motion == "none" or still >= _GOOD_ENOUGH * usual_quality:
        return View(planes, None, None, still)
    fit = reference.refine(frame, _STILL, motion)
    if fit.quality < _SEARCH_BELOW * usual_quality:
        fit = max(fit, reference.refine(frame, reference.correlate(frame), motion), key=lambda each: each.quality)
    if fit.quality < max(_LEAST_QUALITY, still + _LEAST_GAIN) or not fit.is_plausible(planes.shape[1:]):
        return View(planes, None, None, still)
    return view_through(planes, fit.transform, fit.quality)
