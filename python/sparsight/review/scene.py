"""A picture of all that the camera saw, and tracks drawn over it."""

from collections.abc import Iterable

import cv2
import numpy as np

from sparsight.base.arrays import Array, Floats
from sparsight.counting.gates import Gate
from sparsight.counting.observations import Observations, by_track, next_to_ground
from sparsight.motion.geometry import corners, largest_shift, transform_points, translation
from sparsight.review.drawing import DARK, GATE, LIGHT, MARK, Display, draw_path, track_colour
from sparsight.review.lettering import extent_of, write
from sparsight.tracking.tracker import NO_TRACK

_MOST_VIEWS, _MOST_NUMBERED = 24, 60
_WIDEST_MOSAIC = 1600  # Unless the frame itself is wider.
_SIDES = 640, 1600  # The least and the most for the longer one of a picture that is drawn on.
_MARGINS = 46, 24, 16  # Beside the y axis, over the x axis, and on the other sides.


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
        """In RGB, with the transform to it from the ground. For a fixed camera it is the first frame."""
        placed = np.concatenate([transform_points(to_ground, corners(view.shape)) for view, to_ground in self._views])
        extent = np.ptp(placed, axis=0) + 1
        scale = min(max(_WIDEST_MOSAIC, *self._views[0][0].shape) / extent.max(), 1)
        to_picture = scaling(scale) @ translation(*-placed.min(axis=0))
        width, height = np.ceil(extent * scale).astype(int).tolist()
        picture, display = np.zeros((height, width, 3), np.uint8), Display()
        for view, to_ground in self._views:
            cv2.warpAffine(
                display(view), (to_picture @ to_ground)[:2], (width, height), picture, borderMode=cv2.BORDER_TRANSPARENT
            )
        return picture, to_picture


def scaling(factor: float) -> Floats:
    """As a picture is resized: about the corner of its first pixel, not that pixel's centre."""
    return np.asarray(translation(-0.5, -0.5) @ np.diag([factor, factor, 1]) @ translation(0.5, 0.5))


def resized(picture: Array, factor: float) -> Array:
    size = np.maximum(np.rint(np.multiply(picture.shape[1::-1], factor)), 1).astype(int).tolist()
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC)


def legible(scene: Array, to_scene: Floats) -> tuple[Array, Floats]:
    """A copy of a size for drawing on, with the transform to it."""
    factor = float(np.clip(max(scene.shape), *_SIDES) / max(scene.shape))
    return resized(scene, factor), scaling(factor) @ to_scene


def with_axes(picture: Array, to_picture: Floats) -> tuple[Array, Floats]:
    """In a margin that gives the first frame's coordinates, under a faint grid; and the transform to that."""
    (left, top, rest), scale = _MARGINS, to_picture[0, 0]
    step = next(each * 10**power for power in range(9) for each in (1, 2, 5) if each * 10**power * scale >= 48)
    framed = cv2.copyMakeBorder(picture, top, rest, left, rest, cv2.BORDER_CONSTANT, value=DARK)
    for axis, (view, start) in enumerate(((framed.swapaxes(0, 1), left), (framed, top))):
        first, end = (np.array([-0.5, picture.shape[1 - axis] - 0.5]) - to_picture[axis, 2]) / scale
        for value in range(step * int(np.ceil(first / step)), int(np.ceil(end)), step):
            at, (width, height) = start + round(value * scale + to_picture[axis, 2]), extent_of(str(value), 12)
            line = view[at, (top, left)[axis] - 4 : -rest]
            line[:], line[:4] = line - line // 4 + 48, LIGHT
            write(
                framed,
                str(value),
                ((at - width // 2, top - height - 5), (left - width - 7, at - height // 2))[axis],
                LIGHT,
                12,
            )
    return framed, translation(left, top) @ to_picture


def without_axes(framed: Array, to_framed: Floats) -> tuple[Array, Floats]:
    left, top, rest = _MARGINS
    return framed[top:-rest, left:-rest], translation(-left, -top) @ to_framed


def draw_tracks(picture: Array, from_ground: Floats, rows: Array, seen: Observations) -> Array:
    """Each with a ring at its end. Rows in no track are dots. Draws in place."""
    draw_dots(picture, from_ground, rows[rows["track"] == NO_TRACK], seen)
    tracks, places = by_track(rows), transform_points(from_ground, seen.on_ground(rows))
    for members in tracks:
        number, (x, y) = int(rows["track"][members[0]]), np.rint(places[members[-1]]).astype(int).tolist()
        draw_path(picture, places[members], track_colour(number))
        if len(tracks) <= _MOST_NUMBERED:
            cv2.circle(picture, (x, y), 6, track_colour(number), 1, cv2.LINE_AA)
            write(picture, str(number), (x + 7, y - 18), track_colour(number))
    return picture


def draw_dots(picture: Array, from_ground: Floats, rows: Array, seen: Observations) -> Array:
    places = np.rint(transform_points(from_ground, seen.on_ground(rows))).astype(int)
    x, y = places[((places >= 0) & (places < picture.shape[1::-1])).all(axis=1)].T
    picture[y, x] = MARK
    return picture


def draw_gates(picture: Array, from_frame: Floats, gates: Iterable[Gate], size: int | None = 14) -> Array:
    """With their names in letters of this size. Draws in place."""
    for gate in gates:
        outlines = [transform_points(from_frame, [*outline, outline[0]]) for outline in gate.outlines()]
        for outline in outlines:
            draw_path(picture, outline, GATE, 2)
        if size:
            x, y = min(np.concatenate(outlines).tolist(), key=lambda point: point[::-1])
            write(picture, gate.name, (round(x) + 4, round(y) + 3), GATE, size, DARK)
    return picture
