"""Turns each frame's candidate points into tracks, and releases each frame after a fixed delay."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Generic, NamedTuple, TypeVar

from sparsight._native import core
from sparsight.arrays import Floats

Payload = TypeVar("Payload")

_LONGEST_PATH = 40  # How far back a new track reaches.


class Sighting(NamedTuple):
    """One frame's candidates."""

    frame: int
    points: Floats  # Rows of x, y, the variance of these, evidence, strength, and any further columns.
    from_previous: Floats  # The camera's move since the last sighting.
    slack: float  # The doubt about that move, in pixels.


class TrackPoint(NamedTuple):
    track: int
    x: float
    y: float
    bridged: bool
    candidate: list[float]  # Its row; where a gap is bridged, the row that ends the gap.


class History(NamedTuple):
    """The recent points of a track."""

    steps: Floats  # Counted in sightings.
    points: Floats  # Its candidates' rows.
    travel: Floats  # Its own motion, summed: its path with the camera's taken out.


class Rules(NamedTuple):
    max_speed: float  # Pixels a frame.
    max_gap: int  # The sightings that a track may miss. They are bridged.
    confirm: float  # The sum of evidence that makes a path a track.
    delay: int  # Sightings.
    accept: Callable[[History], bool]


class Tracker(Generic[Payload]):
    """A track is reported once it has passed the rules, and then from its start, as far as the delay reaches."""

    def __init__(self, rules: Rules) -> None:
        self._core = core.Tracker(rules.max_speed, rules.max_gap, rules.confirm, _LONGEST_PATH, rules.delay)
        self._accept = rules.accept
        self._waiting: deque[Payload] = deque()

    def push(self, sighting: Sighting, payload: Payload) -> Iterator[tuple[Payload, list[TrackPoint]]]:
        """Yields the frame that has now waited long enough, if there is one."""
        self._core.push(sighting.frame, sighting.points, sighting.from_previous.ravel().tolist(), sighting.slack)
        self._waiting.append(payload)
        if self._core.is_due():
            yield self._release()

    def finish(self) -> Iterator[tuple[Payload, list[TrackPoint]]]:
        while self._waiting:
            yield self._release()

    def _release(self) -> tuple[Payload, list[TrackPoint]]:
        points = self._core.release(lambda rows: self._accept(History(rows[:, 0], rows[:, 3:], rows[:, 1:3])))
        return self._waiting.popleft(), list(map(TrackPoint._make, points))
