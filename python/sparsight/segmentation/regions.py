"""Tells objects from what else changes a picture: leaves, water, clouds and patches of light."""

from threading import Lock

import cv2
import numpy as np

from sparsight._native import core
from sparsight.base.arrays import Floats, Mask

CROWDED = 0.25  # Of the frame. In such a crowd, a weak region is only a piece of the others.
_SAME_SCENE = 0.6  # Both a quality and a share of the frame.
_PLAIN_SHARE = 0.7
# A region is no object under these: where the noise is past so many levels, and elsewhere. There it may be a slow one.
_NO_SHARES, _RESTLESS = (0.25, 0.04), 10
_PLAIN_DISTANCE = 5  # In units of the noise.


class Regions:
    """Of each changed region, the share that neither a shift, a light nor a soft veil over the background explains."""

    def __init__(self, planes: Floats, background: Floats, noise: Floats, changed: Mask, frame_pixels: int = 0) -> None:
        """`frame_pixels` is for a part of a frame."""
        self.changed, self._labels = changed, None
        measures: Floats = np.zeros(3)
        if 0 < np.count_nonzero(changed) < CROWDED * (frame_pixels or changed.size):
            count, self._labels = cv2.connectedComponents(cv2.dilate(changed.view(np.uint8), np.ones((3, 3), np.uint8)))
            measures = core.region_strengths(planes, background, noise, self._labels, count)
        self._shares, self._distances, self._noises = measures.reshape(-1, 3).T

    def plain_objects(self, trust_noise: bool = True) -> Mask:
        """By that share, or by how far it leaves them from the background."""
        return self._where(
            (self._shares > _PLAIN_SHARE) | (trust_noise & (self._shares * self._distances > _PLAIN_DISTANCE))
        )

    def possible_objects(self) -> Mask:
        return self._where(self._shares > np.where(self._noises > _RESTLESS, *_NO_SHARES))

    def surely_background(self) -> Mask:
        """Those that are no object, however restless the place."""
        return self.changed & ~self._where(self._shares > min(_NO_SHARES))

    def _where(self, chosen: Mask) -> Mask:
        if self._labels is None or chosen[1:].all():
            return self.changed
        kept, pixels = np.zeros(self.changed.shape, bool), np.flatnonzero(self.changed)
        kept.ravel()[pixels] = chosen.take(np.asarray(self._labels, np.int32).take(pixels))
        return kept


def is_new_light(changed: Mask, quality: float) -> bool:
    """Most of the frame has changed, and yet its detail matches to this `quality`: night mode, say."""
    return bool(quality >= _SAME_SCENE and np.count_nonzero(changed) > _SAME_SCENE * changed.size)


class Traffic:
    """Where objects pass, more than anything else changes. A weak region there is taken for a faint one of them."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._balance, self._frames, self._lock = np.zeros(shape, np.float32), 0.0, Lock()

    def add(self, changed: Mask, objects: Mask, memory: float = 1) -> None:
        """From any thread. Without forgetting the sums are exact, so their order does not matter."""
        with self._lock:
            self._frames = memory * self._frames + 1
            if memory != 1:
                self._balance *= memory
            pixels = np.flatnonzero(changed)  # The objects are among them.
            self._balance.ravel()[pixels] += objects.take(pixels) * np.float32(1.25) - 1

    def places(self, rare: float = 0) -> Mask:
        """With those where weak regions lie for less than a `rare` share of the time."""
        return np.asarray(cv2.blur(self._balance, (25, 25)) > -rare * self._frames)
