"""Follows the camera through a stream of frames, each matched to a key frame."""

from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import NamedTuple

import numpy as np

from sparsight.base.arrays import Floats
from sparsight.base.frame import Frame
from sparsight.base.stage import ParallelStage, Workshop
from sparsight.motion.drawn import without_bars
from sparsight.motion.estimator import Method, Pose, estimate
from sparsight.motion.geometry import largest_shift
from sparsight.motion.options import CameraOptions, MotionOptions
from sparsight.motion.pyramid import Fit, Pyramid
from sparsight.motion.rest import Rest

LEAST_QUALITY = 0.4  # Unrelated frames reach about 0.2.
_EXPECTED_SHARE = 0.85  # Of the last frame's quality; below it, the other methods are tried too.
_KEY_OVERLAP = 0.7
_KEY_QUALITY_SHARE = 0.85
_HELD_QUALITY, _REST_PIXELS = 0.6, 0.3
_LONGEST_GLANCE = 8  # Frames in a row that are taken to be at rest without a fit.
PATIENCE = 5  # Lost frames in a row before the key frame is given up.


class Placed(NamedTuple):
    frame: Frame
    pose: Pose


def _is_still(step: Floats, frame: Pyramid) -> bool:
    return largest_shift(step, frame.image.shape) < _REST_PIXELS


class FollowCamera(ParallelStage[Frame, tuple[Frame, Pyramid | None], Placed]):
    """The ground's coordinates are those of the first frame.

    Every `sift_every`th frame is matched by SIFT, and the frames between start from the pose before. A frame that does
    not fit tries the other ways in turn, with phase correlation last. One that a glance shows to be at rest keeps the
    pose and the quality of the last fit.
    """

    name = "register"
    reads: tuple[type, ...] = (CameraOptions,)

    def __init__(self, options: CameraOptions, shop: Workshop) -> None:
        super().__init__(shop.workers)
        self._options, self._shop = options, shop
        self._keys: list[Pyramid] = []
        self._to_ground: Floats = np.eye(3)
        self._last_quality, self._is_at_rest = 0.0, False
        self._count = self._lost = self._lost_in_all = self._glances = 0
        self._rests: list[Rest] = []

    def work(self, item: Frame) -> tuple[Frame, Pyramid | None]:
        """Whether the pyramid will be needed is only a guess, on which no result depends."""
        return item, None if self._rests else Pyramid(without_bars(item.pixels)).prepared()

    def deliver(self, work: tuple[Frame, Pyramid | None]) -> Iterable[Placed]:
        frame, pyramid = work
        is_due = self._glances == _LONGEST_GLANCE or (self._count + 1) % self._options.sift_every == 0
        if self._rests and not is_due and all(each.holds_in(frame.pixels) for each in self._rests):
            self._count, self._glances = self._count + 1, self._glances + 1
            return [Placed(frame, Pose(self._to_ground, np.eye(3), self._last_quality, "tracked"))]
        pose = self._locate(pyramid or Pyramid(without_bars(frame.pixels)))
        # One that creeps or trembles needs every fit.
        has_rested = pose.method != "lost" and self._is_at_rest and _is_still(self._key_to_last, self._keys[-1])
        self._rests = [Rest(frame.pixels, key.points, self._key_to_last) for key in self._keys * has_rested]
        self._glances = 0
        return [Placed(frame, pose)]

    def flush(self) -> Iterator[Placed]:
        yield from super().flush()
        if self._lost_in_all:
            self._shop.warn(
                f"{self._lost_in_all} frames could not be registered, and keep the pose of the frame before"
            )

    def _match(self, frame: Pyramid) -> tuple[Fit, Method]:
        """By the scene, if it has enough to hold. Else an overlay may say that the camera is still."""
        enough = max(LEAST_QUALITY, _EXPECTED_SHARE * (self._last_quality or 1))
        for key in self._keys:
            fit, method = estimate(key, frame, self._options.motion, self._methods(), self._key_to_last, enough)
            if self._is_at_rest and (held := self._held(key, frame, fit)):
                return held, "tracked"
            if fit.quality >= LEAST_QUALITY:
                break
        return fit, method

    def _held(self, key: Pyramid, frame: Pyramid, fit: Fit) -> Fit | None:
        """A bold thing that passes over faint ground drags a fit along, or spoils it. The rest has not moved."""
        last = self._key_to_last
        if fit.quality >= LEAST_QUALITY and _is_still(fit.transform @ np.linalg.inv(last), frame):
            return None
        agreement = key.agreement(frame, last)
        rival = key.agreement(frame, fit.transform) if fit.quality >= LEAST_QUALITY else 0
        return Fit(last, agreement, 1) if agreement > max(_HELD_QUALITY, 2 * rival) else None

    def _locate(self, frame: Pyramid) -> Pose:
        if not self._keys:
            self._adopt(frame)
            return Pose(self._to_ground, np.eye(3), 1.0, "first")
        self._count += 1
        fit, method = self._match(frame)
        if fit.quality < LEAST_QUALITY:
            self._lost, self._lost_in_all = self._lost + 1, self._lost_in_all + 1
            # A key frame that has never matched anything is itself the likelier fault.
            if self._lost % PATIENCE == 0 or self._best_quality == 0:
                self._adopt(frame)
            return Pose(self._to_ground, np.eye(3), fit.quality, "lost")
        step = fit.transform @ np.linalg.inv(self._key_to_last)
        self._lost, self._last_quality, self._is_at_rest = 0, fit.quality, _is_still(step, frame)
        self._key_to_last: Floats = fit.transform
        self._to_ground = self._key_to_ground @ np.linalg.inv(fit.transform)
        # Capped, as a repeat of the key frame matches better than any new frame can.
        self._best_quality: float = max(self._best_quality, min(fit.quality, 0.95))
        if fit.overlap < _KEY_OVERLAP or fit.quality < _KEY_QUALITY_SHARE * self._best_quality:
            last = self._keys[-1]
            self._adopt(frame)
            for key in self._keys:
                key.ignore_movers(last, np.linalg.inv(fit.transform))
        return Pose(self._to_ground, step, fit.quality, method)

    def _adopt(self, frame: Pyramid) -> None:
        self._key_to_ground: Floats = self._to_ground
        self._keys = [*filter(None, [frame.without_overlay()]), frame]
        self._key_to_last, self._best_quality = np.eye(3), 0.0

    def _methods(self) -> list[Method]:
        first: list[Method] = ["sift", "tracked"] if self._count % self._options.sift_every == 0 else ["tracked"]
        return list(dict.fromkeys([*first, "sift", "phase"])) if self._may_search() else first

    def _may_search(self) -> bool:
        """Footage with nothing to hold would otherwise pay for a search in every frame."""
        return self._lost < 2 * PATIENCE or self._count % (2 * PATIENCE) == 0


class FollowCameraAtOnce(FollowCamera):
    """Without SIFT, which takes the time of many frames."""

    reads = (MotionOptions,)

    def __init__(self, options: CameraOptions, shop: Workshop) -> None:
        super().__init__(options, shop)
        import_module("pyfftw")  # Now, rather than in the frame that first needs it.

    def _methods(self) -> list[Method]:
        return ["tracked", "phase"] if self._may_search() else ["tracked"]
