"""Frames as people see them, with results marked. Pictures are 8-bit RGB."""

import colorsys
from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from sparsight.base.arrays import Array
from sparsight.review.lettering import write

Colour = tuple[int, int, int]
MARK: Colour = (255, 64, 48)
GATE: Colour = (255, 235, 60)
LIGHT: Colour = (235, 235, 235)
DARK: Colour = (24, 24, 24)
_SUBPIXEL_BITS = 4


class Display:
    """Shows 8-bit frames as they are. Deeper ones get a stretch that changes slowly, so as not to flicker."""

    def __init__(self, pace: float = 0.05) -> None:
        """With a `pace` of 0, the first frame's stretch holds for all."""
        self._pace = pace
        self._range: Array | None = None

    def __call__(self, pixels: Array) -> Array:
        if pixels.dtype != np.uint8:
            seen = np.percentile(pixels[::4, ::4], [0.1, 99.9])
            self._range = seen if self._range is None else self._range + self._pace * (seen - self._range)
            low, high = self._range
            pixels = np.clip((pixels - low) * (255 / (high - low) if high > low else 0), 0, 255).astype(np.uint8)
        return cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if pixels.ndim == 2 else pixels.copy()


def mark_points(picture: Array, points: Iterable[Sequence[float]], colour: Colour = MARK) -> Array:
    """Rings, which leave the target itself in view. Draws in place."""
    scale, radius = 2**_SUBPIXEL_BITS, max(7, max(picture.shape) // 80)
    for x, y in points:
        cv2.circle(
            picture, (round(x * scale), round(y * scale)), radius * scale, colour, 1, cv2.LINE_AA, _SUBPIXEL_BITS
        )
    return picture


def captioned(picture: Array, caption: str) -> Array:
    strip = np.full((22, picture.shape[1], 3), DARK, np.uint8)
    write(strip, caption, (6, 3), LIGHT)
    return np.vstack([strip, picture])


def tint(picture: Array, mask: Array, colour: Colour = MARK) -> Array:
    """Colours the mask's pixels, and lets the picture show through. Draws in place."""
    picture[mask] = picture[mask] // 2 + np.array(colour, np.uint8) // 2
    return picture


def track_colour(number: int) -> Colour:
    """Bright, and unlike the colours of the numbers next to it."""
    red, green, blue = colorsys.hsv_to_rgb((0.13 + number * 0.382) % 1, 0.8, 1)
    return round(255 * red), round(255 * green), round(255 * blue)


def mark_tracks(picture: Array, points: Iterable[tuple[float, float, int]]) -> Array:
    """Rings in their tracks' colours, with the numbers. A negative number is no track. Draws in place."""
    for x, y, number in points:
        colour = track_colour(number) if number >= 0 else MARK
        mark_points(picture, [(x, y)], colour)
        if number >= 0:
            cv2.putText(picture, str(number), (round(x) + 9, round(y) - 6), cv2.FONT_HERSHEY_SIMPLEX, 0.35, colour)
    return picture


def draw_path(picture: Array, points: Array, colour: Colour, thickness: int = 1) -> None:
    fixed = np.rint(np.clip(points, -1e6, 1e6) * 2**_SUBPIXEL_BITS).astype(np.int32)
    cv2.polylines(picture, [fixed], False, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
