"""What was seen and not counted, for a reviewer who looks for misses."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sparsight.counting.census import GateCount
from sparsight.counting.observations import is_active
from sparsight.counting.roster import Roster
from sparsight.io.tables import Table
from sparsight.tracking.tracker import NO_TRACK

_QUIET = 5  # Frames that end a stay on a gate.


class Aside(NamedTuple):
    frame: int
    x: float
    y: float
    reason: str
    track: int = NO_TRACK
    area: float | None = None


def read_set_aside(path: Path) -> list[Aside]:
    """The strongest first."""
    frames, x, y, scores, reasons = Table(path, ["first_frame", "x", "y", "score"]).columns(texts=["reason"]).values()
    return [
        Aside(int(frames[at]), float(x[at]), float(y[at]), reasons[at]) for at in np.argsort(-scores, kind="stable")
    ]


def filtered(roster: Roster) -> Iterator[Aside]:
    for track in roster.filtered:
        own = roster.members[track.track]
        frame, x, y = roster.seen.rows[["frame", "x", "y"]][own[len(own) // 2]].item()
        yield Aside(frame, x, y, f"its {roster.objection_to(track)} is outside the limits", track.track, track.area)


def stopped_short(counted: GateCount, roster: Roster) -> Iterator[Aside]:
    """A miss is often one track that ends just before a gate, and another that begins just after it."""
    paths, gate, crossed = roster.paths, counted.gate, {each.track for each in counted.reviewed}
    starts = np.flatnonzero(paths.is_first)
    for what, ends in (("ends", np.append(starts, len(paths.points))[1:] - 1), ("begins", starts)):
        for at in roster.order[ends[gate.touches(paths.points[ends], 3 * paths.sizes[ends])]].tolist():
            track, (frame, x, y) = roster.tracks[roster.numbers[at]], roster.seen.rows[["frame", "x", "y"]][at].item()
            if track.track not in crossed and frame not in roster.seen.numbers[[0, -1]]:
                yield Aside(
                    frame, x, y, f"its track {what} near {gate.name}, without crossing", track.track, track.area
                )


def untracked(counted: GateCount, roster: Roster) -> list[Aside]:
    """Of each stay on the gate of something that is in no track, the largest row. The largest come first."""
    rows = roster.seen.rows[~is_active(roster.seen.rows) & roster.kept]
    rows = rows[counted.gate.touches(np.column_stack([rows["x"], rows["y"]]), np.sqrt(rows["area"]))]
    stays = np.cumsum(np.diff(rows["frame"], prepend=-np.inf) > _QUIET)
    order = np.argsort(-rows["area"], kind="stable")
    largest = rows[order[np.sort(np.unique(stays[order], return_index=True)[1])]]
    reason = f"it lies on {counted.gate.name}, and is in no track"
    return [
        Aside(frame, x, y, reason, area=area) for frame, x, y, area in largest[["frame", "x", "y", "area"]].tolist()
    ]
