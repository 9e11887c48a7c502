"""What counts as a frame's pixels: (H, W) grey or (H, W, 3) RGB, of any real type."""

from collections.abc import Sequence

import cv2
import numpy as np

from sparsight.base.arrays import Array
from sparsight.base.errors import require

SMALLEST_SIDE = 8
LARGEST_SIDE = 16_384
MOST_PIXELS = 2**26  # Twice an 8K frame.


def require_frame_size(height: int, width: int, name: str) -> None:
    require(
        min(height, width) >= SMALLEST_SIDE,
        f"{name} is {width}x{height} pixels; a frame must be at least {SMALLEST_SIDE} on each side",
    )
    require(
        max(height, width) <= LARGEST_SIDE and height * width <= MOST_PIXELS,
        f"{name} is {width}x{height} pixels, past the limit of {LARGEST_SIDE} a side and {MOST_PIXELS:,} in all; "
        "crop it or scale it down",
    )


def as_pixels(image: Array, name: str, *, bgr: bool = False) -> Array:
    """Drops alpha and puts colours in RGB order. Values are kept as they are."""
    require(image.dtype.kind in "biuf", f"{name} must hold real numbers, not {image.dtype}")
    require(
        image.ndim == 2 or (image.ndim == 3 and 1 <= image.shape[2] <= 4),
        f"{name} has shape {image.shape}; a frame must be (height, width) or (height, width, 3)",
    )
    require_frame_size(image.shape[0], image.shape[1], name)
    if image.dtype not in (np.uint8, np.uint16, np.float32):
        image = image.astype(np.uint16 if image.dtype.kind == "u" and image.itemsize == 2 else np.float32)
    if image.ndim == 2 or image.shape[2] < 3:
        return np.ascontiguousarray(image if image.ndim == 2 else image[..., 0])
    if bgr:
        return cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
    return np.ascontiguousarray(image[..., :3])


def to_grey(pixels: Array) -> Array:
    """Luma. Grey that was saved as colour comes back exactly."""
    if pixels.ndim == 2:
        return pixels
    if pixels.dtype != np.float32:
        return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    red, green, blue = np.moveaxis(pixels, 2, 0)
    grey: Array = green + 0.299 * (red - green) + 0.114 * (blue - green)
    return grey


def are_same(pixels: Array, other: Array) -> bool:
    """A few rows nearly always settle it."""
    return np.array_equal(pixels[::32], other[::32]) and np.array_equal(pixels, other)


def sample_values(frames: Sequence[Array]) -> Array:
    """Some thousands of values from across the frames."""
    step = 1 + min(frames[0].shape[:2]) // 128
    return np.concatenate([frame[::step, ::step].ravel() for frame in frames[:: 1 + (len(frames) - 1) // 8]])


def quantum_of(values: Array) -> float:
    """The step between neighbouring levels: 1 for plain 8-bit data, 257 for the same stretched to 16 bits."""
    gaps = np.diff(np.unique(values).astype(float))
    # The steps are counted gap by gap, as the least gap alone carries the rounding of a float.
    return float(gaps.sum() / np.rint(gaps / gaps.min()).sum()) if gaps.size else 1.0
