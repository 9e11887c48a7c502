"""A query put to a live camera: events, as its tracks start, move, cross and end."""

from collections import Counter, deque
from collections.abc import Iterator
from statistics import median
from typing import Any

import numpy as np

from sparsight.base.arrays import Floats
from sparsight.counting.gates import Gate, Paths, gates_of, values_at
from sparsight.counting.observations import next_to_ground
from sparsight.counting.query import Query, broken_limit
from sparsight.counting.tracks import path_length
from sparsight.motion.geometry import transform_points
from sparsight.tracking.present import Present

Event = dict[str, Any]
Row = Any  # A detection or an object.

_RECENT = 150  # The rows from which a track's size and speed are taken.
_MOST_WAITING = 100  # Wavers on a gate, and crossings of a track that has not yet passed the filters.


class _Followed:
    def __init__(self, first: Row, gates: list[Gate]) -> None:
        self.first, self.is_announced = first, False
        self.recent: deque[tuple[Row, Floats]] = deque(
            maxlen=_RECENT
        )  # In the region, with their places on the ground.
        self.stays: dict[Gate, list[tuple[Row, bool]]] = {gate: [] for gate in gates}  # Since it was clear of each.
        self.crossings: deque[tuple[Gate, str, Row]] = deque(maxlen=_MOST_WAITING)

    def area(self) -> float:
        return float(median([row.area for row, _ in self.recent] or [self.first.area]))

    def motion(self) -> tuple[float, float | None]:
        """Its speed in pixels a frame, and in pixels a second."""
        first, last, length = (
            self.recent[0][0],
            self.recent[-1][0],
            path_length(np.array([at for _, at in self.recent])),
        )
        seconds = (last.time_s or 0) - (first.time_s or 0)
        return length / max(last.frame - first.frame, 1), length / seconds if seconds else None


class Alerts:
    """A track is announced while it passes the filters, by what it has done so far."""

    def __init__(self, query: Query, shape: tuple[int, ...], has_times: bool) -> None:
        query.check(shape, has_times)
        self._query, self._limits, self._shape = query, query.limits(), shape
        self._gates, self._region = gates_of(query, shape, {}), query.region(shape)
        self._tracks: dict[int, _Followed] = {}
        self._to_ground: Floats = np.eye(3)
        self.announced = 0
        self.counts = Counter({f"{gate.name} {way}": 0 for gate in self._gates for way in gate.directions})

    def push(self, present: Present[Row]) -> Iterator[Event]:
        self._to_ground = next_to_ground(self._to_ground, present.pose.from_previous, self._shape)
        for row in present.earlier:
            self._follow(row)
        for row in present.rows:
            yield from self._news(self._follow(row), row)
        yield from self.end_all_but(present.open_tracks)

    def end_all_but(self, open_tracks: set[int]) -> Iterator[Event]:
        for number in sorted(self._tracks.keys() - open_tracks):
            track = self._tracks.pop(number)
            if track.is_announced:
                for gate in self._gates:
                    self._settle(track, gate)
                yield from self._crossings(track)
                yield self._event("end", track.recent[-1][0]) | {"first_frame": track.first.frame}

    def _follow(self, row: Row) -> _Followed:
        track = self._tracks.get(row.track) or self._tracks.setdefault(row.track, _Followed(row, self._gates))
        place = np.array([[row.x, row.y]])
        if self._is_in_region(row):
            track.first = track.first if track.recent else row
            track.recent.append((row, transform_points(self._to_ground, place)[0]))
        size = np.array([track.area() ** 0.5]) if self._gates else np.zeros(0)
        for gate, stay in track.stays.items():
            distance = gate.distance(place)[0]
            # Only where it changes sides matters, and only whether it does so an odd number of times.
            if len(stay) > 2 and stay[-2][1] == stay[-1][1] == (distance > 0):
                stay.pop()
            elif len(stay) > _MOST_WAITING:
                del stay[_MOST_WAITING // 2 : _MOST_WAITING // 2 + 4]
            stay.append((row, distance > 0))
            if abs(distance) >= gate.margin(size)[0]:
                self._settle(track, gate)
        return track

    def _settle(self, track: _Followed, gate: Gate) -> None:
        """It is clear of the gate, or has ended there."""
        stay = track.stays[gate]
        if len({side for _, side in stay}) > 1:
            rows, sizes = [row for row, _ in stay], np.full(len(stay), track.area() ** 0.5)
            passes = gate.passes(Paths(np.array([(row.x, row.y) for row in rows]), np.arange(len(rows)) == 0, sizes))
            for at, side in zip(passes.at.tolist(), passes.is_positive.tolist(), strict=True):
                if self._is_in_region(rows[at]) or self._is_in_region(rows[at - 1]):
                    track.crossings.append((gate, gate.directions[side], rows[at]))
        del stay[:-1]

    def _news(self, track: _Followed, row: Row) -> Iterator[Event]:
        if not track.recent:
            return
        is_in_region, passes = track.recent[-1][0] is row, self._passes(track)
        if is_in_region and (passes or track.is_announced):
            kind = "end" if not passes else "update" if track.is_announced else "start"
            self.announced, track.is_announced = self.announced + (kind == "start"), passes
            scale, speed = self._query.scale, track.motion()[1] if self._query.scale else None
            yield self._event(kind, row) | ({"speed_m_s": speed and round(scale * speed, 3)} if scale else {})
        if track.is_announced:
            yield from self._crossings(track)

    def _passes(self, track: _Followed) -> bool:
        if not self._limits:
            return True
        first, last = track.first, track.recent[-1][0]
        duration = last.frame - first.frame if last.time_s is None else last.time_s - first.time_s
        return not broken_limit(self._limits, track.area(), track.motion()[0], duration)

    def _crossings(self, track: _Followed) -> Iterator[Event]:
        while track.crossings:
            gate, direction, row = track.crossings.popleft()
            self.counts[key := f"{gate.name} {direction}"] += 1
            yield self._event("crossing", row) | {"gate": gate.name, "direction": direction, "count": self.counts[key]}

    def _is_in_region(self, row: Row) -> bool:
        return not (self._query.include or self._query.exclude) or bool(
            values_at(self._region, np.array([row.x, row.y]))
        )

    def _event(self, kind: str, row: Row) -> Event:
        event = {"event": kind, "track": row.track, "frame": row.frame, "time_s": row.time_s and round(row.time_s, 4)}
        event |= {"x": round(row.x, 2), "y": round(row.y, 2)}
        event |= {name: getattr(row, name) for name in ("left", "top", "width", "height", "area", "bridged")}
        if hasattr(row, "confidence"):
            event["confidence"] = round(row.confidence, 3)
        return event | ({"clock": self._query.clock_at(row.time_s)} if self._query.clock else {})
