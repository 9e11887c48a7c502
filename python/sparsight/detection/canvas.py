"""Cuts the stream into windows whose length follows the camera, each on a canvas that holds all its frames whole."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from sparsight.arrays import Array, Floats
from sparsight.detection.options import FEWEST_FRAMES, DetectOptions
from sparsight.io.source import Frame
from sparsight.memory import frames_within
from sparsight.registration.camera import Pose
from sparsight.registration.geometry import largest_shift, translation, union_box
from sparsight.registration.stream import Placed

_LONGEST_FREEZE = 50  # Repeats, after which one counts as a frame of its own, so that the stream keeps moving.
_SAMPLES = 40
_SHORTEST = 12  # Frames.
_WINDOW_BYTES = 32  # For each pixel of each frame.
# As shares of the frame's shorter side: how far the camera may move in a window, and away from it for samples.
_WINDOW_TRAVEL, _SAMPLE_TRAVEL, _MOST_TRAVEL = 0.6, 0.3, 1.5
_STILL_PIXELS = 0.5


@dataclass
class Shot:
    """A frame, and the exact repeats that follow it. A repeat holds no new evidence, so it shares the result."""

    frame: Frame
    pose: Pose
    repeats: list[Frame] = field(default_factory=list)


class Placement(NamedTuple):
    shot: Shot
    to_frame: Floats  # From the canvas.


class Canvas(NamedTuple):
    shape: tuple[int, int]
    members: list[Placement]
    samples: list[Placement]  # For the background: spread over the window and as far round it as the view allows.
    is_still: bool  # Then the canvas is the sensor, and nothing is warped.


def group_repeats(stream: Iterable[Placed]) -> Iterator[Shot]:
    shot = None
    for frame, pose in stream:
        if shot and len(shot.repeats) < _LONGEST_FREEZE and np.array_equal(frame.pixels, shot.frame.pixels):
            shot.repeats.append(replace(frame, pixels=shot.frame.pixels))
            continue
        if shot:
            yield shot
        shot = Shot(frame, pose)
    if shot:
        yield shot


def affordable(options: DetectOptions, pixels: Array, kept_images: int) -> tuple[int, int]:
    """The window and the span, shortened where large frames would not fit in memory."""
    # A window holds about six float copies of its canvas, which may exceed the frame. Raw frames wait in two queues.
    window = frames_within(
        options.memory, _WINDOW_BYTES * pixels.size, 0.62, min(_SHORTEST, options.window), pixels.shape
    )
    span = frames_within(
        options.memory, 2 * pixels.nbytes + 4 * kept_images * pixels.size, 0.33, FEWEST_FRAMES, pixels.shape
    )
    return min(window, options.window), max(min(span, options.span), min(window, options.window))


def cut_canvases(shots: Iterable[Shot], window: int, span: int) -> Iterator[Canvas]:
    held: list[Shot] = []
    start = 0  # Of the next window, in `held`.
    for shot in shots:
        held.append(shot)
        if len(held) >= max(start + (window + span) // 2, span) + _SHORTEST:
            yield (canvas := _lay_out(held, start, window, span))
            start += len(canvas.members)
            dropped = max(start + window // 2 - span, 0)
            del held[:dropped]
            start -= dropped
    while start < len(held):
        yield (canvas := _lay_out(held, start, window, span))
        start += len(canvas.members)


def _lay_out(shots: list[Shot], start: int, window: int, span: int) -> Canvas:
    shape = shots[start].frame.pixels.shape
    end = _window_end(shots, start, window)
    middle = (start + end - 1) // 2
    first = max(min(middle - span // 2, len(shots) - span), 0)
    to_frame, shifts = {middle: np.eye(3)}, [0.0]
    for direction, limit in ((-1, min(first, start)), (1, min(max(first + span, end), len(shots)) - 1)):
        for index in range(middle + direction, limit + direction, direction):
            step = (
                shots[index].pose.from_previous if direction > 0 else np.linalg.inv(shots[index + 1].pose.from_previous)
            )
            transform = step @ to_frame[index - direction]
            shift = largest_shift(transform, shape)
            if shift > _SAMPLE_TRAVEL * min(shape) and not start - _SHORTEST // 2 <= index < end + _SHORTEST // 2:
                break
            to_frame[index] = transform / transform[2, 2]
            shifts.append(shift)
    is_still = max(shifts) < _STILL_PIXELS
    if is_still:
        to_frame = dict.fromkeys(to_frame, np.eye(3))
    box = union_box((np.linalg.inv(to_frame[index]) for index in range(start, end)), shape)

    def place(indices: Iterable[int]) -> list[Placement]:
        return [Placement(shots[index], to_frame[index] @ translation(box.left, box.top)) for index in indices]

    samples = np.unique(np.linspace(min(to_frame), max(to_frame), min(_SAMPLES, 2 * window)).round().astype(int))
    return Canvas(box.shape, place(range(start, end)), place(samples.tolist()), is_still)


def _window_end(shots: list[Shot], start: int, window: int) -> int:
    shape, transform = shots[start].frame.pixels.shape, np.eye(3)
    # The last frames join the window before them or share it evenly, as a short one misjudges the noise.
    left = len(shots) - start
    limit = start + (left if left < window + _SHORTEST else min(window, (left + 1) // 2))
    for end in range(start + 1, limit):
        transform = shots[end].pose.from_previous @ transform
        travel = max(largest_shift(each, shape) for each in (transform, np.linalg.inv(transform))) / min(shape)
        is_long_enough = end - start >= _SHORTEST and len(shots) - end >= _SHORTEST
        if not travel <= (_WINDOW_TRAVEL if is_long_enough else _MOST_TRAVEL):
            return end
    return limit
