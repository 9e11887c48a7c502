"""A frame as a fixed reference sees it: with the camera's shake taken out, and only where there is shake."""

from typing import NamedTuple

import cv2
import numpy as np

from sparsight.base.arrays import Array, Floats, Mask
from sparsight.base.levels import Picture
from sparsight.motion.estimator import Method, Pose, estimate, standing_still
from sparsight.motion.geometry import largest_shift, warp
from sparsight.motion.pyramid import Pyramid

_STILL = np.eye(3)
_RIM = 3  # Pixels.
_GOOD_ENOUGH = 0.95  # Of the quality at which this view usually matches.
_LEAST_QUALITY, _LEAST_GAIN = 0.45, 0.03
_SEARCH_BELOW = 0.65  # Of that same quality.


class Shake(NamedTuple):
    to_frame: Floats | None = None  # From the reference. None if the frame lies on it.
    quality: float = 1.0
    method: Method = "none"
    shapes: tuple[tuple[int, ...], tuple[int, ...]] | None = None  # Of the reference and the frame, if they may differ.

    def seen(self, shape: tuple[int, ...] = ()) -> Array:
        """1 where the frame covers the reference."""
        own, frame = self.shapes or (shape, shape)
        to_frame = _STILL if self.to_frame is None else self.to_frame
        inner = np.ones(frame, np.uint8)
        if self.shapes:  # Black lines at a frame's rim would travel over a canvas.
            inner[:_RIM] = inner[-_RIM:] = inner[:, :_RIM] = inner[:, -_RIM:] = 0
        return warp(inner, to_frame, own, interpolation=cv2.INTER_NEAREST, outside=0)

    def on(self, reference_to_ground: Floats) -> Floats:
        return reference_to_ground if self.to_frame is None else reference_to_ground @ np.linalg.inv(self.to_frame)

    def mask_in_frame(self, mask: Mask) -> Mask:
        """What touches the edge of what was seen is taken to go on beyond it."""
        moved, rim = self.in_frame(mask.view(np.uint8), cv2.INTER_NEAREST), _RIM + 1
        if self.shapes and min(moved.shape) > 2 * rim:
            moved = np.pad(moved[rim:-rim, rim:-rim], rim, mode="edge")
        return moved.view(bool)

    def in_frame(self, image: Array, interpolation: int) -> Array:
        if self.to_frame is None:
            return image
        shape = self.shapes[1] if self.shapes else image.shape
        return warp(image, np.linalg.inv(self.to_frame), shape, interpolation=interpolation)


class View(NamedTuple):
    """A frame in the reference's coordinates."""

    picture: Picture
    seen: Mask | None  # None if the frame covers all of it.
    shake: Shake

    @property
    def planes(self) -> Floats:
        return self.picture.planes

    @property
    def luma(self) -> Floats:
        return self.picture.luma

    def visible(self, mask: Mask) -> Mask:
        return mask if self.seen is None else mask & self.seen


def view_through(picture: Picture, shake: Shake) -> View:
    if shake.to_frame is None:
        return View(picture, None, shake)
    planes = picture.planes
    shape = shake.shapes[0] if shake.shapes else planes.shape[1:]
    moved = np.empty((len(planes), *shape), np.float32)
    for plane, out in zip(planes, moved, strict=True):
        warp(plane, shake.to_frame, shape, interpolation=cv2.INTER_LINEAR, out=out)
    return View(Picture(moved), shake.seen(shape).view(bool), shake)


def find_shake(frame: Pyramid, reference: Pyramid, motion: str, usual_quality: float = 1.0) -> Shake:
    """A motion is believed only if it clearly improves the match, so water and crowds do not drag a still camera."""
    still = standing_still(reference, frame)
    if motion != "none" and still.quality < _GOOD_ENOUGH * usual_quality:
        enough = _SEARCH_BELOW * usual_quality
        fit, method = estimate(reference, frame, motion, ["tracked", "phase"], still.transform, enough)
        if fit.quality >= max(_LEAST_QUALITY, still.quality + _LEAST_GAIN):
            return Shake(fit.transform, fit.quality, method)
    return Shake(None, still.quality, "none" if motion == "none" else "tracked")


def steady(picture: Picture, reference: Pyramid, motion: str, usual_quality: float = 1.0) -> View:
    return view_through(picture, find_shake(Pyramid(picture.luma), reference, motion, usual_quality))


class Poses:
    """Chains the frames' shakes. The ground is the first reference, and each later one is placed on the one before."""

    def __init__(self, motion: str) -> None:
        self._motion = motion
        self._reference: Pyramid | None = None
        self._reference_to_ground: Floats = _STILL
        self._last: Floats | None = None

    def rebase(self) -> None:
        """The reference now lies where the last frame did."""
        self._reference_to_ground = _STILL if self._last is None else self._last

    def next(self, shake: Shake, reference: Pyramid | None, step: Floats | None = None) -> Pose:
        """A `step` from the frame before places a reference that is new, or that is missing."""
        if step is not None and self._last is not None and (not reference or reference is not self._reference):
            placed = self._last @ np.linalg.inv(step)
            placed = (
                placed / placed[2, 2]
                if largest_shift(placed, (2, 2)) < 1e6 and np.linalg.cond(placed[:2, :2]) < 10
                else _STILL
            )
            self._reference_to_ground = placed if shake.to_frame is None else placed @ shake.to_frame
            self._reference, self._last = reference, placed
            return Pose(placed, step, shake.quality, shake.method)
        if reference and self._reference and reference is not self._reference:
            self._reference_to_ground = find_shake(reference, self._reference, self._motion).on(
                self._reference_to_ground
            )
        to_ground = shake.on(self._reference_to_ground)
        step = _STILL if self._last is None or self._last is to_ground else np.linalg.inv(to_ground) @ self._last
        self._reference, self._last = reference, to_ground
        return Pose(to_ground, step, shake.quality, shake.method)
