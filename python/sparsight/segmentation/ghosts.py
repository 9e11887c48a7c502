"""Tells an object in the frame from one that was wrongly taken into the background."""

from collections.abc import Iterator

import cv2
import numpy as np

from sparsight.base.arrays import Array, Floats, Mask

_SMALLEST = 20  # Pixels.
_WEAKER = 0.75
_SMALL, _LARGE = (cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (size, size)) for size in (3, 5))


def find_ghosts(planes: Floats, background: Floats, differs: Mask) -> Iterator[Mask]:
    """The regions where the two differ and the outline shows in the background rather than in the frame."""
    solid = cv2.morphologyEx(cv2.morphologyEx(differs.view(np.uint8), cv2.MORPH_OPEN, _SMALL), cv2.MORPH_CLOSE, _LARGE)
    if not solid.any():
        return
    count, labels, statistics, _ = cv2.connectedComponentsWithStats(solid)
    border = cv2.morphologyEx(solid, cv2.MORPH_GRADIENT, _SMALL) > 0
    grown: Array = cv2.dilate(labels.astype(np.float32), _SMALL).astype(int)
    in_frame, in_background = (np.bincount(grown[border], _edges(each)[border], count) for each in (planes, background))
    for label in np.flatnonzero((in_frame < _WEAKER * in_background) & (statistics[:, cv2.CC_STAT_AREA] >= _SMALLEST)):
        if label:
            yield grown == label


def _edges(planes: Floats) -> Floats:
    energy = sum(np.square(cv2.Sobel(plane, -1, order, 1 - order)) for plane in planes for order in (0, 1))
    return np.asarray(np.sqrt(energy))
