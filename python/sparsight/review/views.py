"""What the review page is told of a result. It draws these, and counts nothing itself."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from sparsight.base.frame import USUAL_FPS
from sparsight.counting.census import GateCount
from sparsight.counting.crossings import ADDED, Crossing
from sparsight.counting.observations import boxes_of
from sparsight.counting.roster import Roster
from sparsight.review import aside
from sparsight.review.aside import Aside
from sparsight.review.desk import Desk
from sparsight.review.drawing import track_colour

Json = dict[str, Any]

PAGE = 12  # Cards.
_BINS = 300
_LEAST_CROP = 48


def state(desk: Desk) -> Json:
    seen, roster = desk.census.seen, desk.roster
    first, last, seconds = seen.frames[0].frame, seen.frames[-1].frame, seen.seconds[-1] - seen.seconds[0]
    return {
        "version": desk.version,
        "width": seen.shape[1],
        "height": seen.shape[0],
        "first": first,
        "last": last,
        "fps": (last - first) / seconds if seconds > 0 else USUAL_FPS,
        "tracks": [len(desk.census.automatic.tracks), len(roster.tracks)],
        "gates": [_gate(each, first, last) for each in desk.counted],
        "edits": len(desk.edits),
        "log": [str(edit) for edit in desk.edits[::-1][:200]],
    }


def _gate(counted: GateCount, first: int, last: int) -> Json:
    kept = counted.corrected
    automatic, corrected = counted.by_direction(counted.automatic), counted.by_direction(kept)
    return {
        "sketch": counted.gate.sketch._asdict(),
        "outlines": [each.tolist() for each in counted.gate.outlines()],
        "totals": [[direction, automatic[direction], corrected[direction]] for direction in automatic],
        "reviews": Counter(each.review or "unseen" for each in counted.reviewed),
        "busy": np.histogram([each.frame for each in kept], _BINS, (first, last + 1))[0].tolist(),
    }


def stretch(desk: Desk, first: int, last: int) -> Json:
    """For each frame: its time, the transform to it from the ground, and its rows. And each gate's crossings."""
    seen, query = desk.census.seen, desk.census.query
    rows, frames = desk.roster.rows(seen.rows_between(first, last)), dict[int, Json]()
    for at in range(*np.searchsorted(seen.numbers, [first, last + 1])):
        row, from_ground = seen.frames[at], np.linalg.inv(seen.to_ground[at])[:2].ravel().tolist()
        frames[row.frame] = {"time": query.moment(row.frame, row.time_s), "fromGround": from_ground, "rows": []}
    columns = rows[["frame", "track", "bridged", "x", "y"]], boxes_of(rows).round(1), seen.on_ground(rows).round(1)
    for (frame, track, bridged, x, y), box, ground in zip(*(each.tolist() for each in columns), strict=True):
        frames[frame]["rows"].append(
            {"track": track, "bridged": bridged > 0, "x": x, "y": y, "box": box, "ground": ground}
        )
    return {
        "frames": frames,
        "colours": {track: "#{:02x}{:02x}{:02x}".format(*track_colour(track)) for track in set(rows["track"].tolist())},
        "crossings": {
            each.gate.key: [one._asdict() for one in each.reviewed if first <= one.frame <= last]
            for each in desk.counted
        },
    }


def crossings(desk: Desk, key: str, order: str, page: int) -> Json:
    """A verdict does not move a crossing in the list, so that the reviewer keeps the place."""
    rank = (
        (lambda each: each.frame)
        if order == "time"
        else (lambda each: (each.review == ADDED, each.sureness, each.frame))
    )
    return _cards(sorted(desk.at_gate(key).reviewed, key=rank), page, desk.roster)


def set_aside(desk: Desk, key: str, page: int) -> Json:
    roster, near = desk.roster, list[Aside]()
    if key:
        near = [*aside.stopped_short(desk.at_gate(key), roster), *aside.untracked(desk.at_gate(key), roster)]
    return _cards([*near, *aside.filtered(roster), *desk.set_aside], page, roster)


def _cards(items: Sequence[Crossing] | Sequence[Aside], page: int, roster: Roster) -> Json:
    page = max(min(page, (len(items) - 1) // PAGE), 0)
    cards = [each._asdict() | _close_up(each, roster) for each in items[page * PAGE : (page + 1) * PAGE]]
    return {"total": len(items), "page": page, "size": PAGE, "cards": cards}


def _close_up(item: Crossing | Aside, roster: Roster) -> Json:
    """Its box, and a square of the frame round that."""
    seen = roster.seen
    rows = seen.rows[seen.rows_between(item.frame, item.frame)]
    boxes = boxes_of(rows[(rows["x"] == item.x) & (rows["y"] == item.y)])
    reach = 2.2 * boxes[0, 2:].max() if len(boxes) else min(seen.shape) / 4
    side = int(min(max(reach, _LEAST_CROP), *seen.shape))
    corner = np.clip(np.rint([item.x - side / 2, item.y - side / 2]), 0, np.subtract(seen.shape[::-1], side))
    return {
        "time": roster.query.moment(item.frame, seen.time_of(item.frame)),
        "box": boxes[0].tolist() if len(boxes) else None,
        "crop": [*corner.astype(int).tolist(), side],
    }


def usual_step(desk: Desk) -> float:
    """How much further the tracks go in a frame than their own size."""
    tracks = desk.census.automatic.tracks.values()
    return max(float(np.median([each.speed - each.area**0.5 / 2 for each in tracks])), 0) if tracks else 0
