"""A picture of all that the camera saw, and tracks drawn over it."""

from collections.abc import Iterable

import cv2
import numpy as np

from sparsight.base.arrays import Array, Floats
from sparsight.counting.gates import Gate
from sparsight.counting.observations import Observations, by_track, next_to_ground
from sparsight.motion.geometry import corners, largest_shift, transform_points, translation
from sparsight.review.drawing import MARK, Display, draw_path, track_colour
from sparsight.tracking.tracker import NO_TRACK

_MOST_VIEWS, _MOST_NUMBERED = 24, 60
_SIDES = 640, 1600  # The least and the most for the picture's longer one.
_GATE_COLOUR = 255, 235, 60


class Mosaic:
    """Keeps a frame whenever the camera has moved on, and fewer of them as it moves further."""

    def __init__(self) -> None:
        self._to_ground: Floats = np.eye(3)
        self._views: list[tuple[Array, Floats]] = []
        self._spacing = 0.2

    def add(self, pixels: Array, from_previous: Floats) -> None:
        if self._views:
            last, self._to_ground = self._to_ground, next_to_ground(self._to_ground, from_previous, pixels.shape)
            if last is self._to_ground:
                return
            moved = largest_shift(np.linalg.inv(self._views[-1][1]) @ self._to_ground, pixels.shape)
            if moved < self._spacing * min(pixels.shape[:2]):
                return
        self._views.append((pixels.copy(), self._to_ground))
        if len(self._views) > _MOST_VIEWS:
            self._views, self._spacing = self._views[::2], 2 * self._spacing

    def picture(self) -> tuple[Array, Floats]:
        """In RGB, with the transform to it from the ground."""
        placed = np.concatenate([transform_points(to_ground, corners(view.shape)) for view, to_ground in self._views])
        extent = np.ptp(placed, axis=0) + 1
        scale = float(np.clip(extent.max(), *_SIDES) / extent.max())
        to_picture = np.diag([scale, scale, 1]) @ translation(*(0.5 - placed.min(axis=0)))
        width, height = np.ceil(extent * scale).astype(int).tolist()
        picture, display = np.zeros((height, width, 3), np.uint8), Display()
        for view, to_ground in self._views:
            cv2.warpAffine(
                display(view), (to_picture @ to_ground)[:2], (width, height), picture, borderMode=cv2.BORDER_TRANSPARENT
            )
        return picture, to_picture


def draw_tracks(picture: Array, from_ground: Floats, rows: Array, seen: Observations) -> Array:
    """Each with a ring at its end. Rows in no track are dots. Draws in place."""
    draw_dots(picture, from_ground, rows[rows["track"] == NO_TRACK], seen)
    tracks, places = by_track(rows), transform_points(from_ground, seen.on_ground(rows))
    for members in tracks:
        number, (x, y) = int(rows["track"][members[0]]), np.rint(places[members[-1]]).astype(int).tolist()
        draw_path(picture, places[members], track_colour(number))
        if len(tracks) <= _MOST_NUMBERED:
            cv2.circle(picture, (x, y), 6, track_colour(number), 1, cv2.LINE_AA)
            cv2.putText(
                picture,
                str(number),
                (x + 8, y - 6),
                cv2.FONT_HERSHEY_SIMPLEX,
                0.45,
                track_colour(number),
                1,
                cv2.LINE_AA,
            )
    return picture


def draw_dots(picture: Array, from_ground: Floats, rows: Array, seen: Observations) -> Array:
    places = np.rint(transform_points(from_ground, seen.on_ground(rows))).astype(int)
    x, y = places[((places >= 0) & (places < picture.shape[1::-1])).all(axis=1)].T
    picture[y, x] = MARK
    return picture


def draw_gates(picture: Array, from_frame: Floats, gates: Iterable[Gate]) -> Array:
    for gate in gates:
        for outline in gate.outlines():
            draw_path(picture, transform_points(from_frame, [*outline, outline[0]]), _GATE_COLOUR, 2)
    return picture
