"""Cast shadows. Those of one scene take the same share of the light, whatever they fall on.

Their depth is the log of how much darker they make it.
"""

from types import EllipsisType
from typing import NamedTuple

import cv2
import numpy as np

from sparsight.base.arrays import Floats, Mask
from sparsight.segmentation.relight import log_light

HARD = 0.3  # A shadow that is less deep than this is left to the evidence.
_BIN, _BINS, _PEAK_BINS = 0.02, 300, 9
_TOLERANCE = 0.25  # Of the depth.
_EVEN = 0.07  # The most that the depth varies within a shadow's patch.
_SAME_COLOUR = 2.5  # In units of the noise.
_DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


class _Shade(NamedTuple):
    depth: Floats
    keeps_colour: Mask
    even_depth: Floats  # The mean of a patch that is even and keeps its colour. Elsewhere 0.


def _shade(planes: Floats, background: Floats, noise: Floats) -> _Shade:
    depth = log_light(background[0]) - log_light(planes[0])
    mean, tint = cv2.blur(depth, (5, 5)), np.square((planes[1:] - np.exp(-depth) * background[1:]) / noise[1:])
    keeps_colour = tint.sum(axis=0) < _SAME_COLOUR**2
    is_even = keeps_colour & (cv2.blur(depth * depth, (5, 5)) - mean * mean < _EVEN**2)
    return _Shade(depth, keeps_colour, np.asarray(mean * is_even, np.float32))


def no_shades() -> Floats:
    return np.zeros((2, _BINS))


def count_shades(planes: Floats, background: Floats, noise: Floats, changed: Mask) -> Floats:
    """Histograms of the evenly darkened pixels, by depth and by their own level. Entry 0 is all changed pixels."""
    counts = no_shades()
    if part := _bounds(changed):
        even = _shade(planes[part], background[part], noise[part]).even_depth
        darker = changed[part] & (even > _EVEN)
        for row, values in zip(counts, (even[darker], log_light(planes[0][part][darker])), strict=True):
            row += np.bincount(np.minimum(values / _BIN, _BINS - 1).astype(int), minlength=_BINS)
    counts[0, 0] = np.count_nonzero(changed)
    return counts


def shadow_depth(counts: Floats) -> float:
    """0 if there are no shadows. They agree in their depth, while dark objects agree better in their level."""
    by_depth, by_level = (np.convolve(each[1:], np.ones(_PEAK_BINS), "same") for each in counts)
    is_clear = by_depth.max() > max(1.2 * by_level.max(), 0.01 * counts[0, 0])
    return float(np.flatnonzero(by_depth >= 0.95 * by_depth.max()).mean() + 1.5) * _BIN if is_clear else 0.0


def remove_shadows(planes: Floats, background: Floats, noise: Floats, mask: Mask, depth: float) -> None:
    """In place: the even patches of that depth, the half shadow round them, and the slivers that this leaves."""
    if not (part := _bounds(mask)):
        return
    shade = _shade(planes[part], background[part], noise[part])
    may_be = shade.keeps_colour & (shade.depth > 0) & (shade.depth < depth + _TOLERANCE)
    near = cv2.dilate((mask[part] & (np.abs(shade.even_depth - depth) < _TOLERANCE)).view(np.uint8), _DISC)
    mask[part] &= ~(may_be & (near > 0))
    left = mask[part].astype(np.uint8)
    is_beside = cv2.dilate(near, _DISC, iterations=5) > 0
    is_sliver = (cv2.morphologyEx(left, cv2.MORPH_OPEN, _DISC) == 0) & is_beside
    count, labels = cv2.connectedComponents(left)
    is_more = np.bincount(labels[~(is_sliver | (may_be & is_beside))].astype(int), minlength=count) > 0
    mask[part] &= is_more[labels.astype(int)] & ~(may_be & is_sliver)


def _bounds(mask: Mask) -> tuple[EllipsisType, slice, slice] | None:
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return (..., slice(max(top - 2, 0), top + height + 2), slice(max(left - 2, 0), left + width + 2)) if width else None
