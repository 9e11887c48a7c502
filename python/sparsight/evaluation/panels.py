"""A frame with a method's hits, misses and false alarms marked."""

import numpy as np
from numpy.typing import ArrayLike

from sparsight.base.arrays import Array, Floats, Mask
from sparsight.evaluation.masks import split_labels
from sparsight.evaluation.points import match_points
from sparsight.review.drawing import Display, mark_points, tint

# Told apart by readers with any common colour blindness.
COLOURS = {"hit": (0, 200, 140), "miss": (70, 150, 255), "false alarm": (255, 110, 0)}


def with_points(pixels: Array, detections: ArrayLike, truths: Floats) -> Array:
    found, wanted = (np.insert(rows, 0, 0, axis=1) for rows in (np.reshape(detections, (-1, 3))[:, :2], truths))
    is_hit, picture = match_points(found, wanted), Display()(pixels)
    mark_points(picture, found[~is_hit, 1:].tolist(), COLOURS["false alarm"])
    mark_points(picture, wanted[~match_points(wanted, found), 1:].tolist(), COLOURS["miss"])
    return mark_points(picture, found[is_hit, 1:].tolist(), COLOURS["hit"])


def with_mask(pixels: Array, mask: Mask, labels: Array, region: Mask | None) -> Array:
    (positive, negative), picture = split_labels(labels, region), Display()(pixels)
    for name, marked in zip(COLOURS, (positive & mask, positive & ~mask, negative & mask), strict=True):
        tint(picture, marked, COLOURS[name])
    return picture
