"""The one estimator of the camera's motion: the transform from a key image to a frame."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from sparsight._native import core
from sparsight.base.arrays import Floats
from sparsight.motion.geometry import largest_shift
from sparsight.motion.pyramid import Fit, Pyramid

Method = Literal["first", "sift", "tracked", "phase", "lost", "none"]

_SAME_QUALITY = 0.01
_STILL_PIXELS, _SWAY_PIXELS = 1.0, 3.0
_SHARP_QUALITY, _RIGID_QUALITY = 0.9, 0.97
_DRAG_PIXELS = 0.3, 6.0
_PROOF = 0.45  # The share of a mismatch that an unlikely fit may leave.


@dataclass(frozen=True)
class Pose:
    """Where a frame lies.

    Attributes:
        to_ground: 3 x 3, from the frame's (x, y, 1) to the reference frame's.
        from_previous: From the frame before to this one. Unlike a chain of thousands, it does not drift.
        quality: The correlation of fine detail with the key frame after alignment: 1 is perfect, 0 is none.
        method: What found it. A frame that is "lost" keeps the pose of the frame before.
    """

    to_ground: Floats
    from_previous: Floats
    quality: float
    method: Method


UNREGISTERED = Pose(np.eye(3), np.eye(3), 0.0, "none")


def estimate(
    key: Pyramid, frame: Pyramid, motion: str, methods: Iterable[Method], last: Floats, enough: float
) -> tuple[Fit, Method]:
    """The methods give starts in turn, each refined to a fraction of a pixel, until one's quality is `enough`.

    "tracked" starts from the `last` transform.
    """
    best: tuple[Fit, Method] = Fit(last, 0.0, 0.0), "lost"
    for method in methods:
        if method == "sift":
            start = key.match_sift(frame, "affine" if motion == "auto" else motion)
        else:
            start = key.correlate(frame) if method == "phase" else last
        if start is None:
            continue
        fit = _refined(key, frame, start, motion)
        # Along a horizon, any leap matches about as well as the place that a fair match already has.
        leap = largest_shift(fit.transform @ np.linalg.inv(best[0].transform), frame.image.shape)
        share = _PROOF if best[0].quality > 0.5 and leap > _DRAG_PIXELS[1] else 1
        if 1 - fit.quality < share * (1 - best[0].quality) and fit.is_plausible(frame.image.shape, key.image.size):
            best = fit, method
        if best[0].quality >= enough:
            break
    if motion == "auto" and best[1] == "sift":
        # Its rough affine part outlives the refinement of a shift, and would jolt a camera that was well held.
        held = _refined(key, frame, last, motion)
        if held.quality > best[0].quality - _SAME_QUALITY:
            return held, "tracked"
    return best


def standing_still(key: Pyramid, frame: Pyramid) -> Fit:
    return Fit(np.eye(3), *core.match_in_place(key.points, frame.image))


def _refined(key: Pyramid, frame: Pyramid, start: Floats, motion: str) -> Fit:
    if motion != "auto":
        return key.refine(frame, start, motion)
    return _unless_still(_freed(key.refine(frame, start, "translation"), key, frame), key, frame)


def _freed(shift: Fit, key: Pyramid, frame: Pyramid) -> Fit:
    """A homography in place of a shift, where the footage bears one out. Else branches and clouds would bend it."""
    moved = np.abs(shift.transform[:2, 2]).max()
    if moved <= _STILL_PIXELS and shift.quality > _SHARP_QUALITY:
        return shift
    free = (key.polish if shift.quality > _SHARP_QUALITY else key.refine)(frame, shift.transform, "homography")
    # The share of the shift's mismatch that may be left. A camera that hardly moves must give the best proof.
    if moved > _SWAY_PIXELS:
        needed = 1 if free.quality > _SHARP_QUALITY else 0.7
    else:
        needed = 1 if moved > _STILL_PIXELS and free.quality > _RIGID_QUALITY else _PROOF
    return free if 1 - free.quality < needed * (1 - shift.quality) else shift


def _unless_still(fit: Fit, key: Pyramid, frame: Pyramid) -> Fit:
    """No motion at all, if that matches as well. A bold object on faint ground could otherwise drag the fit along."""
    if not _DRAG_PIXELS[0] < largest_shift(fit.transform, frame.image.shape) < _DRAG_PIXELS[1]:
        return fit
    still = standing_still(key, frame)
    return still if still.quality >= fit.quality - _SAME_QUALITY else fit
