"""Holds each frame against the background of its view. One that has none is passed on."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from sparsight.base.arrays import Array, Floats, Mask
from sparsight.base.frame import Frame
from sparsight.base.levels import Picture
from sparsight.base.stage import ParallelStage, Workshop
from sparsight.motion.camera import LEAST_QUALITY
from sparsight.motion.estimator import Pose
from sparsight.motion.geometry import largest_shift
from sparsight.motion.pyramid import Pyramid
from sparsight.motion.survey import HELD, SHAKE, match, shows_through
from sparsight.motion.view import Poses, Shake, View, view_through
from sparsight.segmentation.model import BackgroundModel
from sparsight.segmentation.results import FrameSegmentation
from sparsight.segmentation.sampling import Modelled
from sparsight.segmentation.separate import Separator
from sparsight.segmentation.views import AWAY


class Adrift(NamedTuple):
    """A frame that no background fits."""

    frame: Frame
    pose: Pose


class Doubtful(NamedTuple):
    """A frame of footage so brief that its background may hold part of an object, and none of the waves."""

    result: FrameSegmentation
    evidence: Array  # In units of the noise.


Separated = FrameSegmentation | Adrift | Doubtful


class _Masked(NamedTuple):
    model: BackgroundModel
    shake: Shake
    mask: Mask
    evidence: Array | None  # Kept only where it is doubtful.


class _Tried(NamedTuple):
    item: Modelled
    at_home: _Masked | None


class Separate(ParallelStage[Modelled, _Tried, Separated]):
    name = "separate"

    def __init__(self, separator: Separator, shop: Workshop, doubts: bool) -> None:
        super().__init__(shop.workers)
        self._separator, self.reads, self._poses = separator, separator.reads, Poses(separator.options.motion)
        self._doubts = doubts
        self._before: Frame | None = None
        self._away: Pyramid | None = None  # The frame before, if it was not at home.

    def work(self, item: Modelled) -> _Tried:
        home = item.views.home
        return _Tried(item, self._masked(item, self._separator.view(item.frame.pixels, home), home) if home else None)

    def deliver(self, work: _Tried) -> Iterable[Separated]:
        item, home = work
        before, self._before = self._before or item.frame, item.frame
        if home and not self._away and (not item.views.may_travel or _is_at_home(home.shake, home.model)):
            return [self._result(item.frame, home)]
        return [self._find_view(item, home, before)]

    def _find_view(self, item: Modelled, home: _Masked | None, before: Frame) -> Separated:
        (frame, views, position), away = item, self._away
        pyramid = Pyramid(views.grey(lambda: frame.pixels))
        fit = match(away or Pyramid(views.grey(lambda: before.pixels)), pyramid)
        is_held = fit.quality >= LEAST_QUALITY
        step = fit.transform if is_held else np.eye(3)
        if home and (_is_at_home(home.shake, home.model) or shows_through(home.model.reference, pyramid)):
            self._away = None
            return self._result(frame, home, step)
        self._away = pyramid
        if located := views.locate(pyramid, position, step if is_held and away else None):
            view = view_through(Picture(frame.pixels, located.model.levels), located.shake)
            return self._result(frame, self._masked(item, view, located.model), step)
        if home and not is_held:  # A frame that matches nothing, not even the one before, may only be hidden.
            return self._result(frame, home, step)
        return Adrift(frame, self._poses.next(Shake(None, fit.quality, "tracked" if is_held else "lost"), None, step))

    def _masked(self, item: Modelled, view: View, model: BackgroundModel) -> _Masked:
        if not (self._doubts and item.views.is_brief):
            return _Masked(model, view.shake, view.shake.mask_in_frame(self._separator.mask(view, model)), None)
        found = self._separator.separate(view, model)
        assert found.evidence is not None
        evidence = np.minimum(view.shake.in_frame(found.evidence, cv2.INTER_LINEAR), 1000).astype(np.float16)
        return _Masked(model, view.shake, found.frame_mask(), evidence)

    def _result(self, frame: Frame, masked: _Masked, step: Floats | None = None) -> Separated:
        model, shake, mask, evidence = masked
        background = partial(self._separator.frame_background, model, shake)
        pose = self._poses.next(shake, model.reference, step)
        result = FrameSegmentation(frame, mask, pose, model.framed, background)
        return result if evidence is None else Doubtful(result, evidence)


def _is_at_home(shake: Shake, home: BackgroundModel) -> bool:
    """A view that seldom matches well cannot tell."""
    has_left = shake.to_frame is not None and largest_shift(shake.to_frame, home.shape) > 2 * SHAKE * max(home.shape)
    return home.usual_quality < HELD or (shake.quality >= AWAY * home.usual_quality and not has_left)
