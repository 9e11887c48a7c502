"""The LSTT paper's detector: crop to the common area, Algorithm 1, and Eq. 19."""

from collections.abc import Iterable, Iterator
from itertools import chain

import cv2
import numpy as np

from sparsight.arrays import Array, Floats
from sparsight.detection.bands import decompose
from sparsight.detection.blobs import detection_of, find_blobs, relative_mask
from sparsight.detection.crop import Window, cut_windows
from sparsight.detection.results import FrameDetections
from sparsight.detection.setting import Setting
from sparsight.memory import frames_within
from sparsight.registration.geometry import warp
from sparsight.registration.stream import Placed


def detect_by_threshold(stream: Iterable[Placed], setting: Setting) -> Iterator[FrameDetections]:
    stream = iter(stream)
    first = next(stream)
    pixels, window = first.frame.pixels, setting.options.window
    frames_within(
        setting.options.memory,
        pixels.nbytes + (4 + 4 * ("background" in setting.images)) * pixels.size,
        0.8,
        window,
        pixels.shape,
    )
    for each in cut_windows(chain([first], stream), window):
        yield from _analyse(each, setting)


def _analyse(window: Window, setting: Setting) -> Iterator[FrameDetections]:
    with setting.stopwatch.stage("align"):
        stack = window.stack(setting.workers)
        is_deep = window.members[0].frame.pixels.dtype != np.uint8 and stack.size
        gain, offset = _to_grey_levels(stack) if is_deep else (1.0, 0.0)
    with setting.stopwatch.stage("decompose"):
        low_rank = np.empty_like(stack) if "background" in setting.images else None
        unconverged = decompose(stack, low_rank, setting.options.band, setting.options.weight, setting.workers)
    if unconverged:
        setting.warn("the solver ran out of iterations on some bands")
    for position in window.wanted:
        frame, pose = window.members[position]
        target, to_frame = np.maximum(stack[position], 0), window.stack_to_frame(position)
        if frame.missing is not None and target.size:
            target[warp(frame.missing.view(np.uint8), to_frame, target.shape, interpolation=cv2.INTER_NEAREST) > 0] = 0
        mask = relative_mask(target, setting.options.threshold)
        aligned = {"scores": target, "target": target, "mask": mask}
        if low_rank is not None:
            aligned["background"] = low_rank[position]
        images = {name: _in_frame(name, aligned[name], to_frame, frame.pixels.shape) for name in setting.images}
        if "background" in images:
            images["background"] = images["background"] * gain + offset
        detections = [detection_of(frame, blob) for blob in find_blobs(mask, target, to_frame)]
        yield FrameDetections(frame, pose, detections, images)


def _in_frame(name: str, image: Array, to_frame: Floats, shape: tuple[int, ...]) -> Array:
    outside = np.nan if name == "background" else 0
    if not image.size:
        return np.full(shape, outside, image.dtype)
    # The nearest pixel keeps a spot's value and a blob's area.
    moved = warp(
        image.astype(np.float32), np.linalg.inv(to_frame), shape, interpolation=cv2.INTER_NEAREST, outside=outside
    )
    if name == "background":
        moved = np.where(np.isnan(moved), moved, warp(image, np.linalg.inv(to_frame), shape))
    return moved.astype(image.dtype)


def _to_grey_levels(stack: Floats) -> tuple[float, float]:
    """Maps the stack in place to the 0 to 255 that the paper assumes. Returns the gain and offset that undo it."""
    # Not the extremes, or one hot pixel would set the scale. Nothing is clipped.
    low, high = np.percentile(stack[:: 1 + len(stack) // 8], [0.02, 99.98])
    if high == low:
        low, high = stack.min(), stack.max()
    gain = float(high - low) / 255 or 1.0
    stack -= low
    stack /= gain
    return gain, float(low)
