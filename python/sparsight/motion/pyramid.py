"""A frame as registration sees it, and the coarse-to-fine refinement of a transform between two of them."""

from typing import NamedTuple

import cv2
import numpy as np

from sparsight._native import core
from sparsight.base.arrays import Array, Floats
from sparsight.base.lazy import lazy
from sparsight.motion.drawn import drawn_edges
from sparsight.motion.features import Features, find_features, match_features
from sparsight.motion.geometry import corners, resample, transform_points
from sparsight.motion.phase import phase_correlate

_SMALLEST_LEVEL = 48
_SEARCH_SIZE = 700  # SIFT and phase correlation work on no larger level.
_LEAST_SIFT_SIDE = 100
_CELLS = 1600
_MARGIN = 4
_LEAST_OVERLAY = 0.01  # Of the frame.
_ITERATIONS = 12
_BOLD = 0.9  # The quantile of the sample points from which they are.
_SOFT_SHARE, _SOFT_QUALITY = 0.7, 0.75


class Fit(NamedTuple):
    transform: Floats  # From the key frame to the frame.
    quality: float
    overlap: float

    def is_plausible(self, shape: tuple[int, ...], key_pixels: int) -> bool:
        """Enough in common with a frame of this shape, and neither mirrored nor squeezed to a sliver."""
        placed = transform_points(self.transform, corners(shape))
        (ax, ay), (bx, by) = placed[3] - placed[0], placed[2] - placed[1]
        return bool(
            self.overlap * max(key_pixels / (shape[0] * shape[1]), 1) > 0.2
            and 0.25 < (ax * by - ay * bx) / (2 * shape[0] * shape[1]) < 4
        )


class Pyramid:
    """A grey frame, its fine detail, and what else registration needs of it, each made on first use."""

    def __init__(self, grey: Array) -> None:
        self.image = grey.astype(np.float32, copy=False)

    @lazy
    def detail(self) -> Floats:
        return core.fine_detail(self.image)

    def prepared(self) -> Pyramid:
        """With what every fit needs made now, on this thread."""
        for level in (self, *self.levels):
            _ = level.detail
        return self

    @lazy
    def levels(self) -> list[Pyramid]:
        """The halved copies, finest first."""
        halves = [Pyramid(cv2.pyrDown(self.image))] if min(self.image.shape) >= 2 * _SMALLEST_LEVEL else []
        return halves and [*halves, *halves[0].levels]

    @lazy
    def _features(self) -> Features:
        return find_features(self.image)

    @lazy
    def points(self) -> Floats:
        return _sample_points(self.detail, min(_CELLS, self.detail.size // 32))

    def ignore_movers(self, key: Pyramid, to_key: Floats) -> None:
        """Keeps this frame's sample points off whatever has moved since the key frame. Call it before any fit to it."""
        earlier = resample(key.detail, to_key, self.detail.shape, 0)
        change = cv2.blur(np.nan_to_num(np.square(self.detail - earlier)), (9, 9))
        energy = cv2.blur(np.square(self.detail), (9, 9))
        moved = cv2.compare(change, np.maximum(energy / 2, 8 * np.median(change[::4, ::4])), cv2.CMP_GT)
        self._ignore(cv2.dilate(moved, np.ones((7, 7))))

    def without_overlay(self) -> Pyramid | None:
        """The same frame with no sample point on what looks drawn over it. None if next to nothing does."""
        drawn = cv2.dilate(drawn_edges(self.image), np.ones((11, 11)))
        if np.count_nonzero(drawn) < _LEAST_OVERLAY * drawn.size:
            return None
        other = Pyramid(self.image)
        other._ignore(drawn)
        return other

    def _ignore(self, pixels: Array) -> None:
        for level in (self, *self.levels):
            here = cv2.resize(pixels, level.detail.shape[::-1], interpolation=cv2.INTER_AREA)
            x, y = level.points[:2].astype(int)
            level.points = np.ascontiguousarray(level.points[:, here[y, x] == 0])

    def match_sift(self, frame: Pyramid, motion: str) -> Floats | None:
        """On the smallest level that gives a match. It is only a start, and each halving saves three quarters."""
        is_large = bool(self.levels) and max(self.image.shape) > _SEARCH_SIZE
        if frame.levels and (is_large or min(self.image.shape) >= 2 * _LEAST_SIFT_SIDE):
            transform = self.levels[0].match_sift(frame.levels[0], motion)
            if transform is not None:
                return _rescale(transform, 2)
        return None if is_large else match_features(self._features, frame._features, motion)

    def correlate(self, frame: Pyramid) -> Floats:
        if max(self.image.shape) <= _SEARCH_SIZE or not self.levels:
            return phase_correlate(self.detail, frame.detail)
        return _rescale(self.levels[0].correlate(frame.levels[0]), 2)

    def refine(self, frame: Pyramid, start: Floats, motion: str) -> Fit:
        if not (self.levels and frame.levels):
            return self.polish(frame, start, motion)
        # The coarsest level holds too little to pin more than a shift.
        coarse_motion = motion if len(self.levels) > 1 else "translation"
        coarse = self.levels[0].refine(frame.levels[0], _rescale(start, 0.5), coarse_motion)
        coarse = coarse._replace(transform=_rescale(coarse.transform, 2))
        fine = self.polish(frame, coarse.transform, motion)
        # In a soft scene the finest detail is noise and the sensor's own pattern, so the coarser fit is better.
        is_soft = fine.quality < _SOFT_SHARE * coarse.quality and coarse.quality > _SOFT_QUALITY
        return coarse if is_soft else fine

    def polish(self, frame: Pyramid, start: Floats, motion: str) -> Fit:
        """At full size alone, from a start within a pixel or two."""
        kind = core.Motion.__members__[motion]
        entries, quality, overlap = core.align(self.points, frame.detail, kind, start.ravel().tolist(), _ITERATIONS)
        return Fit(np.array(entries).reshape(3, 3), quality, overlap)

    def agreement(self, frame: Pyramid, transform: Floats) -> float:
        """Like a fit's quality, but no few bold points can outvote the rest."""
        places = transform_points(transform, self.points[:2].T).astype(np.float32)
        if not len(places):
            return 0
        pair = np.array([self.points[2], cv2.remap(frame.detail, places[None], None, cv2.INTER_LINEAR)[0]])
        most = np.quantile(np.abs(pair[0]), _BOLD)
        own, other = pair.clip(-most, most)
        return float(own @ other / (np.sqrt((own @ own) * (other @ other)) or 1))


def _rescale(transform: Floats, factor: float) -> Floats:
    scaled: Floats = transform * [[1, 1, factor], [1, 1, factor], [1 / factor, 1 / factor, 1]]
    return scaled


def _sample_points(detail: Array, cells: int) -> Floats:
    """From the busier half of a grid of cells: each one's steepest pixel, to fit, and its strongest, to judge."""
    dx, dy = (cv2.Sobel(detail, -1, order, 1 - order, ksize=1, scale=0.5) for order in (1, 0))
    size = max(round((detail.size / max(cells, 1)) ** 0.5), 2)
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
