"""What the sensor adds to every frame: a fixed pattern, and stuck pixels."""

from typing import NamedTuple

import cv2
import numpy as np

from sparsight.base.arrays import Array, Floats
from sparsight.base.store import Stack
from sparsight.base.threads import Workers
from sparsight.numerics.over_time import temporal_quantiles

MAD_TO_SIGMA = 1.4826
_LEAST_SAMPLES = 5
_STUCK_SIGMAS = 8


class Pattern(NamedTuple):
    """Fixed on the sensor. Under a still camera it is part of the background; under a moving one it would move."""

    offsets: Floats
    stuck: Array  # Flat indices.

    def remove_from(self, image: Floats) -> None:
        image -= self.offsets
        if len(self.stuck):
            image.flat[self.stuck] = cv2.medianBlur(image, 3).take(self.stuck)


def find_pattern(remainders: Stack, workers: Workers) -> Pattern:
    """From frames less their background, in the sensor's coordinates and in quanta."""
    low, middle, high = np.nan_to_num(temporal_quantiles(remainders, (0.15, 0.5, 0.85), _LEAST_SAMPLES, workers))
    # A large offset must show in nearly every frame, or a target that the camera follows would count as pattern.
    usual = 3 * MAD_TO_SIGMA * np.median(np.abs(middle[::2, ::2]))
    offsets = np.clip(middle, np.minimum(high, -usual), np.maximum(low, usual))
    # One that blinks shows in the range instead.
    return Pattern(offsets, np.flatnonzero(_is_spike(offsets) | _is_spike(high - low)))


def _is_spike(image: Array) -> Array:
    spike = np.abs(image - (around := cv2.medianBlur(image, 3)))
    usual = MAD_TO_SIGMA * np.median(spike[::2, ::2])
    return np.asarray(spike > np.maximum(_STUCK_SIGMAS * usual + 3, np.abs(around)))
