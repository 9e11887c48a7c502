"""One row for each track."""

from math import isnan, nan
from statistics import median
from typing import NamedTuple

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
        speed_m_s: In metres a second, if the query has a scale.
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
    speed_m_s: float | None = None


def describe(number: int, rows: Array, seen: Observations, scale: float | None) -> Track:
    first, last, scores = int(rows["frame"][0]), int(rows["frame"][-1]), rows["score"][rows["bridged"] != 1]
    start, end, length = seen.time_of(first), seen.time_of(last), path_length(seen.on_ground(rows))
    duration, confidence = None if start is None or end is None else end - start, float(rows["confidence"].max())
    score = float(scores.mean()) if len(scores) else nan
    return Track(
        number,
        first,
        last,
        start,
        duration,
        len(rows),
        len(rows) - len(scores),
        length / max(last - first, 1),
        None if isnan(score) else score,
        float(median(rows["area"].tolist())),
        float(rows["x"][0]),
        float(rows["y"][0]),
        float(rows["x"][-1]),
        float(rows["y"][-1]),
        None if isnan(confidence) else confidence,
        scale * length / duration if scale and duration else None,
    )


def path_length(path: Floats) -> float:
    places = (path[:, 0] + 1j * path[:, 1]).tolist()
    length, corner = 0.0, places[0]
    for place in places:
        if abs(place - corner) >= _SPEED_STEP:
            length, corner = length + abs(place - corner), place
    return float(length + abs(places[-1] - corner))
