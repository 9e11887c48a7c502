"""Holds each frame against the background of its view. One that has none is passed on."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from sparsight.base.arrays import Mask
from sparsight.base.frame import Frame
from sparsight.base.stage import ParallelStage, Workshop
from sparsight.motion.camera import LEAST_QUALITY
from sparsight.motion.estimator import Pose
from sparsight.motion.geometry import largest_shift
from sparsight.motion.pyramid import Pyramid
from sparsight.motion.survey import HELD, SHAKE, match, shows_through
from sparsight.motion.view import Poses, Shake, view_through
from sparsight.segmentation.model import BackgroundModel
from sparsight.segmentation.results import FrameSegmentation
from sparsight.segmentation.sampling import Modelled
from sparsight.segmentation.separate import Separator
from sparsight.segmentation.views import AWAY


class Adrift(NamedTuple):
    """A frame that no background fits."""

    frame: Frame
    pose: Pose


class _Tried(NamedTuple):
    item: Modelled
    mask: Mask | None = None  # Against the home view.
    shake: Shake = Shake()


class Separate(ParallelStage[Modelled, _Tried, FrameSegmentation | Adrift]):
    name = "separate"

    def __init__(self, separator: Separator, shop: Workshop) -> None:
        super().__init__(shop.workers)
        self._separator, self.reads, self._poses = separator, separator.reads, Poses(separator.options.motion)
        self._before: Frame | None = None
        self._away: Pyramid | None = None  # The frame before, if it was not at home.

    def work(self, item: Modelled) -> _Tried:
        if not (home := item.views.home):
            return _Tried(item)
        separation = self._separator.separate(self._separator.view(item.frame.pixels, home), home)
        return _Tried(item, separation.frame_mask(), separation.view.shake)

    def deliver(self, work: _Tried) -> Iterable[FrameSegmentation | Adrift]:
        (frame, views, position), mask, shake = work
        home, before, away, self._before, self._away = views.home, self._before, self._away, frame, None
        if home and mask is not None and not away and (not views.may_travel or _is_at_home(shake, home)):
            return [self._result(frame, mask, home, shake, self._poses.next(shake, home.reference))]
        pyramid = Pyramid(views.grey(lambda: frame.pixels))
        fit = match(away or Pyramid(views.grey(lambda: (before or frame).pixels)), pyramid)
        is_held = fit.quality >= LEAST_QUALITY
        step = fit.transform if is_held else np.eye(3)
        if not (home and (_is_at_home(shake, home) or shows_through(home.reference, pyramid))):
            self._away = pyramid
            if located := views.locate(pyramid, position, step if is_held and away else None):
                model, shake = located
                mask = self._separator.separate(
                    view_through(model.levels.to_planes(frame.pixels), shake), model
                ).frame_mask()
                return [self._result(frame, mask, model, shake, self._poses.next(shake, model.reference, step))]
        # A frame that matches nothing, not even the one before, may only be hidden.
        if home and mask is not None and (not self._away or not is_held):
            return [self._result(frame, mask, home, shake, self._poses.next(shake, home.reference, step))]
        return [Adrift(frame, self._poses.next(Shake(None, fit.quality, "tracked" if is_held else "lost"), None, step))]

    def _result(self, frame: Frame, mask: Mask, model: BackgroundModel, shake: Shake, pose: Pose) -> FrameSegmentation:
        return FrameSegmentation(
            frame, mask, pose, model.framed, partial(self._separator.frame_background, model, shake)
        )


def _is_at_home(shake: Shake, home: BackgroundModel) -> bool:
    """A view that seldom matches well cannot tell."""
    has_left = shake.to_frame is not None and largest_shift(shake.to_frame, home.shape) > 2 * SHAKE * max(home.shape)
    return home.usual_quality < HELD or (shake.quality >= AWAY * home.usual_quality and not has_left)
