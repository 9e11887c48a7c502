"""Turns each frame's candidates into tracks, and releases each frame after a fixed delay."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Generic, NamedTuple, TypeVar

from sparsight._native import core
from sparsight.base.arrays import Array, Floats
from sparsight.base.stage import Stage

Payload = TypeVar("Payload")

NO_TRACK = -1
CANDIDATE = core.CANDIDATE  # The fields of track/candidate.h.
_LONGEST_PATH = 40  # How far back a new track reaches.


class Sighting(NamedTuple, Generic[Payload]):
    frame: int
    candidates: Array
    from_previous: Floats  # The camera's move since the last sighting.
    slack: float  # The doubt about that move, in pixels.
    payload: Payload  # Comes back with the frame's points.


class Rules(NamedTuple):
    max_speed: float  # Pixels a frame.
    max_gap: int  # The sightings that a track may miss. They are bridged.
    confirm: float  # The sum of evidence that makes a path a track.
    delay: int  # Sightings.
    accept: Callable[[Array], bool]  # Is given a track's recent points, with the fields of PastPoint in tracker.h.


class Tracker(Stage[Sighting[Payload], tuple[Payload, Array]]):
    """A track is reported once it has passed the rules, and then from its start, as far as the delay reaches.

    A frame's points have the fields of TrackPoint in tracker.h.
    """

    name = "track"

    def __init__(self, rules: Rules) -> None:
        self._core = core.Tracker(rules.max_speed, rules.max_gap, rules.confirm, _LONGEST_PATH, rules.delay)
        self._accept, self.latency = rules.accept, max(rules.delay, _LONGEST_PATH)
        self._waiting: deque[Payload] = deque()

    def push(self, item: Sighting[Payload]) -> Iterator[tuple[Payload, Array]]:
        self._core.push(item.frame, item.candidates, item.from_previous.ravel().tolist(), item.slack)
        self._waiting.append(item.payload)
        if self._core.is_due():
            yield self._waiting.popleft(), self._core.release(self._accept)

    def flush(self) -> Iterator[tuple[Payload, Array]]:
        while self._waiting:
            yield self._waiting.popleft(), self._core.release(self._accept)
