"""Lines and zones, and the moments at which a track passes them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import pairwise

import cv2
import numpy as np

from sparsight.base.arrays import Array, Floats, Mask
from sparsight.counting.query import Query, area_mask

_LEAST_MARGIN = 8.0  # Pixels. Within this, or within its own size, an object is still on the line.


class Gate(ABC):
    name: str
    directions: tuple[str, str]  # Towards the negative side, and towards the positive.
    depth = np.inf  # The furthest that anything can get on the positive side.

    @abstractmethod
    def distance(self, points: Floats) -> Floats:
        """Signed."""

    @abstractmethod
    def outlines(self) -> list[Array]: ...

    def spans(self, points: Floats) -> Mask:
        """Whether points at a distance of zero are on the gate itself."""
        return np.ones(len(points), bool)

    def crossings(self, points: Floats, size: float) -> Iterator[tuple[int, str]]:
        """The first point past the gate, and the direction, each time that the path gets to the other side.

        Wavering on the gate counts once, and not at all if the object goes back the way it came.
        """
        distance = self.distance(points)
        side = distance > 0
        flips = np.flatnonzero(side[1:] != side[:-1]) + 1
        share = distance[flips - 1] / (distance[flips - 1] - distance[flips])
        flips = flips[self.spans(points[flips - 1] + share[:, None] * (points[flips] - points[flips - 1]))]
        if not len(flips):
            return
        clear = np.flatnonzero(np.abs(distance) >= min(max(_LEAST_MARGIN, size / 2), self.depth / 2))
        for start, end in pairwise([0, *clear[clear > 0], len(points)]):
            between = (
                flips[(flips > start) & (flips <= end)]
                if end > start + 1 or end == len(points) or side[start] != side[end]
                else flips[:0]
            )
            # A track that ends on the gate has not gone back.
            if len(between) % 2 or (len(between) and end == len(points)):
                yield int(between[0]), self.directions[int(side[between[0 if end == len(points) else -1]])]


class Line(Gate):
    def __init__(self, name: str, ends: Floats) -> None:
        self.name, self._ends, along = name, ends, ends[1] - ends[0]
        normal = np.array([-along[1], along[0]]) / np.hypot(*along)
        # Named as on the screen, so that the order of the ends does not matter.
        axis = int(abs(normal[1]) > abs(normal[0]))
        self._normal, self.directions = normal * np.sign(normal[axis]), (("left", "right"), ("up", "down"))[axis]

    def distance(self, points: Floats) -> Floats:
        return np.asarray((points - self._ends[0]) @ self._normal)

    def spans(self, points: Floats) -> Mask:
        along = self._ends[1] - self._ends[0]
        return np.asarray(np.abs((points - self._ends.mean(axis=0)) @ along) <= along @ along / 2)

    def outlines(self) -> list[Array]:
        return [self._ends]


class Zone(Gate):
    directions = "out", "in"

    def __init__(self, name: str, mask: Mask) -> None:
        self.name, self._mask = name, mask.astype(np.uint8)
        inside, outside = (cv2.distanceTransform(each, cv2.DIST_L2, 5) for each in (self._mask, 1 - self._mask))
        self._distances, self.depth = inside - outside, float(inside.max())

    def distance(self, points: Floats) -> Floats:
        return values_at(self._distances, points)

    def outlines(self) -> list[Array]:
        return [each[:, 0] for each in cv2.findContours(self._mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]]


def values_at(image: Array, points: Floats) -> Array:
    x, y = np.clip(np.rint(points), 0, np.array(image.shape[::-1]) - 1).astype(int).T
    return np.asarray(image[y, x])


def gates_of(query: Query, shape: tuple[int, ...]) -> list[Gate]:
    lines: list[Gate] = [Line(f"line {number}", ends) for number, ends in enumerate(query.line_ends(), 1)]
    return lines + [Zone(f"zone {number}", area_mask(zone, shape)) for number, zone in enumerate(query.zones, 1)]
