"""Time in frames of the camera, so that frames which were dropped still count."""

from collections import deque
from statistics import median_low

from sparsight.base.frame import Frame

_REMEMBERED = 15  # Intervals.
_DROPPED = 1.7  # Of the usual interval. Timestamps jitter by less.


class Pace:
    def __init__(self) -> None:
        self._last: tuple[int, float | None] | None = None
        self._intervals: deque[float] = deque(maxlen=_REMEMBERED)
        self._tick = 0

    def tick(self, frame: Frame) -> int:
        """From 0 at the first frame that it is given."""
        (index, time), self._last = self._last or (frame.index, None), (frame.index, frame.time_s)
        passed = frame.index - index
        if time is not None and frame.time_s is not None and frame.time_s > time and passed > 0:
            self._intervals.append((frame.time_s - time) / passed)
            if (usual := (frame.time_s - time) / median_low(self._intervals)) > passed - 1 + _DROPPED:
                passed = round(usual)
        self._tick += passed
        return self._tick
