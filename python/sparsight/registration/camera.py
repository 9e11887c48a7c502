"""Follows the camera through a stream of frames, each matched to a key frame."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from sparsight.arrays import Floats
from sparsight.errors import require, require_choice
from sparsight.registration.geometry import largest_shift
from sparsight.registration.pyramid import Fit, Pyramid

MOTIONS = ("translation", "affine", "homography")
Method = Literal["first", "sift", "tracked", "phase", "lost", "none"]

_LEAST_QUALITY = 0.4  # Unrelated frames reach about 0.2.
_EXPECTED_SHARE = 0.85  # Of the last frame's quality; below it, the other methods are tried too.
_SAME_QUALITY = 0.01
_KEY_OVERLAP = 0.7
_KEY_QUALITY_SHARE = 0.85
_STILL_PIXELS, _SWAY_PIXELS = 1.0, 3.0
_SHARP_QUALITY, _RIGID_QUALITY = 0.9, 0.97
_DRAG_PIXELS = 0.3, 6.0
_PATIENCE = 5  # Lost frames in a row before the key frame is given up.


@dataclass(frozen=True)
class Pose:
    """Where a frame lies."""

    to_ground: Floats  # 3 x 3, from the frame's (x, y, 1) to the reference frame's.
    from_previous: Floats  # From the frame before to this one. Unlike a chain of thousands, it does not drift.
    quality: float  # Correlation of fine detail with the key frame after alignment: 1 is perfect, 0 is none.
    method: Method  # What found it. A lost frame keeps the pose of the frame before.


class CameraTracker:
    """The ground's coordinates are those of the first frame.

    Every `sift_every`th frame is matched by SIFT, and the frames between start from the pose before. A frame that does
    not fit tries the other ways in turn, with phase correlation last. Each start is refined to a fraction of a pixel.
    """

    def __init__(self, motion: str, sift_every: int) -> None:
        require_choice("motion", motion, ("auto", *MOTIONS))
        require(sift_every >= 1, f"sift_every must be at least 1, not {sift_every}")
        self._is_auto, self._sift_every = motion == "auto", sift_every
        self._motion = "translation" if self._is_auto else motion
        self._key: Pyramid | None = None
        self._to_ground: Floats = np.eye(3)
        self._key_to_ground: Floats = np.eye(3)
        self._key_to_last: Floats = np.eye(3)
        self._last_quality = self._best_quality = 0.0
        self._count = self._lost = 0

    def locate(self, frame: Pyramid) -> Pose:
        if self._key is None:
            self._adopt(frame)
            return Pose(self._to_ground, np.eye(3), 1.0, "first")
        self._count += 1
        fit, method = self._best_fit(self._key, frame)
        if fit.quality < _LEAST_QUALITY:
            self._lost += 1
            # A key frame that has never matched anything is itself the likelier fault.
            if self._lost % _PATIENCE == 0 or self._best_quality == 0:
                self._adopt(frame)
            return Pose(self._to_ground, np.eye(3), fit.quality, "lost")
        step = fit.transform @ np.linalg.inv(self._key_to_last)
        self._lost, self._key_to_last, self._last_quality = 0, fit.transform, fit.quality
        self._to_ground = self._key_to_ground @ np.linalg.inv(fit.transform)
        # Capped, as a repeat of the key frame matches better than any new frame can.
        self._best_quality = max(self._best_quality, min(fit.quality, 0.95))
        if fit.overlap < _KEY_OVERLAP or fit.quality < _KEY_QUALITY_SHARE * self._best_quality:
            frame.ignore_movers(self._key, np.linalg.inv(fit.transform))
            self._adopt(frame)
        return Pose(self._to_ground, step, fit.quality, method)

    def _adopt(self, frame: Pyramid) -> None:
        self._key, self._key_to_ground, self._key_to_last, self._best_quality = frame, self._to_ground, np.eye(3), 0.0

    def _best_fit(self, key: Pyramid, frame: Pyramid) -> tuple[Fit, Method]:
        best: tuple[Fit, Method] = Fit(self._key_to_last, 0.0, 0.0), "lost"
        for start, method in self._starts(key, frame):
            if start is None:
                continue
            fit = self._refined(key, frame, start)
            if fit.quality > best[0].quality and fit.is_plausible(frame.image.shape):
                best = fit, method
            if best[0].quality >= max(_LEAST_QUALITY, _EXPECTED_SHARE * (self._last_quality or 1)):
                break
        if self._is_auto and best[1] == "sift":
            # Its rough affine part outlives the refinement of a shift, and would jolt a camera that was well held.
            held = self._refined(key, frame, self._key_to_last)
            if held.quality > best[0].quality - _SAME_QUALITY:
                return held, "tracked"
        return best

    def _refined(self, key: Pyramid, frame: Pyramid, start: Floats) -> Fit:
        fit = key.refine(frame, start, self._motion)
        return _unless_still(_freed(fit, key, frame), key, frame) if self._is_auto else fit

    def _starts(self, key: Pyramid, frame: Pyramid) -> Iterator[tuple[Floats | None, Method]]:
        sift_first = self._count % self._sift_every == 0
        if sift_first:
            yield key.match_sift(frame, "affine" if self._is_auto else self._motion), "sift"
        yield self._key_to_last, "tracked"
        # Footage with nothing to hold would otherwise pay for a search in every frame.
        if self._lost < 2 * _PATIENCE or self._count % (2 * _PATIENCE) == 0:
            if not sift_first:
                yield key.match_sift(frame, "affine" if self._is_auto else self._motion), "sift"
            yield key.correlate(frame), "phase"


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
        needed = 1 if moved > _STILL_PIXELS and free.quality > _RIGID_QUALITY else 0.45
    return free if 1 - free.quality < needed * (1 - shift.quality) else shift


def _unless_still(fit: Fit, key: Pyramid, frame: Pyramid) -> Fit:
    """No motion at all, if that matches as well. A bold object on faint ground could otherwise drag the fit along."""
    if not _DRAG_PIXELS[0] < largest_shift(fit.transform, frame.image.shape) < _DRAG_PIXELS[1]:
        return fit
    still = key.polish(frame, np.eye(3), "translation", iterations=0)
    return still if still.quality >= fit.quality - _SAME_QUALITY else fit
