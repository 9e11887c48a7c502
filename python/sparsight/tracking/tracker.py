"""Turns each frame's candidates into tracks, and releases each frame after a fixed delay."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from sparsight._native import core
from sparsight.base.arrays import Array, Floats
from sparsight.base.stage import Stage
from sparsight.tracking.options import speed_limit

NO_TRACK = -1
CANDIDATE = core.CANDIDATE  # The fields of track/candidate.h.
_LONGEST_PATH = 40  # How far back a new track reaches.


class Sighting[Payload](NamedTuple):
    tick: int  # From a Pace.
    candidates: Array
    from_previous: Floats  # The camera's move since the last sighting.
    payload: Payload  # Comes back with the frame's points.
    slack: float = 0  # The doubt about the camera's move, in pixels.
    is_cut: bool = False


class Rules(NamedTuple):
    max_speed: float | None  # Pixels a frame.
    max_gap: int  # The sightings that a track may miss. They are bridged.
    confirm: float  # The sum of evidence that makes a path a track.
    delay: int  # Sightings.
    judge: core.TargetJudge


class Tracker[Payload](Stage[Sighting[Payload], tuple[Payload, Array]]):
    """A track is reported once it has passed the rules, and then from its start, as far as the delay reaches.

    A frame's points have the fields of TrackPoint in tracker.h.
    """

    name, latency = "track", _LONGEST_PATH

    def __init__(self, rules: Rules, shape: tuple[int, ...]) -> None:
        speed, gap, confirm, delay, self._judge = rules
        self._core = core.Tracker(speed_limit(speed, shape), gap, confirm, _LONGEST_PATH, delay, shape[1], shape[0])
        self.latency = max(delay, _LONGEST_PATH)
        self._waiting: deque[Payload] = deque()

    def push(self, item: Sighting[Payload]) -> Iterator[tuple[Payload, Array]]:
        self._advance(item)
        self._waiting.append(item.payload)
        if self._core.is_due():
            yield self._waiting.popleft(), self._core.release(self._judge)

    def at_once(self, item: Sighting[Payload]) -> Array:
        """In place of `push`, for a live camera."""
        self._advance(item)
        return self._core.present(self._judge)

    def _advance(self, item: Sighting[Payload]) -> None:
        self._core.push(item.tick, item.candidates, item.from_previous.ravel().tolist(), item.slack, item.is_cut)

    def flush(self) -> Iterator[tuple[Payload, Array]]:
        while self._waiting:
            yield self._waiting.popleft(), self._core.release(self._judge)
