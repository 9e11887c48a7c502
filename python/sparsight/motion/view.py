"""A frame as a fixed reference sees it: with the camera's shake taken out, and only where there is shake."""

from typing import NamedTuple

import cv2
import numpy as np

from sparsight.base.arrays import Array, Floats, Mask
from sparsight.motion.estimator import Method, Pose, estimate, standing_still
from sparsight.motion.geometry import warp
from sparsight.motion.pyramid import Pyramid

_STILL = np.eye(3)
_GOOD_ENOUGH = 0.95  # Of the quality at which this view usually matches.
_LEAST_QUALITY, _LEAST_GAIN = 0.45, 0.03
_SEARCH_BELOW = 0.65  # Of that same quality.


class Shake(NamedTuple):
    to_frame: Floats | None = None  # From the reference. None if the frame lies on it.
    quality: float = 1.0
    method: Method = "none"

    def on(self, reference_to_ground: Floats) -> Floats:
        return reference_to_ground if self.to_frame is None else reference_to_ground @ np.linalg.inv(self.to_frame)

    def in_frame(self, image: Array, interpolation: int) -> Array:
        if self.to_frame is None:
            return image
        return warp(image, np.linalg.inv(self.to_frame), image.shape, interpolation=interpolation)


class View(NamedTuple):
    """A frame in the reference's coordinates."""

    planes: Floats
    seen: Mask | None  # None if the frame covers all of it.
    shake: Shake


def view_through(planes: Floats, shake: Shake) -> View:
    if shake.to_frame is None:
        return View(planes, None, shake)
    shape, moved = planes.shape[1:], np.empty_like(planes)
    for plane, out in zip(planes, moved, strict=True):
        warp(plane, shake.to_frame, shape, interpolation=cv2.INTER_LINEAR, out=out)
    seen = warp(np.ones(shape, np.uint8), shake.to_frame, shape, interpolation=cv2.INTER_NEAREST, outside=0)
    return View(moved, seen.view(bool), shake)


def find_shake(frame: Pyramid, reference: Pyramid, motion: str, usual_quality: float = 1.0) -> Shake:
    """A motion is believed only if it clearly improves the match, so water and crowds do not drag a still camera."""
    still = standing_still(reference, frame)
    if motion != "none" and still.quality < _GOOD_ENOUGH * usual_quality:
        enough = _SEARCH_BELOW * usual_quality
        fit, method = estimate(reference, frame, motion, ["tracked", "phase"], still.transform, enough)
        if fit.quality >= max(_LEAST_QUALITY, still.quality + _LEAST_GAIN):
            return Shake(fit.transform, fit.quality, method)
    return Shake(None, still.quality, "none" if motion == "none" else "tracked")


def steady(planes: Floats, reference: Pyramid, motion: str, usual_quality: float = 1.0) -> View:
    return view_through(planes, find_shake(Pyramid(planes[0]), reference, motion, usual_quality))


class Poses:
    """Chains the frames' shakes. The ground is the first reference, and each later one is placed on the one before."""

    def __init__(self, motion: str) -> None:
        self._motion = motion
        self._reference: Pyramid | None = None
        self._reference_to_ground: Floats = _STILL
        self._last: Floats | None = None

    def next(self, shake: Shake, reference: Pyramid | None) -> Pose:
        if reference and self._reference and reference is not self._reference:
            self._reference_to_ground = find_shake(reference, self._reference, self._motion).on(
                self._reference_to_ground
            )
        to_ground = shake.on(self._reference_to_ground)
        step = _STILL if self._last is None or self._last is to_ground else np.linalg.inv(to_ground) @ self._last
        self._reference, self._last = reference, to_ground
        return Pose(to_ground, step, shake.quality, shake.method)
