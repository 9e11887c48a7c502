"""The model learned frame by frame, from the past alone, for live video."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from sparsight.base.arrays import Array, Floats, Mask
from sparsight.base.frame import Frame
from sparsight.base.levels import measure_levels
from sparsight.base.stage import Stage
from sparsight.motion.view import Poses
from sparsight.segmentation.ghosts import find_ghosts
from sparsight.segmentation.model import BackgroundModel
from sparsight.segmentation.options import EvidenceOptions, GhostOptions, SegmentOptions
from sparsight.segmentation.results import FrameSegmentation
from sparsight.segmentation.separate import ByEvidence, Separation

_REFRESH_FRAMES = 8  # How often what was learned becomes the model, and ghosts are looked for.
_PATIENCE = 10  # Times 1 / learning rate: how long foreground stays foreground.
_NEW_VIEW_SHARE, _NEW_VIEW_CHECKS = 0.5, 4
_STILL_SHARE = 0.5  # Of a region, before it can be taken for a ghost.
_CLIP = 1.5  # In units of the noise.
_GROW = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


class LearnAndSeparate(Stage[Frame, FrameSegmentation]):
    """The background and the separation in one stage, as each mask says where the next background may learn."""

    name, reads = "separate", (EvidenceOptions, GhostOptions)

    def __init__(self, options: SegmentOptions, model: BackgroundModel | None) -> None:
        self.rate = 0.0  # The share of the background that each frame renews.
        self._separator, self._ghosts = ByEvidence(options), options.ghosts
        self._learner = _Learner(model, is_mature=True) if model else None
        self._poses = Poses(options.motion)

    @property
    def model(self) -> BackgroundModel | None:
        return self._learner.model if self._learner else None

    def push(self, item: Frame) -> Iterable[FrameSegmentation]:
        learner = self._learner = self._learner or _Learner(_first_model(item.pixels), is_mature=False)
        model = learner.model
        model.require_fits(item.pixels, "the frame")
        separation = self._separator.separate(item.pixels, model)
        if self.rate > 0:
            learner.learn(separation, self.rate, self._ghosts)
            if self.rate == 1 or learner.sees_new_view:
                self._learner = _Learner(_first_model(item.pixels), is_mature=False)
        shake = separation.view.shake
        background = partial(self._separator.frame_background, model, shake)
        # The background changes by little at a time, so it stays where it was.
        return [FrameSegmentation(item, separation.frame_mask(), self._poses.next(shake, None), model, background)]


def _first_model(pixels: Array) -> BackgroundModel:
    levels = measure_levels([pixels])
    planes = levels.to_planes(pixels)
    # Until time tells, a pixel may vary as its neighbours do. Water would otherwise never get into the background.
    variance = np.array([cv2.blur(np.square(plane - cv2.blur(plane, (5, 5))), (5, 5)) for plane in planes])
    return BackgroundModel(planes[None], variance / 2, levels, pixels.dtype, 1.0)


class _Learner:
    """Running means of the first basis image and the variance, wherever the background shows."""

    def __init__(self, model: BackgroundModel, is_mature: bool) -> None:
        self.model = model
        self._base, self._variance, self._quality = model.basis[0].copy(), model.variance.copy(), model.usual_quality
        self._frames, self._is_mature = 0, is_mature
        self._age = np.zeros(model.shape, np.float32)  # How long each pixel has been foreground.
        self._earlier = self._base[0].copy()  # The luma at the last refresh.
        self._was_still = np.zeros(model.shape, bool)
        self._checks_of_new_view = 0

    @property
    def sees_new_view(self) -> bool:
        return self._checks_of_new_view >= _NEW_VIEW_CHECKS

    def learn(self, separation: Separation, rate: float, ghosts: bool) -> None:
        view, background, mask = separation
        self._frames += 1
        step = rate if self._is_mature else max(rate, 1 / (self._frames + 1))
        shows = cv2.dilate(mask.view(np.uint8), _GROW) == 0
        if view.seen is not None:
            shows &= view.seen
        where = shows.view(np.uint8)
        # Clipped, or each object that is missed would make the next one harder to see.
        squares = np.square(np.minimum(np.abs(view.planes - background), _CLIP * self.model.noise))
        for plane, square, base, variance in zip(view.planes, squares, self._base, self._variance, strict=True):
            cv2.accumulateWeighted(square, variance, step, where)
            cv2.accumulateWeighted(plane, base, step, where)
        self._quality += step * (view.shake.quality - self._quality)
        if self._frames % _REFRESH_FRAMES == 0:
            self._age = np.where(mask, self._age + _REFRESH_FRAMES * rate, 0)
            self._absorb(view.planes, background, mask, ghosts)
        if self._frames % _REFRESH_FRAMES == 0 or step > 1 / _REFRESH_FRAMES:
            basis = np.concatenate([self._base[None], self.model.basis[1:]])
            self.model = replace(self.model, basis=basis, variance=self._variance.copy(), usual_quality=self._quality)

    def _absorb(self, planes: Floats, background: Floats, mask: Mask, ghosts: bool) -> None:
        """Takes in the foreground that has outstayed its time, and what was there behind a ghost."""
        change = cv2.blur(np.abs(planes[0] - self._earlier) / self.model.noise[0], (5, 5))
        is_still = mask & (change < 1.5)
        settled, self._was_still, self._earlier = is_still & self._was_still, is_still, planes[0]
        self._checks_of_new_view = (self._checks_of_new_view + 1) * bool(settled.mean() > _NEW_VIEW_SHARE)
        taken = self._age > _PATIENCE
        for region in find_ghosts(planes, background, mask) if ghosts and settled.any() else ():
            if settled[region].mean() > _STILL_SHARE:
                taken |= region
        np.copyto(self._base, planes, where=taken)
        self._age[taken] = 0
