"""Optical flow, and the part of it that no motion of the camera explains."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from sparsight.base.arrays import Array, Floats

_FIT_STEP, _FIT_ROUNDS = 4, 8
_RIM_SHARE = 0.04  # Flow that this much of the frame's rim has too is the ground's, at another depth.
_WINDOW = 5


class Stray(NamedTuple):
    """All at half the frames' size, and in pixels of that."""

    flow: Floats  # (H, W, 2), to the other frame.
    speed: Floats  # Of what the camera leaves unexplained.
    noise: float  # Its median.
    mismatch: Floats  # Of the grey levels, under the camera's motion alone.


def find_stray(grey: Array, other: Array) -> Stray:
    """From two frames in bytes."""
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    finder.setFinestScale(1)
    flow = halved(finder.calc(grey, other, None)) / np.float32(2)  # type: ignore[call-overload]
    camera, noise = _camera_flow(flow)
    own, theirs = (halved(each).astype(np.float32) for each in (grey, other))
    mismatch = cv2.blur(cv2.absdiff(along(theirs, camera), own), (_WINDOW, _WINDOW))
    return Stray(flow, _unlike_the_rim(flow - camera), noise, np.asarray(mismatch))


def halved(image: Array) -> Array:
    return cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2), interpolation=cv2.INTER_AREA)


def along(image: Array, flow: Floats) -> Array:
    """The other frame's `image`, brought to this frame."""
    return cv2.remap(image, _grid(*flow.shape[:2])[0] + flow, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)


@lru_cache(2)
def _grid(height: int, width: int) -> tuple[Floats, Floats]:
    """The pixels' places, and the terms of a quadratic in them."""
    places = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
    x, y = places[..., 0] * 2 / width - 1, places[..., 1] * 2 / height - 1
    return places, np.dstack([np.ones_like(x), x, y, x * x, x * y, y * y])


def _camera_flow(flow: Floats) -> tuple[Floats, float]:
    """A robust quadratic fit, and its median error. It favours the rim, as a camera keeps its subject in the middle."""
    terms = _grid(*flow.shape[:2])[1]
    design, target = (each[1::_FIT_STEP, 1::_FIT_STEP].reshape(-1, each.shape[2]) for each in (terms, flow))
    weight = prior = 0.15 + np.abs(design[:, 1:3]).max(axis=1) ** 4
    for round_ in range(_FIT_ROUNDS):
        own = design[:, : 3 if round_ < 3 else 6]  # A plane first, which a large object cannot bend.
        weighted = own.T * weight
        fit = np.linalg.solve(weighted @ own + 1e-4 * np.eye(own.shape[1], dtype=np.float32), weighted @ target)
        errors = np.hypot(*(target - own @ fit).T)
        noise = float(np.partition(errors, len(errors) // 2)[len(errors) // 2]) + 0.01
        weight = prior / np.square(1 + np.square(errors / (2 * noise)))
    return terms @ fit, noise


def _unlike_the_rim(stray: Floats) -> Floats:
    coarse = np.ascontiguousarray(stray[1::3, 1::3]).view(np.complex64)[..., 0]
    rim = np.concatenate([coarse[1, ::4], coarse[-2, ::4], coarse[::4, 1], coarse[::4, -2]])
    rank = int(_RIM_SHARE * len(rim))
    gaps: Array = np.abs(coarse[..., None] - rim)
    nearest: Array = cv2.resize(np.sort(gaps, axis=2)[..., rank], stray.shape[1::-1])
    length: Floats = np.hypot(stray[..., 0], stray[..., 1])
    return np.asarray(np.minimum(length, nearest))
