"""What the sensor adds: a fixed pattern, stuck pixels, stripes, and drift in gain and offset."""

from typing import NamedTuple

import cv2
import numpy as np

from sparsight._native import core
from sparsight.arrays import Array, Floats, Mask

MAD_TO_SIGMA = 1.4826
_LEAST_SAMPLES = 5
_STUCK_SIGMAS = 8
_LIGHT_SAMPLES = 1500
_SHORTEST_STRIPE = 30  # Pixels.


class Pattern(NamedTuple):
    """Fixed on the sensor. Under a still camera it is part of the background; under a moving one it would move."""

    offsets: Floats
    stuck: Mask

    def removed_from(self, image: Floats) -> Floats:
        cleaned: Floats = image - self.offsets
        if self.stuck.any():
            np.copyto(cleaned, cv2.medianBlur(cleaned, 3), where=self.stuck)
        return cleaned


def find_pattern(remainders: Floats) -> Pattern:
    """From frames less their background, in the sensor's coordinates and in quanta."""
    low, middle, high = (
        np.nan_to_num(core.temporal_quantile(remainders, q, _LEAST_SAMPLES)) for q in (0.15, 0.5, 0.85)
    )
    # A large offset must show in nearly every frame, or a target that the camera follows would count as pattern.
    usual = 3 * MAD_TO_SIGMA * np.median(np.abs(middle[::2, ::2]))
    offsets = np.clip(middle, np.minimum(high, -usual), np.maximum(low, usual))
    spike = np.abs(offsets - cv2.medianBlur(offsets, 3))
    return Pattern(offsets, spike > _STUCK_SIGMAS * MAD_TO_SIGMA * np.median(spike[::2, ::2]) + 3)


def match_light(image: Floats, base: Floats) -> None:
    """Gives the image the base's gain and offset, in place. Either may hold NaN."""
    step = max(int((image.size / _LIGHT_SAMPLES) ** 0.5), 1)
    seen, expected = image[::step, ::step].ravel(), base[::step, ::step].ravel()
    change = seen - expected
    both = ~np.isnan(change)
    if not both.any():
        return
    level = expected[both].mean()
    contrast, change = expected[both] - level, change[both]
    offset = np.partition(change, len(change) // 2)[len(change) // 2]
    design = np.array([[contrast / 10], [np.ones_like(contrast)]])
    (slope, lift), _ = core.fit_coefficients(design, (change - offset)[None])
    gain = np.clip(1 + slope / 10, 0.5, 2)
    image *= 1 / gain
    image += level - (level + offset + lift) / gain


def remove_stripes(remainder: Floats, seen: Array, sigma: float) -> None:
    """Takes each column's and row's mean from the remainder, in place. It is 0 where `seen` is."""
    clipped = np.clip(remainder, -2 * sigma, 2 * sigma)
    for axis in (0, 1):
        count = cv2.reduce(seen, axis, cv2.REDUCE_SUM, dtype=cv2.CV_32F)
        remainder -= cv2.reduce(clipped, axis, cv2.REDUCE_SUM) / np.maximum(count, _SHORTEST_STRIPE)
    remainder *= seen
