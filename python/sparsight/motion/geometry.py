"""3 x 3 transforms of (x, y) pixel centres, and images warped by them."""

import math
from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from sparsight._native import core
from sparsight.base.arrays import Array, Floats


class Box(NamedTuple):
    """The pixels left <= x < right, top <= y < bottom."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def shape(self) -> tuple[int, int]:
        return max(self.bottom - self.top, 0), max(self.right - self.left, 0)


def translation(dx: float, dy: float) -> Floats:
    return np.array([[1.0, 0, dx], [0, 1, dy], [0, 0, 1]])


def transform_points(transform: Floats, points: ArrayLike) -> Floats:
    mapped: Floats = np.asarray(points, float) @ transform[:, :2].T + transform[:, 2]
    return mapped[..., :2] / mapped[..., 2:]


def corners(shape: tuple[int, ...]) -> Floats:
    """Top left, top right, bottom left, bottom right."""
    right, bottom = shape[1] - 1, shape[0] - 1
    return np.array([[0.0, 0], [right, 0], [0, bottom], [right, bottom]])


def common_box(to_reference: Iterable[Floats], shape: tuple[int, ...]) -> Box:
    """An upright box of the reference that every frame covers."""
    placed = np.array([transform_points(transform, corners(shape)) for transform in to_reference])
    slack = 0.05  # A still camera keeps its outermost pixels in spite of noise in the fit.
    left, top = np.ceil([placed[:, ::2, 0].max() - slack, placed[:, :2, 1].max() - slack])
    right, bottom = np.floor([placed[:, 1::2, 0].min() + slack, placed[:, 2:, 1].min() + slack]) + 1
    return Box(int(left), int(top), int(right), int(bottom))


def warp(
    image: Array,
    to_image: Floats,
    shape: tuple[int, ...],
    *,
    interpolation: int = cv2.INTER_CUBIC,
    outside: float | None = None,
    out: Array | None = None,
) -> Array:
    """Moves an image by a transform.

    Args:
        image: Grey or colour.
        to_image: 3 x 3, from the result's (x, y, 1) to the image's.
        shape: The result's (height, width).
        interpolation: One of OpenCV's.
        outside: The value beyond the image. By default its edges are repeated.
        out: An array to write into.

    Returns:
        The image whose pixel p shows `image` at to_image(p).
    """
    flags = interpolation | cv2.WARP_INVERSE_MAP
    border = cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT
    size, fill = (shape[1], shape[0]), (outside or 0,) * 4
    if to_image[2, 0] == 0 and to_image[2, 1] == 0:
        return cv2.warpAffine(image, to_image[:2] / to_image[2, 2], size, out, flags, border, fill)
    return cv2.warpPerspective(image, to_image, size, out, flags, border, fill)


def resample(
    image: Floats, to_image: Floats, shape: tuple[int, ...], margin: float, out: Floats | None = None
) -> Floats:
    """As `warp`, for float32, but sharper, and NaN where the source is not `margin` pixels inside the image."""
    out = np.empty(shape, np.float32) if out is None else out
    core.resample(image, to_image.ravel().tolist(), margin, out)
    return out


def union_box(to_reference: Iterable[Floats], shape: tuple[int, ...]) -> Box:
    """The upright box of the reference that holds every frame."""
    placed = np.concatenate([transform_points(transform, corners(shape)) for transform in to_reference])
    (left, top), (right, bottom) = np.rint(placed.min(axis=0)), np.rint(placed.max(axis=0)) + 1
    return Box(int(left), int(top), int(right), int(bottom))


def largest_shift(transform: Floats, shape: tuple[int, ...]) -> float:
    """How far the transform moves a corner of the frame, along either axis."""
    (a, b, c), (d, e, f), (g, h, i) = transform.tolist()  # Many times as quick as arrays this small.
    largest = 0.0
    for x, y in product((0, shape[1] - 1), (0, shape[0] - 1)):
        if not abs(depth := g * x + h * y + i) > 0:
            return math.inf
        largest = max(largest, abs((a * x + b * y + c) / depth - x), abs((d * x + e * y + f) / depth - y))
    return largest


def rigid_part(transform: Floats, shape: tuple[int, ...]) -> Floats:
    """The turn and shift that agree with the transform at the frame's centre. A chain of these never collapses."""
    centre = np.array(shape[1::-1]) / 2
    moved, beside = transform_points(transform, [centre, centre + np.array([1, 0])])
    cos, sin = (beside - moved) / np.hypot(*(beside - moved))
    return np.asarray(translation(*moved) @ [[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]] @ translation(*-centre))
