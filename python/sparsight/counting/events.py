"""The stretches of the footage in which something happens."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sparsight.base.arrays import Array
from sparsight.counting.crossings import Crossing
from sparsight.counting.observations import Observations, is_active
from sparsight.tracking.tracker import NO_TRACK

_QUIET_S, _LONGEST_EVENT_S = 2, 60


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


def events_of(rows: Array, crossings: Sequence[Crossing], seen: Observations) -> list[Event]:
    """A quiet spell ends an event. So does a minute's length, so that each can be looked at."""
    rows = rows[["frame", "track"]][is_active(rows)]
    frames, starts, counts = np.unique(rows["frame"], return_index=True, return_counts=True)
    seconds, firsts = seen.seconds[np.searchsorted(seen.numbers, frames)].tolist(), [0]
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
