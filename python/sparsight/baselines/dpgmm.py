"""DP-GMM (Haines and Xiang 2014): a Dirichlet-process mixture for each pixel, from past frames alone."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from sparsight._native import core
from sparsight.base.arrays import Array, Floats
from sparsight.base.frame import Frame
from sparsight.base.levels import Levels, measure_levels
from sparsight.base.stage import Stage, Workshop
from sparsight.baselines.batched import MaskMethod
from sparsight.motion.estimator import UNREGISTERED
from sparsight.segmentation.results import FrameSegmentation

_SCALE, _LUMA, _DARKEST = 0.7176 * 0.7 ** (-1 / 3), 0.7, 0.05
_AXES = np.array([[1, 1, 1], [0, 1, -1], [-2, 1, 1]]) / np.sqrt([[3], [2], [6]])
_BANDWIDTH, _LIGHT_SAMPLES = 8 / 255, 2000


@dataclass(frozen=True)
class DpGmm(MaskMethod):
    rate: float = 30.0  # Frames a second.
    light: bool = True

    def stage(self, shop: Workshop, keeps_backgrounds: bool) -> Stage[Frame, FrameSegmentation]:
        return _Mixtures(self)


class _Mixtures(Stage[Frame, FrameSegmentation]):
    name = "separate"

    def __init__(self, method: DpGmm) -> None:
        self._method, self._random = method, np.random.default_rng(0)
        self._levels: Levels | None = None
        self._state = self._heaviest = np.zeros(0, np.float32)

    def push(self, item: Frame) -> Iterable[FrameSegmentation]:
        levels = self._levels = self._levels or measure_levels([item.pixels])
        x, pace = _coordinates(item.pixels, levels), 30 / self._method.rate
        light = _change_of_light(x, self._heaviest) if self._state.size and self._method.light else 1
        if not self._state.size:
            self._state = np.zeros((core.MIXTURE_SLOTS, 1 + 2 * len(x), *x.shape[1:]), np.float32)
        means, deviations = np.resize([np.ravel(cv2.meanStdDev(plane)) for plane in x], (3, 2)).T
        _, self._heaviest, mask = core.update_mixture(
            x,
            self._random.random(x.shape[1:], np.float32),
            self._state,
            [0.01 * pace, pace, 1e-4 * pace, light],
            means.tolist(),
            np.maximum(deviations**2, 1e-3).tolist(),
        )
        return [FrameSegmentation(item, mask.view(bool), UNREGISTERED, None, partial(_pixels, self._heaviest, levels))]


def _coordinates(pixels: Array, levels: Levels) -> Floats:
    """Brightness, and two of colour that a shadow leaves alone. Grey has the first only."""
    unit = cv2.addWeighted(pixels, levels.gain / 255, pixels, 0, -levels.gain * levels.offset / 255, dtype=cv2.CV_32F)
    if pixels.ndim == 2:
        return np.asarray(unit[None] * np.float32(3**0.5 * _SCALE * _LUMA))
    x = (_AXES.astype(np.float32) @ unit.reshape(-1, 3).T).reshape(3, *pixels.shape[:2])
    x[1:] *= _SCALE / np.maximum(x[0], _DARKEST)
    x[0] *= _SCALE * _LUMA
    return np.asarray(x)


def _pixels(x: Floats, levels: Levels, like: Array) -> Array:
    luma = x[0] / (_SCALE * _LUMA)
    unit = np.dstack([luma, *(x[1:] * np.maximum(luma, _DARKEST) / _SCALE)]) @ _AXES if len(x) == 3 else luma / 3**0.5
    values = 255 * unit / levels.gain + levels.offset
    return np.asarray(
        values if like.dtype.kind == "f" else values.round().clip(0, np.iinfo(like.dtype).max), like.dtype
    )


def _change_of_light(x: Floats, background: Floats) -> float:
    """The mode of the ratios of brightness, by mean shift on a sample of the pixels."""
    now, before = (each.reshape(len(x), -1)[:, :: (x[0].size // _LIGHT_SAMPLES) | 1] for each in (x, background))
    is_used = (np.minimum(now[0], before[0]) > _BANDWIDTH) & (np.abs(now - before).sum(axis=0) < 0.2)
    ratios = now[0, is_used] / before[0, is_used]
    if len(ratios) < 8:
        return 1
    mode = float(np.median(ratios))
    for _ in range(32):
        weights = (np.abs(ratios - mode) < 3 * _BANDWIDTH) / ((ratios - mode) ** 2 + _BANDWIDTH**2)
        last, mode = mode, float(weights @ ratios / weights.sum()) if weights.any() else mode
        if abs(mode - last) < 1e-3:
            break
    return mode
