"""How many, which way and when: a query put to the observations."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sparsight.base.arrays import Array, Floats, Mask
from sparsight.base.errors import require
from sparsight.counting.gates import Gate, gates_of, values_at
from sparsight.counting.observations import Observations, by_track
from sparsight.counting.query import Query
from sparsight.counting.tracks import Track, describe
from sparsight.tracking.tracker import NO_TRACK

USUAL_FPS = 30  # Stands in for the unknown rate wherever a length is set in seconds.
_QUIET_S, _LONGEST_EVENT_S = 2, 60
_MOST_INTERVALS = 1_000_000


class Crossing(NamedTuple):
    """One row of crossings.csv.

    Attributes:
        track: Its number.
        frame: The first past the gate.
        time_s: That frame's time.
        direction: "left", "right", "up", "down", "in" or "out".
        gate: Such as "line 1" or "zone 2".
        x: The column in that frame.
        y: The row.
    """

    track: int
    frame: int
    time_s: float | None
    direction: str
    gate: str
    x: float
    y: float


class Total(NamedTuple):
    """One row of counts.csv: one gate in one direction, over one interval.

    Attributes:
        frame: The interval's first.
        time_s: Its start.
        gate: Such as "line 1".
        direction: Such as "left".
        crossings: How many.
    """

    frame: int
    time_s: float | None
    gate: str
    direction: str
    crossings: int


class Event(NamedTuple):
    """One row of events.csv: a stretch with activity.

    Attributes:
        event: Its number, from 1.
        first_frame: With activity.
        last_frame: The same.
        time_s: Of its first frame.
        duration_s: To its last.
        tracks: How many it holds.
        crossings: The same.
        busiest_frame: The one with the most rows.
    """

    event: int
    first_frame: int
    last_frame: int
    time_s: float | None
    duration_s: float | None
    tracks: int
    crossings: int
    busiest_frame: int


@dataclass(frozen=True)
class Answers:
    """What a query gives.

    Attributes:
        tracks: Those that pass its regions and limits.
        crossings: In order of frame.
        totals: By interval, gate and direction.
        events: The stretches with activity.
        counts: By gate and direction, over the whole footage.
        kept: Which of the job's rows pass.
        gates: The lines and zones.
    """

    tracks: list[Track]
    crossings: list[Crossing]
    totals: list[Total]
    events: list[Event]
    counts: dict[tuple[str, str], int]
    kept: Mask
    gates: list[Gate]

    def __repr__(self) -> str:
        counts = "".join(f", {' '.join(key)}: {count}" for key, count in self.counts.items())
        return f"<Answers: {len(self.tracks)} tracks in {len(self.events)} events{counts}>"


def answer(seen: Observations, query: Query) -> Answers:
    query.check(seen.shape, seen.has_times)
    places = np.column_stack([seen.rows["x"], seen.rows["y"]])
    kept = values_at(query.region(seen.shape), places) if query.include or query.exclude else np.ones(len(places), bool)
    gates, tracks, crossings, limits = gates_of(query, seen.shape), [], [], query.limits()
    if limits:
        low, high = limits.get("area", (0, np.inf))
        fits = (seen.rows["area"] >= low) & (seen.rows["area"] <= high) & (limits.keys() == {"area"})
        kept &= fits | (seen.rows["track"] != NO_TRACK)
    for whole in by_track(seen.rows):
        if not kept[whole].any():
            continue
        track = describe(seen.rows[whole[kept[whole]]], seen)
        duration = track.last_frame - track.first_frame if track.duration_s is None else track.duration_s
        measures = {"area": track.area, "speed": track.speed, "duration": duration}
        if not all(low <= measures[name] <= high for name, (low, high) in limits.items()):
            kept[whole] = False
            continue
        tracks.append(track)
        for gate in gates:
            for at, direction in gate.crossings(places[whole], track.area**0.5):
                if kept[whole[at]] or kept[whole[at - 1]]:
                    frame = int(seen.rows["frame"][whole[at]])
                    crossings.append(
                        Crossing(
                            track.track, frame, seen.time_of(frame), direction, gate.name, *places[whole[at]].tolist()
                        )
                    )
    crossings.sort(key=lambda crossing: crossing.frame)
    tally = Counter((crossing.gate, crossing.direction) for crossing in crossings)
    counts = {(gate.name, direction): tally[gate.name, direction] for gate in gates for direction in gate.directions}
    totals = _totals(crossings, list(counts), seen, query.interval)
    return Answers(tracks, crossings, totals, _events(seen.rows[kept], crossings, seen), counts, kept, gates)


def seconds_of(seen: Observations) -> Floats:
    return seen.times if seen.has_times else seen.numbers / USUAL_FPS


def _totals(
    crossings: list[Crossing], keys: list[tuple[str, str]], seen: Observations, interval: float | None
) -> list[Total]:
    clock, interval = (seen.times, interval or 60) if seen.has_times else (seen.numbers, interval or 1000)
    slots = np.floor(clock / interval + 1e-9).astype(int)
    require(slots[-1] - slots[0] < _MOST_INTERVALS, f"an interval of {interval} gives too many rows; make it longer")
    tally = Counter((slots[np.searchsorted(seen.numbers, each.frame)], each.gate, each.direction) for each in crossings)
    return [
        Total(
            int(seen.numbers[np.searchsorted(slots, slot)]),
            slot * interval if seen.has_times else None,
            *key,
            tally[slot, *key],
        )
        for slot in range(slots[0], slots[-1] + 1)
        if keys
        for key in keys
    ]


def _events(rows: Array, crossings: list[Crossing], seen: Observations) -> list[Event]:
    """A quiet spell ends an event. So does a minute's length, so that each can be looked at."""
    # Of the detections of a method that makes no tracks, all count.
    is_unlinked = (rows["track"] == NO_TRACK) & np.isnan(rows["score"])
    rows = rows[~is_unlinked]
    frames, starts, counts = np.unique(rows["frame"], return_index=True, return_counts=True)
    seconds, firsts = seconds_of(seen)[np.searchsorted(seen.numbers, frames)].tolist(), [0]
    for at in range(1, len(frames)):
        if seconds[at] - seconds[at - 1] > _QUIET_S or seconds[at] - seconds[firsts[-1]] >= _LONGEST_EVENT_S:
            firsts.append(at)
    crossed, events = np.array([crossing.frame for crossing in crossings]), []
    for number, members in enumerate(np.split(np.arange(len(frames)), firsts[1:]) if len(frames) else [], 1):
        first, last = int(frames[members[0]]), int(frames[members[-1]])
        busiest = members[counts[members] == counts[members].max()]
        tracks = np.unique(rows["track"][starts[members[0]] : starts[members[-1]] + counts[members[-1]]])
        duration = seconds[members[-1]] - seconds[members[0]] if seen.has_times else None
        passed = int(np.searchsorted(crossed, last, "right") - np.searchsorted(crossed, first))
        events.append(
            Event(
                number,
                first,
                last,
                seen.time_of(first),
                duration,
                int((tracks != NO_TRACK).sum()),
                passed,
                int(frames[busiest[len(busiest) // 2]]),
            )
        )
    return events
