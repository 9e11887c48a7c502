"""The parts of the masks, with identities from frame to frame."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from sparsight.arrays import Floats, Mask
from sparsight.io.source import Frame
from sparsight.tracking.observations import NO_TRACK
from sparsight.tracking.tracker import Rules, Sighting, Tracker, TrackPoint

_MAX_GAP, _CONFIRM, _EVIDENCE = 10, 25.0, 14.0
_FEWEST_POINTS = 6
_CENTROID_DOUBT = 0.08  # Of the object's size.
_STILL_CAMERA = np.eye(3)


class ForegroundObject(NamedTuple):
    """One row of objects.csv: an 8-connected part of a mask."""

    frame: int
    source: str
    x: float  # The centroid's column and row, as 0-based pixel centres.
    y: float
    area: int
    left: int
    top: int
    width: int
    height: int
    track: int = NO_TRACK
    bridged: bool = False  # Placed between two sightings of its track, and not in this frame's mask.
    time_s: float | None = None


class Tracked(NamedTuple):
    frame: Frame
    mask: Mask
    objects: list[ForegroundObject]


def find_objects(frame: Frame, mask: Mask) -> list[ForegroundObject]:
    image = np.ascontiguousarray(mask, bool).view(np.uint8)
    # The statistics cost as much on the background as on the objects.
    x0, y0, columns, rows = cv2.boundingRect(image)
    if not rows:
        return []
    _, _, statistics, centroids = cv2.connectedComponentsWithStats(image[y0 : y0 + rows, x0 : x0 + columns])
    return [
        ForegroundObject(
            frame.index, frame.source, x0 + x, y0 + y, area, x0 + left, y0 + top, width, height, time_s=frame.time_s
        )
        for (x, y), (left, top, width, height, area) in zip(
            centroids[1:].tolist(), statistics[1:].tolist(), strict=True
        )
    ]


def track_objects(masks: Iterable[tuple[Frame, Mask]], max_speed: float) -> Iterator[Tracked]:
    """Each frame comes out 40 frames after it goes in."""
    rules = Rules(max_speed, _MAX_GAP, _CONFIRM, 0, lambda history: len(history.steps) >= _FEWEST_POINTS)
    tracker: Tracker[Tracked] = Tracker(rules)
    for frame, mask in masks:
        found = Tracked(frame, mask, find_objects(frame, mask))
        for released in tracker.push(Sighting(frame.index, _candidates(found.objects), _STILL_CAMERA, 0), found):
            yield _with_tracks(*released)
    for released in tracker.finish():
        yield _with_tracks(*released)


def _candidates(objects: list[ForegroundObject]) -> Floats:
    # The strength that must last along a track is the object's size.
    rows = [
        (o.x, o.y, 0.5 + _CENTROID_DOUBT**2 * o.area, _EVIDENCE, o.area**0.5, index, o.area, o.width, o.height)
        for index, o in enumerate(objects)
    ]
    return np.array(rows, float).reshape(-1, 9)


def _with_tracks(found: Tracked, points: list[TrackPoint]) -> Tracked:
    frame, _, objects = found
    for track, x, y, bridged, candidate in points:
        index, area, width, height = map(int, candidate[5:])
        if bridged:
            box = round(x - (width - 1) / 2), round(y - (height - 1) / 2), width, height
            objects.append(ForegroundObject(frame.index, frame.source, x, y, area, *box, track, True, frame.time_s))
        else:
            objects[index] = objects[index]._replace(track=track)
    return found
