"""Turns each frame's candidate points into tracks, and releases each frame after a fixed delay."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from sparsight._native import core
from sparsight.arrays import Floats

Payload = TypeVar("Payload")

_LONGEST_PATH = 40  # How far back a new track reaches.
_JUDGE_EVERY = 16  # Sightings.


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


@dataclass(slots=True)
class _Track:
    rows: deque[tuple[float, ...]]  # The step, the travel's x and y, and then the candidate.
    judged_to: float = -1
    next_judgement: int = 0
    is_accepted: bool = False
    number: int | None = None  # Given on first release, so that the numbers users see have no gaps.


@dataclass(slots=True)
class _Step(Generic[Payload]):
    frame: int
    candidates: Floats
    camera: list[float]
    payload: Payload
    points: list[tuple[_Track, float, float, bool, list[float]]] = field(default_factory=list)

    def carry(self, x: float, y: float) -> tuple[float, float]:
        """Where a place in the step before now lies. In plain floats, as this runs for every point of every track."""
        a, b, c, d, e, f, g, h, i = self.camera
        depth = g * x + h * y + i
        return (a * x + b * y + c) / depth, (d * x + e * y + f) / depth


class Tracker(Generic[Payload]):
    """A track is reported once it has passed the rules, and then from its start, as far as the delay reaches."""

    def __init__(self, rules: Rules) -> None:
        self._linker = core.Linker(rules.max_speed, rules.max_gap, rules.confirm, _LONGEST_PATH)
        self._delay = max(rules.delay, _LONGEST_PATH, rules.max_gap + 2)
        self._accept = rules.accept
        self._steps: deque[_Step[Payload]] = deque()
        self._tracks: dict[int, _Track] = {}
        self._released = self._numbered = 0

    def push(self, sighting: Sighting, payload: Payload) -> Iterator[tuple[Payload, list[TrackPoint]]]:
        """Yields the frame that has now waited long enough, if there is one."""
        elapsed = sighting.frame - self._steps[-1].frame if self._steps else 1
        camera = sighting.from_previous.ravel().tolist()
        self._steps.append(_Step(sighting.frame, sighting.points, camera, payload))
        for key, step, index in self._linker.advance(sighting.points[:, :5], camera, elapsed, sighting.slack):
            track = self._tracks.get(key) or self._tracks.setdefault(key, _Track(deque(maxlen=2 * self._delay)))
            self._extend(track, step, index)
        for ended in self._tracks.keys() - self._linker.live_tracks():
            del self._tracks[ended]
        if len(self._steps) > self._delay:
            yield self._release()

    def finish(self) -> Iterator[tuple[Payload, list[TrackPoint]]]:
        while self._steps:
            yield self._release()

    def _extend(self, track: _Track, step: int, index: int) -> None:
        now = self._steps[step - self._released]
        candidate = now.candidates[index].tolist()
        travel_x = travel_y = 0.0
        if track.rows:
            last_step, travel_x, travel_y, x, y = track.rows[-1][:5]
            first = int(last_step) - self._released
            carried = []  # The place on the ground where it last was, in each step since.
            for position in range(first + 1, step - self._released + 1):
                x, y = self._steps[position].carry(x, y)
                carried.append((self._steps[position], x, y))
            dx, dy, since = candidate[0] - x, candidate[1] - y, self._steps[first].frame
            travel_x, travel_y = travel_x + dx, travel_y + dy
            for between, x, y in carried[:-1]:
                share = (between.frame - since) / (now.frame - since)
                between.points.append((track, x + share * dx, y + share * dy, True, candidate))
        now.points.append((track, candidate[0], candidate[1], False, candidate))
        track.rows.append((step, travel_x, travel_y, *candidate))

    def _is_accepted(self, track: _Track) -> bool:
        """Asked as late as can be, when a row is due, and so with all the hindsight that the delay gives."""
        if not track.is_accepted and self._released >= track.next_judgement and track.rows[-1][0] > track.judged_to:
            rows = np.array(track.rows)
            track.is_accepted = self._accept(History(rows[:, 0], rows[:, 3:], rows[:, 1:3]))
            track.judged_to, track.next_judgement = rows[-1, 0], self._released + _JUDGE_EVERY
        return track.is_accepted

    def _release(self) -> tuple[Payload, list[TrackPoint]]:
        step, points = self._steps.popleft(), []
        self._released += 1
        for track, x, y, bridged, candidate in step.points:
            if self._is_accepted(track):
                if track.number is None:
                    self._numbered = track.number = self._numbered + 1
                points.append(TrackPoint(track.number, x, y, bridged, candidate))
        return step.payload, sorted(points)
