"""Gives the parts of the masks identities from frame to frame."""

from collections.abc import Callable, Iterable
from itertools import starmap

import numpy as np

from sparsight.base.arrays import Array
from sparsight.base.stage import Stage, Workshop
from sparsight.segmentation.results import ForegroundObject, FrameSegmentation
from sparsight.tracking.options import TrackOptions
from sparsight.tracking.tracker import CANDIDATE, Rules, Sighting, Tracker

_MAX_GAP, _CONFIRM, _RARITY = 10, 25.0, 14.0
_FEWEST_POINTS = 6
_SWAY = 8  # Pixels.
_CENTROID_DOUBT = 0.08  # Of the object's size.


class TrackObjects(Stage[FrameSegmentation, FrameSegmentation]):
    name, reads = "track", (TrackOptions,)

    def __init__(self, options: TrackOptions, shop: Workshop) -> None:
        self._rules = Rules(options.max_speed, _MAX_GAP, _CONFIRM, 0, _goes_somewhere, _RARITY)
        self._tracker: Tracker[Callable[[], FrameSegmentation]] | None = None
        self._store, self.latency = shop.store, Tracker.latency

    def push(self, item: FrameSegmentation) -> Iterable[FrameSegmentation]:
        objects = list(item.objects())
        images = self._store.keep((item.frame, item.mask), item.frame.pixels.nbytes + item.mask.nbytes)
        rest = item.pose, item.model, item._background, objects

        def load() -> FrameSegmentation:
            frame, mask = images()
            return FrameSegmentation(frame, mask, *rest)

        sighting = Sighting(item.frame.index, _candidates(objects), item.pose.from_previous, load)
        self._tracker = self._tracker or Tracker(self._rules, item.mask.shape)
        return starmap(_with_tracks, self._tracker.push(sighting))

    def flush(self) -> Iterable[FrameSegmentation]:
        return starmap(_with_tracks, self._tracker.flush() if self._tracker else ())


def _goes_somewhere(past: Array) -> tuple[bool, float, int]:
    """Leaves and the digits of a clock stay within their own size and a sway, or seem to hop."""
    points = past["candidate"]
    size = np.median(np.minimum(points["width"], points["height"]))
    if len(past) < _FEWEST_POINTS:
        return False, 1, 0
    path = past["travel_x"] + 1j * past["travel_y"]
    hop = np.abs(np.diff(np.diff(path) / np.diff(past["step"]))).mean()
    return (
        bool(
            max(np.ptp(path.real), np.ptp(path.imag)) > size + _SWAY and hop < 1 + np.median(points["area"]) ** 0.5 / 2
        ),
        1,
        0,
    )


def _candidates(objects: list[ForegroundObject]) -> Array:
    found = np.zeros(len(objects), CANDIDATE)
    for name in ("x", "y", "area", "width", "height"):
        found[name] = [getattr(each, name) for each in objects]
    # The strength that must last along a track is the object's size.
    found["strength"] = found["area"] ** 0.5
    found["variance"] = 0.5 + _CENTROID_DOUBT**2 * found["area"]
    return found


def _with_tracks(load: Callable[[], FrameSegmentation], points: Array) -> FrameSegmentation:
    result = load()
    frame, objects, sizes = result.frame, result.objects(), points["candidate"][["area", "width", "height"]].tolist()
    for (track, x, y, index), size in zip(points[["track", "x", "y", "index"]].tolist(), sizes, strict=True):
        if index < 0:
            area, width, height = map(int, size)
            box = round(x - (width - 1) / 2), round(y - (height - 1) / 2), width, height
            objects.append(ForegroundObject(frame.index, frame.source, x, y, area, *box, track, True, frame.time_s))
        else:
            objects[index] = objects[index]._replace(track=track)
    return result
