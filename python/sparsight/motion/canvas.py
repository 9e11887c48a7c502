"""Cuts the stream into windows whose length follows the camera, each on a canvas that holds all its frames whole."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from sparsight.base.arrays import Floats
from sparsight.base.stage import Stage
from sparsight.motion.geometry import largest_shift, translation, union_box
from sparsight.motion.options import CanvasOptions
from sparsight.motion.shots import Shot

_SAMPLES = 40
_SHORTEST = 12  # Frames.
# As shares of the frame's shorter side: how far the camera may move in a window, and away from it for samples.
_WINDOW_TRAVEL, SAMPLE_TRAVEL, _MOST_TRAVEL = 0.6, 0.3, 1.5
STILL_PIXELS = 0.5


class Placement(NamedTuple):
    shot: Shot
    to_frame: Floats  # From the canvas.

    @property
    def is_unmoved(self) -> bool:
        return bool(self.to_frame.tolist() == [[1, 0, 0], [0, 1, 0], [0, 0, 1]])


class Canvas(NamedTuple):
    shape: tuple[int, int]
    members: list[Placement]
    samples: list[Placement]  # For the background: spread over the window and as far round it as the view allows.
    is_still: bool  # Then the canvas is the sensor, and nothing is warped.


class CutCanvases(Stage[Shot, Canvas]):
    name, reads = "gather", (CanvasOptions,)

    def __init__(self, options: CanvasOptions) -> None:
        self._window, self._span = options.window, max(options.span, options.window)
        self._held: list[Shot] = []
        self._start = 0  # Of the next window, in `_held`.
        self.latency = self._span + _SHORTEST

    def push(self, item: Shot) -> Iterator[Canvas]:
        if item.pose.method == "first":  # A cut starts afresh.
            yield from self.flush()
            self._held, self._start = [], 0
        self._held.append(item)
        if len(self._held) >= max(self._start + (self._window + self._span) // 2, self._span) + _SHORTEST:
            yield self._next()
            dropped = max(self._start + self._window // 2 - self._span, 0)
            del self._held[:dropped]
            self._start -= dropped

    def flush(self) -> Iterator[Canvas]:
        while self._start < len(self._held):
            yield self._next()

    def _next(self) -> Canvas:
        canvas = _lay_out(self._held, self._start, self._window, self._span)
        self._start += len(canvas.members)
        return canvas


def _lay_out(shots: list[Shot], start: int, window: int, span: int) -> Canvas:
    shape = shots[start].shape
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
            if shift > SAMPLE_TRAVEL * min(shape) and not start - _SHORTEST // 2 <= index < end + _SHORTEST // 2:
                break
            to_frame[index] = transform / transform[2, 2]
            shifts.append(shift)
    is_still = max(shifts) < STILL_PIXELS
    if is_still:
        to_frame = dict.fromkeys(to_frame, np.eye(3))
    box = union_box((np.linalg.inv(to_frame[index]) for index in range(start, end)), shape)

    def place(indices: Iterable[int]) -> list[Placement]:
        return [Placement(shots[index], to_frame[index] @ translation(box.left, box.top)) for index in indices]

    samples = np.unique(np.linspace(min(to_frame), max(to_frame), min(_SAMPLES, 2 * window)).round().astype(int))
    return Canvas(box.shape, place(range(start, end)), place(samples.tolist()), is_still)


def _window_end(shots: list[Shot], start: int, window: int) -> int:
    shape, transform = shots[start].shape, np.eye(3)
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
