"""A frame as registration sees it, and the coarse-to-fine refinement of a transform between two of them."""

from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from sparsight._native import core
from sparsight.arrays import Array, Floats
from sparsight.registration.features import Features, find_features, match_features
from sparsight.registration.phase import phase_correlate

_SMALLEST_LEVEL = 48
_SEARCH_SIZE = 700  # SIFT and phase correlation work on the first level that is no larger.
_CELLS = 1600
_MARGIN = 4
_ITERATIONS = 12


class Fit(NamedTuple):
    transform: Floats  # From the key frame to the frame.
    quality: float
    overlap: float


class Pyramid:
    """Halved copies of a grey frame. All but the halving is computed on first use."""

    def __init__(self, grey: Array) -> None:
        self.levels: list[Array] = [grey.astype(np.float32, copy=False)]
        while min(self.levels[-1].shape) >= 2 * _SMALLEST_LEVEL:
            self.levels.append(cv2.pyrDown(self.levels[-1]))
        self.details = [_band_pass(level) for level in self.levels]
        self._search_level = min(sum(max(level.shape) > _SEARCH_SIZE for level in self.levels), len(self.levels) - 1)

    @cached_property
    def _features(self) -> Features:
        return find_features(self.levels[self._search_level])

    @cached_property
    def _points(self) -> list[Floats]:
        return [
            _sample_points(detail, _CELLS if level == 0 else _CELLS // 4) for level, detail in enumerate(self.details)
        ]

    def match_sift(self, frame: "Pyramid", motion: str) -> Floats | None:
        transform = match_features(self._features, frame._features, motion)
        return None if transform is None else _rescale(transform, 2.0**self._search_level)

    def correlate(self, frame: "Pyramid") -> Floats:
        level = self._search_level
        return _rescale(phase_correlate(self.details[level], frame.details[level]), 2.0**level)

    def refine(self, frame: "Pyramid", start: Floats, motion: str) -> Fit:
        transform = start
        for level in reversed(range(len(self.levels))):
            # Coarse levels hold too little to pin more than a shift, unless they are all there is.
            level_motion = motion if level < 2 else "translation"
            entries, quality, overlap = core.align(
                self._points[level],
                frame.details[level],
                core.Motion.__members__[level_motion],
                _rescale(transform, 0.5**level).ravel().tolist(),
                _ITERATIONS,
            )
            transform = _rescale(np.reshape(entries, (3, 3)), 2.0**level)
        return Fit(transform, quality, overlap)


def _rescale(transform: Floats, factor: float) -> Floats:
    scaled: Floats = transform * [[1, 1, factor], [1, 1, factor], [1 / factor, 1 / factor, 1]]
    return scaled


def _band_pass(image: Array) -> Array:
    """Drops noise and the sensor's finest pattern at one end, and shading and changes of light at the other."""
    return cv2.subtract(cv2.GaussianBlur(image, (5, 5), 0), cv2.blur(image, (11, 11)))


def _sample_points(detail: Array, cells: int) -> Floats:
    """From the busier half of a grid of cells: each one's steepest pixel, to fit, and its strongest, to judge."""
    dx, dy = (cv2.Sobel(detail, -1, order, 1 - order, ksize=1, scale=0.5) for order in (1, 0))
    size = max(round((detail.size / cells) ** 0.5), 2)
    rows, cols = (max(length - 2 * _MARGIN, 0) // size for length in detail.shape)
    if rows * cols == 0:
        return np.empty((5, 0), np.float32)

    def by_cell(image: Array) -> Array:
        inner = image[_MARGIN : _MARGIN + rows * size, _MARGIN : _MARGIN + cols * size]
        return inner.reshape(rows, size, cols, size).swapaxes(1, 2).reshape(rows * cols, -1)

    slope, strength = by_cell(dx * dx + dy * dy), by_cell(np.abs(detail))
    busy = np.sort(np.argsort(-slope.mean(axis=1), kind="stable")[: (rows * cols + 1) // 2])
    cell, offset = np.tile(busy, 2), np.concatenate([slope[busy].argmax(axis=1), strength[busy].argmax(axis=1)])
    y, x = _MARGIN + cell // cols * size + offset // size, _MARGIN + cell % cols * size + offset % size
    return np.array([x, y, detail[y, x], dx[y, x], dy[y, x]], np.float32)
