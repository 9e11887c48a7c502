"""The crossings of one gate: as the tracks give them, and as a review has judged them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sparsight.counting.corrections import Edit
from sparsight.counting.doubts import weigh_doubts
from sparsight.counting.gates import DIRECTIONS, Gate, Passes
from sparsight.counting.observations import Observations
from sparsight.counting.roster import Roster

ACCEPTED, REJECTED, ADDED = "accepted", "rejected", "added"
_SAME_CROSSING_S = 2  # A verdict follows its crossing so far when the gate is moved.


class Crossing(NamedTuple):
    """One row of crossings.csv.

    Attributes:
        track: Its number; or -1 for one that was added in a review, with no track.
        frame: The first past the gate.
        time_s: That frame's time.
        direction: "left", "right", "up", "down", "in" or "out".
        gate: Its name, such as "line 1" or "zone 2".
        x: The column in that frame.
        y: The row.
        area: Its track's median, in pixels.
        sureness: From 0 to 1. It ranks the crossings for a review, and is no probability.
        doubt: What lowers that most.
        review: "accepted", "added", or nothing.
    """

    track: int
    frame: int
    time_s: float | None
    direction: str
    gate: str
    x: float
    y: float
    area: float | None = None
    sureness: float = 1
    doubt: str = ""
    review: str = ""


def crossings_of(gate: Gate, roster: Roster) -> list[Crossing]:
    passes, seen = gate.passes(roster.paths), roster.seen
    is_seen = roster.in_region[roster.order[passes.at]] | roster.in_region[roster.order[passes.at - 1]]
    passes = Passes(*(column[is_seen] for column in passes))
    positions = roster.order[passes.at]
    rows, tracks = seen.rows[positions], [roster.tracks[number] for number in roster.numbers[positions].tolist()]
    columns = np.searchsorted(seen.numbers, rows["frame"]), passes.is_positive, rows["x"], rows["y"]
    return [
        Crossing(
            track.track,
            seen.frames[at].frame,
            seen.frames[at].time_s,
            gate.directions[side],
            gate.name,
            x,
            y,
            track.area,
            *doubt,
        )
        for track, doubt, at, side, x, y in zip(
            tracks, weigh_doubts(passes, tracks, roster), *(each.tolist() for each in columns), strict=True
        )
    ]


def judged(found: Sequence[Crossing], gate: Gate, verdicts: Sequence[Edit], seen: Observations) -> list[Crossing]:
    """The rejected ones stay in the list, marked. A verdict whose crossing is gone does nothing."""
    crossings, alike, concerned = list(found), defaultdict(list), {verdict.track for verdict in verdicts}
    for at, crossing in enumerate(found):
        if crossing.track in concerned:
            alike[crossing.track, crossing.direction].append(at)

    def seconds(frame: int) -> float:
        return float(seen.seconds[min(int(np.searchsorted(seen.numbers, frame)), len(seen.numbers) - 1)])

    def offset(crossing: Crossing, verdict: Edit) -> tuple[float, float]:
        return abs(seconds(crossing.frame) - seconds(verdict.frame)), abs(crossing.x - verdict.x) + abs(
            crossing.y - verdict.y
        )

    for verdict in verdicts:
        # A line that is turned changes the names of its directions, and not their sides.
        direction = gate.directions[any(verdict.direction == positive for _, positive in DIRECTIONS)]
        rivals = alike[verdict.track, direction]
        if verdict.action == "add":
            rivals.append(len(crossings))
            place = verdict.frame, seen.time_of(verdict.frame), direction, gate.name, verdict.x, verdict.y
            crossings.append(Crossing(verdict.track, *place, review=ADDED))
        elif rivals:
            (delay, _), at = min((offset(crossings[at], verdict), at) for at in rivals)
            if delay <= _SAME_CROSSING_S:
                review = REJECTED if verdict.action == "reject" else ACCEPTED if at < len(found) else ADDED
                crossings[at] = crossings[at]._replace(review=review)
    return crossings
