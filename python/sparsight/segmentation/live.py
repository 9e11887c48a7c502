"""Segments live video: each frame at once, against what the frames before have taught."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from sparsight.base.arrays import Array
from sparsight.base.frame import Frame
from sparsight.base.levels import measure_levels, with_contrast
from sparsight.base.stage import Stage
from sparsight.motion.estimator import standing_still
from sparsight.motion.geometry import largest_shift
from sparsight.motion.pyramid import Pyramid
from sparsight.motion.survey import HELD, SHAKE
from sparsight.motion.view import Poses
from sparsight.segmentation.learner import Learner, first_variance
from sparsight.segmentation.model import BackgroundModel
from sparsight.segmentation.options import EvidenceOptions, GhostOptions, SegmentOptions
from sparsight.segmentation.regions import CROWDED, is_new_light
from sparsight.segmentation.results import FrameSegmentation
from sparsight.segmentation.separate import ByEvidence, Pieces
from sparsight.segmentation.views import AWAY

USUAL_RATE = 0.005


class LearnAndSeparate(Stage[Frame, FrameSegmentation]):
    """The background and the separation in one stage, as each mask says where the next background may learn."""

    name, reads = "separate", (EvidenceOptions, GhostOptions)

    def __init__(self, options: SegmentOptions, model: BackgroundModel | None) -> None:
        self.rate = USUAL_RATE  # The share of the background that each frame renews.
        self._separator, self._options = ByEvidence(options), options
        self._learner = Learner(model, options, is_mature=True) if model else None
        self._poses, self._before = Poses(options.motion), np.zeros(0)

    @property
    def model(self) -> BackgroundModel | None:
        return self._learner.model if self._learner else None

    def push(self, item: Frame) -> Iterable[FrameSegmentation]:
        pixels, before, self._before = item.pixels, self._before, item.pixels.copy()
        if not self._learner or (before.size and (before.shape, before.dtype) != (pixels.shape, pixels.dtype)):
            self._learner = self._fresh(pixels)
        learner = self._learner
        learner.model.require_fits(pixels, "the frame")
        separation = self._separate(pixels, learner.model)
        if self.rate > 0 and (
            learner.was_blind(separation.view) or _is_another_scene(separation, before, learner.model)
        ):
            learner = self._learner = self._fresh(pixels)
            separation = self._separate(pixels, learner.model)
        model, shake = learner.model, separation.view.shake
        # The background changes by little at a time, so it stays where it was.
        pose = self._poses.next(shake, None)
        if self.rate > 0:
            learner.learn(separation, self.rate)
            if self.rate >= 1 or learner.sees_new_view:
                self._learner = self._fresh(pixels)
            elif (
                shake.to_frame is not None
                and shake.quality > 1 - HELD / 2
                and largest_shift(shake.to_frame, model.shape) > SHAKE * max(model.shape)
            ):
                learner.move(shake.to_frame, model.levels.to_planes(pixels))
                self._poses.rebase()
        background = partial(self._separator.frame_background, model, shake)
        return [FrameSegmentation(item, shake.mask_in_frame(separation.mask), pose, model, background)]

    def _separate(self, pixels: Array, model: BackgroundModel) -> Pieces:
        return self._separator.in_parts(self._separator.view(pixels, model), model)

    def _fresh(self, pixels: Array) -> Learner:
        levels = with_contrast(measure_levels([pixels]), [pixels])
        planes = levels.to_planes(pixels)
        model = BackgroundModel(planes[None], first_variance(planes), levels, pixels.dtype, 1.0)
        return Learner(model, self._options, is_mature=False)


def _is_another_scene(separation: Pieces, before: Array, model: BackgroundModel) -> bool:
    """The light is all new; or next to nothing of the background shows, and yet two frames in a row agree."""
    view, mask = separation.view, separation.mask
    if is_new_light(mask, view.shake.quality):
        return True
    if (
        view.shake.quality >= AWAY * model.usual_quality
        or model.usual_quality < HELD
        or not before.size
        or mask.mean() < CROWDED
    ):
        return False
    return standing_still(Pyramid(model.levels.to_planes(before)[0]), Pyramid(view.luma)).quality > 1 - HELD / 2
