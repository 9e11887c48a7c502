"""The model learned frame by frame, from the past alone, for live video."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from sparsight.arrays import Array, Floats, Mask
from sparsight.errors import InputError, require
from sparsight.io.gaps import fill_gaps
from sparsight.io.levels import measure_levels
from sparsight.io.pixels import as_pixels
from sparsight.run import resolve_options
from sparsight.segmentation.ghosts import find_ghosts
from sparsight.segmentation.model import BackgroundModel
from sparsight.segmentation.options import PRESETS
from sparsight.segmentation.separate import Separation, separate

_REFRESH_FRAMES = 8  # How often what was learned becomes the model, and ghosts are looked for.
_PATIENCE = 10  # Times 1 / learning rate: how long foreground stays foreground.
_NEW_VIEW_SHARE, _NEW_VIEW_CHECKS = 0.5, 4
_STILL_SHARE = 0.5  # Of a region, before it can be taken for a ghost.
_CLIP = 1.5  # In units of the noise.
_GROW = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


class BackgroundSubtractor:
    """Drops into a loop written for OpenCV's subtractors. Frames are BGR or grey.

    `learning_rate` is the share of the background that each frame renews; 0 freezes it. It starts from `model` if one
    is given, and from the first frame if not. `options` are `SegmentOptions`.
    """

    def __init__(self, learning_rate: float = 0.005, *, model: BackgroundModel | None = None, **options: Any) -> None:
        self.learning_rate = _checked(learning_rate)
        self._options = resolve_options(PRESETS, "default", options)
        self._learner = _Learner(model, is_mature=True) if model else None

    def apply(self, image: ArrayLike, fgmask: Array | None = None, learningRate: float = -1) -> Array:
        """The frame's 0/255 mask. The arguments are OpenCV's: a rate of 0 or more holds for this frame alone."""
        require(image is not None, "the frame is None; has the video ended?")
        pixels, missing = fill_gaps(as_pixels(np.asarray(image), "the frame", bgr=True))
        rate = _checked(self.learning_rate if learningRate < 0 else learningRate)
        learner = self._learner = self._learner or _Learner(_first_model(pixels), is_mature=False)
        learner.model.require_fits(pixels, "the frame")
        separation = separate(pixels, learner.model, self._options)
        if rate > 0:
            learner.learn(separation, rate, self._options.ghosts)
            if rate == 1 or learner.sees_new_view:
                self._learner = _Learner(_first_model(pixels), is_mature=False)
        mask = separation.frame_mask()
        return np.multiply(mask if missing is None else mask & ~missing, np.uint8(255), out=fgmask)

    @property
    def model(self) -> BackgroundModel:
        """The background as it stands, to save or to give to `segment`."""
        if self._learner is None:
            raise InputError("there is no background before the first frame; call apply")
        return self._learner.model

    def getBackgroundImage(self) -> Array:
        """BGR or grey."""
        image = self.model.image()
        return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2BGR)


def _checked(rate: float) -> float:
    require(0 <= rate <= 1, f"the learning rate must be from 0 to 1, not {rate}")
    return rate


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
        self._quality += step * (view.quality - self._quality)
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
