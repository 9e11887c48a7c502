"""One row for each track."""

from typing import NamedTuple

import numpy as np

from sparsight.base.arrays import Array, Floats
from sparsight.counting.observations import Observations

_SPEED_STEP = 2.0  # Pixels. Shorter steps are mostly the noise in the position.


class Track(NamedTuple):
    """One row of tracks.csv.

    Attributes:
        track: Its number, from 1.
        first_frame: Its first.
        last_frame: Its last.
        time_s: Of its first frame.
        duration_s: To its last.
        detections: Its rows.
        bridged: Those of them that were not seen.
        speed: The mean over the ground, in pixels a frame.
        mean_score: Of the rows that are not bridged. Objects of `segment` have none.
        area: The median, in pixels.
        first_x: Where it begins, in that frame.
        first_y: The same.
        last_x: Where it ends, in that frame.
        last_y: The same.
        confidence: From 0 to 1, for a track of `detect`. The default reports from 0.5 up.
    """

    track: int
    first_frame: int
    last_frame: int
    time_s: float | None
    duration_s: float | None
    detections: int
    bridged: int
    speed: float
    mean_score: float | None
    area: float
    first_x: float
    first_y: float
    last_x: float
    last_y: float
    confidence: float | None


def describe(rows: Array, seen: Observations) -> Track:
    (first, *_), (last, *_), real = rows[0].item(), rows[-1].item(), rows[rows["bridged"] == 0]
    start, end = seen.time_of(first), seen.time_of(last)
    return Track(
        int(rows["track"][0]),
        first,
        last,
        start,
        None if start is None or end is None else end - start,
        len(rows),
        len(rows) - len(real),
        _length(seen.on_ground(rows)) / max(last - first, 1),
        float(real["score"].mean()) if np.isfinite(real["score"]).any() else None,
        float(np.median(rows["area"])),
        float(rows["x"][0]),
        float(rows["y"][0]),
        float(rows["x"][-1]),
        float(rows["y"][-1]),
        float(rows["confidence"].max()) if np.isfinite(rows["confidence"]).all() else None,
    )


def _length(path: Floats) -> float:
    places = (path[:, 0] + 1j * path[:, 1]).tolist()
    length, corner = 0.0, places[0]
    for place in places:
        if abs(place - corner) >= _SPEED_STEP:
            length, corner = length + abs(place - corner), place
    return float(length + abs(places[-1] - corner))
