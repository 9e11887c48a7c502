"""Lines and zones, and the moments at which tracks pass them."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Mapping
from itertools import count
from typing import NamedTuple

import cv2
import numpy as np

from sparsight.base.arrays import Array, Floats, Mask
from sparsight.base.lazy import lazy
from sparsight.counting.query import Query, area_mask, corners_of, is_image, line_ends, named, require_names

DIRECTIONS = ("left", "right"), ("up", "down"), ("out", "in")  # Towards the negative side, and towards the positive.
_LEAST_MARGIN = 8.0  # Pixels. Within this, or within its own size, an object is still on the line.


class Sketch(NamedTuple):
    """A gate as corrections.json holds it."""

    key: str  # Stays when it is moved or named.
    name: str
    kind: str  # "line" or "zone"
    points: tuple[float, ...]  # X1, Y1, X2, Y2, ... A zone that is an image has none.


class Paths(NamedTuple):
    """The points of many tracks, one track after another."""

    points: Floats
    is_first: Mask
    sizes: Floats


class Passes(NamedTuple):
    at: Array  # The first point past the gate.
    is_positive: Mask
    wavers: Mask
    is_clear: Mask  # It was well away from the gate both before and after.


class Gate(ABC):
    directions: tuple[str, str]

    def __init__(self, sketch: Sketch) -> None:
        self.sketch, self.key, self.name = sketch, sketch.key, sketch.name

    @abstractmethod
    def distance(self, points: Floats) -> Floats:
        """Signed."""

    @abstractmethod
    def outlines(self) -> list[Array]: ...

    def spans(self, points: Floats) -> Mask:
        """Whether points at a distance of zero are on the gate itself."""
        return np.ones(len(points), bool)

    def margin(self, sizes: Floats) -> Floats:
        return np.maximum(sizes / 2, _LEAST_MARGIN)

    def touches(self, points: Floats, sizes: Floats) -> Mask:
        return (np.abs(self.distance(points)) < self.margin(sizes)) & self.spans(points)

    def passes(self, paths: Paths) -> Passes:
        """Each time that a path gets to the other side.

        Wavering on the gate counts once, and not at all if the object goes back the way it came.
        """
        points, distance = paths.points, self.distance(paths.points)
        side = distance > 0
        flips = np.flatnonzero((side[1:] != side[:-1]) & ~paths.is_first[1:]) + 1
        share = distance[flips - 1] / (distance[flips - 1] - distance[flips])
        flips = flips[self.spans(points[flips - 1] + share[:, None] * (points[flips] - points[flips - 1]))]
        # A stay on the gate lies between two points that are clear of it, or at an end of its path.
        is_clear = np.abs(distance) >= self.margin(paths.sizes)
        bounds = np.append(np.flatnonzero(is_clear | paths.is_first), len(points))
        stays, firsts, counts = np.unique(np.searchsorted(bounds, flips), return_index=True, return_counts=True)
        ends_there = np.append(paths.is_first, True)[bounds[stays]]
        deciding = flips[np.where(ends_there, firsts, firsts + counts - 1)]
        columns = flips[firsts], side[deciding], counts > 1, is_clear[bounds[stays - 1]] & ~ends_there
        # A track that ends on the gate has not gone back.
        return Passes(*(column[(counts % 2 == 1) | ends_there] for column in columns))


class Line(Gate):
    def __init__(self, sketch: Sketch) -> None:
        super().__init__(sketch)
        self.ends = line_ends(sketch.points)
        along = self.ends[1] - self.ends[0]
        normal = np.array([-along[1], along[0]]) / np.hypot(*along)
        # Named as on the screen, so that the order of the ends does not matter.
        axis = int(abs(normal[1]) > abs(normal[0]))
        self.normal, self.directions = normal * np.sign(normal[axis]), DIRECTIONS[axis]

    def distance(self, points: Floats) -> Floats:
        return np.asarray((points - self.ends[0]) @ self.normal)

    def spans(self, points: Floats) -> Mask:
        along = self.ends[1] - self.ends[0]
        return np.asarray(np.abs((points - self.ends.mean(axis=0)) @ along) <= along @ along / 2)

    def outlines(self) -> list[Array]:
        return [self.ends]


class Zone(Gate):
    directions = DIRECTIONS[2]

    def __init__(self, sketch: Sketch, mask: Mask) -> None:
        super().__init__(sketch)
        self.mask = mask

    @lazy
    def _distances(self) -> Floats:
        inside, outside = (
            cv2.distanceTransform(each.view(np.uint8), cv2.DIST_L2, 5) for each in (self.mask, ~self.mask)
        )
        return np.asarray(inside - outside)

    def distance(self, points: Floats) -> Floats:
        return values_at(self._distances, points)

    def margin(self, sizes: Floats) -> Floats:
        """A narrow zone must still have room to be clear in."""
        return np.asarray(np.minimum(super().margin(sizes), self._distances.max() / 2))

    def outlines(self) -> list[Array]:
        contours = cv2.findContours(self.mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        return [each[:, 0] for each in contours]


def values_at(image: Array, points: Floats) -> Array:
    x, y = np.clip(np.rint(points), 0, np.array(image.shape[::-1]) - 1).astype(int).T
    return np.asarray(image[y, x])


def gates_of(query: Query, shape: tuple[int, ...], drawn: Mapping[str, Sketch | None]) -> list[Gate]:
    """Those of a review take the place of the query's with the same key, and None removes one."""
    sketches, masks = _asked_for(query, shape)
    # A zone that is an image is known only to a query that has it.
    sketches |= {key: each for key, each in drawn.items() if key in masks or not each or each.points}
    present = [each for each in sketches.values() if each]
    taken = [each.name for each in present if each.name]
    require_names(taken)
    gates: list[Gate] = []
    for each in present:
        first = 1 + sum(gate.sketch.kind == each.kind for gate in gates)
        free = (name for number in count(first) if (name := f"{each.kind} {number}") not in taken)
        sketch = each._replace(name=each.name or next(free))
        taken.append(sketch.name)
        if each.kind == "line":
            gates.append(Line(sketch))
        else:
            gates.append(Zone(sketch, area_mask(each.points, shape) if each.points else masks[each.key]))
    return gates


def _asked_for(query: Query, shape: tuple[int, ...]) -> tuple[dict[str, Sketch | None], dict[str, Mask]]:
    """Keyed by where they lie, so that corrections find them again in any order and spelling."""
    sketches: dict[str, Sketch | None] = {}

    def add(key: str, name: str | None, kind: str, points: Floats) -> str:
        while key in sketches:
            key += " again"
        sketches[key] = Sketch(key, name or "", kind, tuple(points.ravel().tolist()))
        return key

    for name, line in named(query.lines):
        ends = line_ends(line)
        add("line " + ",".join(f"{value:g}" for end in sorted(ends.tolist()) for value in end), name, "line", ends)
    masks = {}
    for name, zone in named(query.zones):
        mask, points = area_mask(zone, shape), np.zeros(0) if is_image(zone) else corners_of(zone)
        masks[add(f"zone {zlib.crc32(mask.tobytes()):08x}", name, "zone", points)] = mask
    return sketches, masks
