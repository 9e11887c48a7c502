"""One row for each track, and a picture of all of them over the scene. Memory does not grow with the frames."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from sparsight.arrays import Array, Floats
from sparsight.drawing import Display, track_colour
from sparsight.registration.geometry import corners, largest_shift, transform_points, translation

NO_TRACK = -1
_SPEED_STEP = 2.0  # Pixels. Shorter steps are mostly the noise in the position.
_MOST_VIEWS, _MOST_DRAWN = 24, 200_000
_PICTURE_SIDES = 640, 1600  # The least and the most for the longer one.


class Point(Protocol):
    @property
    def track(self) -> int: ...
    @property
    def x(self) -> float: ...
    @property
    def y(self) -> float: ...
    @property
    def score(self) -> float: ...
    @property
    def bridged(self) -> bool: ...


class Track(NamedTuple):
    """One row of tracks.csv."""

    track: int
    first_frame: int
    last_frame: int
    detections: int
    bridged: int
    speed: float  # The mean over the ground, in pixels a frame.
    mean_score: float  # Of the detections that are not bridged.
    first_x: float
    first_y: float
    last_x: float
    last_y: float


@dataclass
class _Trail:
    first_frame: int
    first: Point
    corner: complex  # On the ground: where its last whole step ended.
    drawn: list[complex] = field(default_factory=list)
    last_frame: int = 0
    last: Point | None = None
    place: complex = 0
    length: float = 0
    rows: int = 0
    bridged: int = 0
    scores: float = 0


class TrackSummary:
    def __init__(self) -> None:
        self._trails: dict[int, _Trail] = {}
        self._to_ground: Floats = np.eye(3)
        self._views: list[tuple[Array, Floats]] = []
        self._view_spacing, self._drawn = 0.2, 0

    def add(self, frame: int, pixels: Array, from_previous: Floats, points: Iterable[Point]) -> None:
        self._to_ground = self._to_ground @ np.linalg.inv(_rigid(from_previous, pixels.shape))
        self._keep_view(pixels)
        (a, b, c), (d, e, f) = self._to_ground[:2].tolist()
        for point in points:
            if point.track == NO_TRACK:
                continue
            place = complex(a * point.x + b * point.y + c, d * point.x + e * point.y + f)
            trail = self._trails.get(point.track) or self._trails.setdefault(
                point.track, _Trail(frame, point, place, [place])
            )
            if abs(place - trail.corner) >= _SPEED_STEP:
                trail.length, trail.corner = trail.length + abs(place - trail.corner), place
                if self._drawn < _MOST_DRAWN:
                    trail.drawn.append(place)
                    self._drawn += 1
            trail.last_frame, trail.last, trail.place, trail.rows = frame, point, place, trail.rows + 1
            trail.bridged, trail.scores = trail.bridged + point.bridged, trail.scores + point.score

    def tracks(self) -> list[Track]:
        return [
            Track(
                number,
                trail.first_frame,
                trail.last_frame,
                trail.rows,
                trail.bridged,
                (trail.length + abs(trail.place - trail.corner)) / max(trail.last_frame - trail.first_frame, 1),
                trail.scores / max(trail.rows - trail.bridged, 1),
                trail.first.x,
                trail.first.y,
                (trail.last or trail.first).x,
                (trail.last or trail.first).y,
            )
            for number, trail in sorted(self._trails.items())
        ]

    def picture(self) -> Array:
        """RGB: the views that the camera passed, laid side by side, and each track with a ring at its end."""
        placed = np.concatenate([transform_points(to_ground, corners(view.shape)) for view, to_ground in self._views])
        extent = np.ptp(placed, axis=0) + 1
        scale = float(np.clip(extent.max(), *_PICTURE_SIDES) / extent.max())
        to_picture = np.diag([scale, scale, 1]) @ translation(*(0.5 - placed.min(axis=0)))
        width, height = np.ceil(extent * scale).astype(int).tolist()
        picture, display = np.zeros((height, width, 3), np.uint8), Display()
        for view, to_ground in self._views:
            cv2.warpAffine(
                display(view), (to_picture @ to_ground)[:2], (width, height), picture, borderMode=cv2.BORDER_TRANSPARENT
            )
        for number, trail in self._trails.items():
            path = transform_points(to_picture, [(place.real, place.imag) for place in (*trail.drawn, trail.place)])
            (x, y), colour = np.rint(path[-1]).astype(int).tolist(), track_colour(number)
            cv2.polylines(picture, [np.rint(path * 16).astype(np.int32)], False, colour, 1, cv2.LINE_AA, 4)
            cv2.circle(picture, (x, y), 6, colour, 1, cv2.LINE_AA)
            cv2.putText(picture, str(number), (x + 8, y - 6), cv2.FONT_HERSHEY_SIMPLEX, 0.45, colour, 1, cv2.LINE_AA)
        return picture

    def _keep_view(self, pixels: Array) -> None:
        if self._views:
            moved = largest_shift(np.linalg.inv(self._views[-1][1]) @ self._to_ground, pixels.shape)
            if moved < self._view_spacing * min(pixels.shape[:2]):
                return
        self._views.append((pixels, self._to_ground))
        if len(self._views) > _MOST_VIEWS:
            self._views, self._view_spacing = self._views[::2], 2 * self._view_spacing


def _rigid(transform: Floats, shape: tuple[int, ...]) -> Floats:
    """The turn and shift that agree with the transform at the frame's centre. A chain of these never collapses."""
    centre = np.array(shape[1::-1]) / 2
    moved, beside = transform_points(transform, [centre, centre + np.array([1, 0])])
    angle = math.atan2(*(beside - moved)[::-1])
    turn = np.array([[math.cos(angle), -math.sin(angle), 0], [math.sin(angle), math.cos(angle), 0], [0, 0, 1]])
    return np.asarray(translation(*moved) @ turn @ translation(*-centre))
