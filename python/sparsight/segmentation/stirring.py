"""Where a frame differs from its background at all. Most of it does not, and is looked at no further."""

import cv2
import numpy as np

from sparsight._native import core
from sparsight.base.arrays import Array
from sparsight.base.levels import Picture
from sparsight.segmentation.model import LATTICE, BackgroundModel, Lighting, Part

_TILE = 4 * LATTICE  # Pixels. A part reaches at least one tile past whatever stirs.
_OVERHEAD = 12_000  # The pixels' worth of work in any part.
_NEAR = np.ones((3, 3), np.uint8)


def stirred_parts(picture: Picture, model: BackgroundModel, light: Lighting, point: float, patch: float) -> list[Part]:
    """They hold every place where a `point` or the mean of a `patch` reaches that many units of the noise.

    Only a lattice is tried, which no object that outlasts the tidying of a mask can slip through.
    """
    basis, noise = model.on_lattice
    distance = np.sqrt(core.squared_distance(picture.part(*[slice(None, None, LATTICE)] * 2), light.on(basis), noise))
    stirs = ((distance > point) | (core.box_mean(distance, 5) > patch)).view(np.uint8)
    return parts_round(stirs, LATTICE)


def parts_round(marks: Array, spacing: int = 1) -> list[Part]:
    """They hold all the marks, which are bytes for points so many pixels apart, with a margin."""
    step = _TILE // spacing
    tiles = cv2.dilate(cv2.dilate(marks, np.ones((step, step), np.uint8), anchor=(0, 0))[::step, ::step], _NEAR)
    boxes = _boxes(tiles)
    whole = cv2.boundingRect(tiles)
    if sum(width * height * _TILE**2 + _OVERHEAD for *_, width, height in boxes) > whole[2] * whole[3] * _TILE**2:
        boxes = [whole]
    return [(slice(y * _TILE, (y + h) * _TILE), slice(x * _TILE, (x + w) * _TILE)) for x, y, w, h in boxes]


def _boxes(tiles: cv2.typing.MatLike) -> list[cv2.typing.Rect]:
    """Those that touch are joined. They are filled in `tiles`."""
    while True:
        _, _, statistics, _ = cv2.connectedComponentsWithStats(tiles)
        boxes = statistics[1:].tolist()
        if all(width * height == area for *_, width, height, area in boxes):
            return [each[:4] for each in boxes]
        for x, y, width, height, _ in boxes:
            tiles[y : y + height, x : x + width] = 1
