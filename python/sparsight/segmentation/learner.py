"""A background learned frame by frame, from the past alone."""

from dataclasses import replace

import cv2
import numpy as np

from sparsight._native import core
from sparsight.base.arrays import Array, Floats, Mask
from sparsight.base.store import strips
from sparsight.motion.geometry import warp
from sparsight.motion.view import Shake, View
from sparsight.segmentation.ghosts import find_ghosts
from sparsight.segmentation.model import WHOLE, BackgroundModel
from sparsight.segmentation.options import GhostOptions
from sparsight.segmentation.regions import CROWDED, Traffic
from sparsight.segmentation.regression import STRIP_PIXELS
from sparsight.segmentation.separate import Pieces
from sparsight.segmentation.shadows import count_shades, no_shades, shadow_depth
from sparsight.segmentation.stirring import parts_round

_REFRESH_FRAMES = 8  # How often what was learned becomes the model, and ghosts are looked for.
_PATIENCE = 10  # Times 1 / learning rate: how long foreground stays foreground.
_NEW_VIEW_SHARE, _NEW_VIEW_CHECKS = 0.5, 4
_YOUNG = 50  # Frames, in which a camera may still be opening its eye.
_STILL_SHARE = 0.5  # Of a region, before it can be taken for a ghost.
_CLIP = np.uint8(3)  # In halves of the noise.
_STRIDES, _LARGEST_STRIDE_STEP = (4, 2), 1 / 16
_RARE = 0.12  # Weak regions are learned where they lie for more than this share of the time.
_GROW = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


def first_variance(planes: Floats) -> Floats:
    """Until time tells, a pixel may vary as its neighbours do. Water would otherwise never get into the background."""
    return np.array([cv2.blur(np.square(plane - cv2.blur(plane, (5, 5))), (5, 5)) / 2 for plane in planes])


class Learner:
    """Running means of the first basis image and the variance, wherever the background shows."""

    def __init__(self, model: BackgroundModel, options: GhostOptions, is_mature: bool) -> None:
        self.model, self._options = model, options
        self._base, self._variance, self._quality = model.basis[0].copy(), model.variance.copy(), model.usual_quality
        self._frames, self._is_mature = 0, is_mature
        self._age = np.zeros(model.shape, np.float32)  # How long each pixel has been foreground.
        self._earlier = self._base[0].copy()  # The luma at the last refresh.
        self._was_still = np.zeros(model.shape, bool)
        self._traffic, self._busy = Traffic(model.shape), np.ones(model.shape, bool)
        self._shades = no_shades()
        self._first_spread = self._spread(self._base[0])
        self._checks_of_new_view, self._crowding = 0, 0.0

    @property
    def sees_new_view(self) -> bool:
        return self._checks_of_new_view >= _NEW_VIEW_CHECKS

    def was_blind(self, view: View) -> bool:
        """Whether it began with a blank frame, or one that had not yet faded in."""
        return not self._is_mature and self._frames < _YOUNG and self._spread(view.luma) > 1.5 * self._first_spread + 1

    def learn(self, pieces: Pieces, rate: float) -> None:
        view, mask = pieces.view, pieces.mask
        self._frames += 1
        step = rate if self._is_mature else max(rate, 1 / (self._frames + 1))
        was_crowded = self._crowding >= CROWDED
        share = np.count_nonzero(mask) / mask.size
        self._crowding = max(share * (view.shake.quality < 0.75 * self._quality), self._crowding * 0.995)
        self._quality += step * (view.shake.quality - self._quality)
        # Neighbouring frames teach the same, so while it learns slowly one stands for several.
        stride = next((each for each in _STRIDES if each * step <= _LARGEST_STRIDE_STEP), 1)
        if self._frames % stride:
            return
        changed, objects = pieces.changed_and_plain()
        self._add(pieces, changed & ~(objects | self._busy & mask) & (not was_crowded), stride * step)
        if self._frames % _REFRESH_FRAMES == 0:
            self._age += _REFRESH_FRAMES * rate
            self._age *= mask
            self._traffic.add(changed, objects, memory=0.99)
            self._busy = self._traffic.places(_RARE)
            self._learn_shadows(view.planes, background := pieces.background(WHOLE))
            self._absorb(view.planes, background, mask)
        if self._frames % _REFRESH_FRAMES == 0 or step > 1 / _REFRESH_FRAMES:
            self._renew(self.model.basis[1:])

    def _add(self, pieces: Pieces, clutter: Mask, step: float) -> None:
        view, background, mask, _ = pieces
        shows = view.visible(cv2.dilate((mask & ~clutter).view(np.uint8), _GROW) == 0)
        # Clipped, or each object that is missed would make the next one harder to see.
        limits = shows * (_CLIP + clutter * (2 * _CLIP))
        for rows in strips(mask.shape, 2 * STRIP_PIXELS):
            images = view.picture.part(rows), background((rows, slice(None))), self.model.noise[:, rows]
            core.learn_frame(*images, limits[rows], step, self._base[:, rows], self._variance[:, rows])

    def move(self, to_frame: Floats, planes: Floats) -> None:
        """Brings all that it knows to a frame that has left its view. New ground is as this frame shows it."""
        to_view, shape = np.linalg.inv(to_frame), self.model.shape

        def moved(images: Array, interpolation: int = cv2.INTER_CUBIC) -> Array:
            return np.array([warp(each, to_view, shape, interpolation=interpolation) for each in images])

        is_known = Shake(to_view).seen(shape).view(bool)
        self._base = np.where(is_known, moved(self._base), planes)
        self._variance = np.where(is_known, moved(self._variance, cv2.INTER_LINEAR), first_variance(planes))
        self._age, self._earlier = moved(self._age[None], cv2.INTER_NEAREST)[0] * is_known, planes[0]
        self._traffic, self._busy, self._was_still = Traffic(shape), np.ones(shape, bool), np.zeros(shape, bool)
        self._renew(np.zeros((0, *planes.shape), np.float32))

    def _renew(self, lights: Floats) -> None:
        basis = np.concatenate([self._base[None], lights])
        self.model = replace(self.model, basis=basis, variance=self._variance.copy(), usual_quality=self._quality)

    def _spread(self, luma: Floats) -> float:
        return float(np.ptp(np.percentile(self.model.at_probes(luma), [25, 75])))

    def _learn_shadows(self, planes: Floats, background: Floats) -> None:
        changed = np.abs(planes[0] - background[0]) > 5 * self.model.noise[0]
        self._shades *= 0.99
        for part in parts_round(changed.view(np.uint8)):
            self._shades += count_shades(
                planes[:, *part], background[:, *part], self.model.noise[:, *part], changed[part]
            )
        if self._shades[0, 0] > changed.size / 4:
            self.model = replace(self.model, shadow=shadow_depth(self._shades))

    def _absorb(self, planes: Floats, background: Floats, mask: Mask) -> None:
        """Takes in the foreground that has outstayed its time, and what was there behind a ghost."""
        change = cv2.blur(np.abs(planes[0] - self._earlier) / self.model.noise[0], (5, 5))
        is_still = mask & (change < 1.5)
        settled, self._was_still, self._earlier = is_still & self._was_still, is_still, planes[0]
        self._checks_of_new_view = (self._checks_of_new_view + 1) * bool(settled.mean() > _NEW_VIEW_SHARE)
        taken = self._age > _PATIENCE
        for part in parts_round(mask.view(np.uint8)) if self._options.ghosts else ():
            ghosts = find_ghosts(planes[:, *part], background[:, *part], mask[part]) if settled[part].any() else ()
            for region in ghosts:
                if settled[part][region].mean() > _STILL_SHARE:
                    taken[part] |= region
        np.copyto(self._base, planes, where=taken)
        self._age[taken] = 0
