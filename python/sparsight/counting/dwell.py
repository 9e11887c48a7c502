"""The time that tracks spend in a zone."""

from typing import NamedTuple

import numpy as np

from sparsight.counting.gates import Zone, values_at
from sparsight.counting.roster import Roster


class Dwell(NamedTuple):
    """One row of dwell.csv: one track in one zone, over all its visits.

    Attributes:
        zone: Its name.
        track: Its number.
        first_frame: The first with its centre in the zone.
        last_frame: The last.
        time_s: Of its first frame.
        duration_s: The time that it spent inside.
        frames: The same in frames.
    """

    zone: str
    track: int
    first_frame: int
    last_frame: int
    time_s: float | None
    duration_s: float | None
    frames: int


def dwell_in(zone: Zone, roster: Roster) -> list[Dwell]:
    seen = roster.seen
    inside = roster.order[values_at(zone.mask, roster.paths.points) & roster.in_region[roster.order]]
    frames, (tracks, starts, counts) = (
        seen.rows["frame"][inside],
        np.unique(roster.numbers[inside], return_index=True, return_counts=True),
    )
    # A frame lasts until the next, and the last as long as the one before.
    gaps = np.diff(seen.seconds)
    lengths = np.append(gaps, gaps[-1] if len(gaps) else 0)[np.searchsorted(seen.numbers, frames)]
    columns = tracks, frames[starts], frames[starts + counts - 1], np.add.reduceat(lengths, starts), counts
    return [
        Dwell(zone.name, track, first, last, seen.time_of(first), seconds if seen.has_times else None, count)
        for track, first, last, seconds, count in zip(*(each.tolist() for each in columns), strict=True)
    ]
