"""What looks drawn on the picture after the lens: text, reticles and bars."""

import cv2
import numpy as np

from sparsight.base.arrays import Array

EXTREME, _STEEP = 0.08, 0.2  # Shares of the frame's range: from either end of it, and between neighbours.


def drawn_edges(image: Array) -> Array:
    """Pixels at an end of the frame's range, beside a steep step, as 0 or 255. Clipped parts of the scene pass too."""
    low, high, *_ = cv2.minMaxLoc(image)
    step = cv2.morphologyEx(image, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    is_extreme = (image < low + EXTREME * (high - low)) | (image > high - EXTREME * (high - low))
    return np.asarray((is_extreme & (step > _STEEP * (high - low))) * np.uint8(255))


def without_bars(image: Array) -> Array:
    """Black bars take the picture's outermost line, blurred. Their edge would outweigh the scene at every scale."""
    low, high, *_ = cv2.minMaxLoc(image[::4, ::4].copy())
    black = low + EXTREME * (high - low)
    if min(image[0].max(), image[:, 0].max(), image[-1].max(), image[:, -1].max()) > black:
        return image
    image = image.astype(np.float32)
    for lines in (image, image[::-1], image.T, image.T[::-1]):
        depth = int(np.argmax(lines.max(axis=1) > black))
        if 0 < depth < len(lines) - 1 and np.median(lines[depth + 1]) > low + _STEEP * (high - low):
            lines[: depth + 1] = cv2.blur(lines[depth + 1 : depth + 2].copy(), (31, 1))
    return image
