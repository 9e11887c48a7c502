"""The backgrounds of one stretch of footage: one for a fixed camera, and otherwise one for each view that lasts."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from sparsight.base.arrays import Array, Floats
from sparsight.base.lazy import lazy
from sparsight.base.levels import Levels
from sparsight.motion.geometry import Box, largest_shift, translation, union_box, warp
from sparsight.motion.pyramid import Fit, Pyramid
from sparsight.motion.survey import HELD, SHAKE, Survey, match
from sparsight.motion.view import Shake
from sparsight.segmentation.fitting import LASTING_FRAMES, Fitter, Sample, levels_of
from sparsight.segmentation.model import BackgroundModel

_FEWEST_SAMPLES = 8  # Of a view, and of each place in it.
_MARGIN = 0.4  # Of the frame, on each side of a view's canvas.
_ZOOM, _SAMPLE_ZOOM = 1.25, 1.7  # How much nearer or wider than its view a frame may be, and how much wider a sample.
_COVERED = 0.97
AWAY = 0.3  # Of the quality at which a view usually matches. Below it, next to nothing of the view shows.
_FLAT = 0.93  # A ground that matches to this quality has no parallax, so even a brief view of it serves.
_MOST_KEPT, _LONGEST_WAIT = 6, 32


class Located(NamedTuple):
    model: BackgroundModel
    shake: Shake


class _Canvas(NamedTuple):
    model: BackgroundModel
    frame: Box  # Where the frame that it was made for lies.


class Views:
    """`home` is the only view if the samples show no other. The others are fitted when a frame first needs them."""

    def __init__(
        self, home: BackgroundModel | None, fitter: Fitter | None = None, samples: Sequence[tuple[int, Sample]] = ()
    ) -> None:
        self.home, self._fitter = home, fitter
        self._positions, self._samples = [each[0] for each in samples], [each[1] for each in samples]
        self._canvases: list[_Canvas] = []  # The one last used comes first.
        self._to_frames: list[Floats] = []  # From each, to the last frame.
        self._next_try, self._patience = 0, 1  # Samples. The wait doubles while no view can be made.

    @property
    def may_travel(self) -> bool:
        return self._fitter is not None

    @property
    def is_brief(self) -> bool:
        return bool(self._positions) and self._positions[-1] - self._positions[0] < LASTING_FRAMES

    @lazy
    def survey(self) -> Survey:
        return Survey([partial(_grey, self._luma, each) for each in self._samples])

    def grey(self, sample: Callable[[], Array]) -> Floats:
        return _grey(self._luma, sample)

    @lazy
    def _luma(self) -> Levels:
        return levels_of(self._samples)._replace(planes=1)

    def locate(self, frame: Pyramid, position: int, step: Floats | None) -> Located | None:
        """`position` is among the stretch's, and `step` is the camera's since the last call, if that is known."""
        nearest = int(np.abs(np.subtract(self._positions, position)).argmin())
        is_fresh, best, moved = nearest >= self._next_try, None, np.eye(3)
        for at, (model, _) in enumerate(self._canvases):
            if best:  # The first that matches tells where the others lie.
                self._to_frames[at] = moved @ self._to_frames[at]
                if best[0] >= _COVERED or self._cover(at, self._to_frames[at], frame) <= best[0]:
                    continue
            fit = _follow(model, frame, self._to_frames[at], None if best else step)
            if fit.quality >= AWAY * model.usual_quality:
                moved = moved if best else fit.transform @ np.linalg.inv(self._to_frames[at])
                self._to_frames[at] = fit.transform
                cover = self._cover(at, fit.transform, frame)
                best = max(best or (0, at, fit), (cover, at, fit), key=lambda each: each[0])
        if is_fresh and (not best or best[0] < _COVERED):
            made = self._make(frame, nearest)
            self._patience = 2 if made else min(2 * self._patience, _LONGEST_WAIT)
            self._next_try = nearest + self._patience
            if made:
                self._canvases.append(made)
                self._to_frames.append(translation(-made.frame.left, -made.frame.top))
                best = 1, len(self._canvases) - 1, Fit(self._to_frames[-1], made.model.usual_quality, 1)
        return self._use(*best[1:], frame) if best and best[0] > 0.5 else None

    def _use(self, at: int, fit: Fit, frame: Pyramid) -> Located:
        order = [at, *(other for other in range(len(self._canvases)) if other != at)][:_MOST_KEPT]
        self._canvases, self._to_frames = [self._canvases[i] for i in order], [self._to_frames[i] for i in order]
        model = self._canvases[0].model
        if model.shape == frame.image.shape and largest_shift(fit.transform, model.shape) < 0.3:
            return Located(model, Shake(None, fit.quality, "tracked"))
        return Located(model, Shake(fit.transform, fit.quality, "tracked", (model.shape, frame.image.shape)))

    def _cover(self, at: int, to_frame: Floats, frame: Pyramid) -> float:
        """The share of the frame that lies on the canvas. At another zoom it counts for less."""
        coarse = np.linalg.inv(to_frame) @ translation(4, 4) @ np.diag([8, 8, 1])
        shape = [max(side // 8, 1) for side in frame.image.shape]
        share = float(
            warp(
                np.ones(self._canvases[at].model.shape, np.uint8),
                coarse,
                tuple(shape),
                interpolation=cv2.INTER_NEAREST,
                outside=0,
            ).mean()
        )
        return share * (1 if 1 / _ZOOM < _zoom(to_frame) < _ZOOM else 0.9)

    def _make(self, frame: Pyramid, nearest: int) -> _Canvas | None:
        (height, width), fits = frame.image.shape, self.survey.place(frame.image, nearest, _FLAT * self.is_brief)
        fits = {index: fit for index, fit in fits.items() if _zoom(fit.transform) > 1 / _SAMPLE_ZOOM}
        if len(fits) < _FEWEST_SAMPLES or not self._fitter:
            return None
        whole = union_box([np.eye(3), *(np.linalg.inv(fit.transform) for fit in fits.values())], (height, width))
        is_still = max(np.subtract(whole.shape, (height, width))) < SHAKE * max(height, width)
        frames = len(fits) * (self._positions[1] - self._positions[0])
        if frames < LASTING_FRAMES and np.median([fit.quality for fit in fits.values()]) < _FLAT:
            return None
        x, y = (round(_MARGIN * side) * (not is_still) for side in (width, height))
        box = Box(max(whole.left, -x), max(whole.top, -y), min(whole.right, width + x), min(whole.bottom, height + y))
        shakes = [
            Shake(fit.transform @ translation(box.left, box.top), fit.quality, "sift", (box.shape, (height, width)))
            for fit in fits.values()
        ]
        looks = sum(each.seen() for each in shakes) + np.zeros(box.shape, np.uint8)
        own = Box(-box.left, -box.top, width - box.left, height - box.top)
        known = (looks >= _FEWEST_SAMPLES).view(np.uint8)
        if known[own.top : own.bottom, own.left : own.right].mean() < 0.75:
            return None
        model = self._fitter.fit([self._samples[index] for index in fits], frames, shakes)
        return _Canvas(model.on_canvas(own, looks >= 3), own)


def _grey(luma: Levels, sample: Callable[[], Array]) -> Floats:
    return np.asarray(luma.to_planes(sample())[0])


def _follow(model: BackgroundModel, frame: Pyramid, last: Floats, step: Floats | None) -> Fit:
    """From where the frame before lay, as large objects may have dragged the `step` from it."""
    fit = match(model.reference, frame, last, search=False)
    if fit.quality >= 0.8 * model.usual_quality:
        return fit
    other = match(model.reference, frame, last if step is None else step @ last)
    return other if other.quality > max(fit.quality, HELD * model.usual_quality) else fit


def _zoom(transform: Floats) -> float:
    return float(np.sqrt(abs(np.linalg.det(transform[:2, :2] / transform[2, 2]))))
