"""What either job saw, as columns: all that is needed to answer a question without the footage."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sparsight.base.arrays import Array, Floats, Mask
from sparsight.base.errors import require
from sparsight.base.frame import USUAL_FPS
from sparsight.base.lazy import lazy
from sparsight.io.frame_table import FrameRow
from sparsight.io.tables import Table
from sparsight.motion.geometry import rigid_part
from sparsight.tracking.tracker import NO_TRACK

_COLUMNS = "frame", "track", "x", "y", "area", "score", "bridged", "left", "top", "width", "height", "confidence"
_REQUIRED = 5
_ROW = np.dtype([(name, np.int64 if name in ("frame", "track") else np.float64) for name in _COLUMNS])


@dataclass(frozen=True)
class Observations:
    rows: Array  # Structured, in order of frame. A column that the job does not have is NaN.
    frames: Sequence[FrameRow]  # Every frame, in order.

    @lazy
    def numbers(self) -> Array:
        return np.array([row.frame for row in self.frames])

    @lazy
    def times(self) -> Floats:
        """NaN where they are not known."""
        return np.array([row.time_s for row in self.frames], float)

    @lazy
    def has_times(self) -> bool:
        return not np.isnan(self.times).any()

    @property
    def shape(self) -> tuple[int, int]:
        return self.frames[0].height, self.frames[0].width

    @lazy
    def _row_frames(self) -> Array:
        return np.ascontiguousarray(self.rows["frame"])

    def rows_between(self, first: int, last: int) -> slice:
        return between(self._row_frames, first, last)

    def time_of(self, frame: int) -> float | None:
        return self.frames[int(np.searchsorted(self.numbers, frame))].time_s

    @lazy
    def seconds(self) -> Floats:
        return self.times if self.has_times else self.numbers / USUAL_FPS

    @lazy
    def places(self) -> Floats:
        return np.column_stack([self.rows["x"], self.rows["y"]])

    @lazy
    def to_ground(self) -> Floats:
        """By frame, the turn and shift to the first frame's coordinates."""
        chain: list[Floats] = [np.eye(3)]
        for row in self.frames[1:]:
            chain.append(next_to_ground(chain[-1], row.from_previous, self.shape))
        return np.array(chain)

    def on_ground(self, rows: Array) -> Floats:
        transforms = self.to_ground[np.searchsorted(self.numbers, rows["frame"]), :2]
        return np.asarray(np.einsum("nij,jn->ni", transforms, [rows["x"], rows["y"], np.ones(len(rows))]))


def next_to_ground(to_ground: Floats, from_previous: Floats, shape: tuple[int, ...]) -> Floats:
    if from_previous[0, 2] == 0 and from_previous[1, 2] == 0 and from_previous[0, 1] == 0:
        return to_ground
    return np.asarray(to_ground @ np.linalg.inv(rigid_part(from_previous, shape)))


def rows_from(records: Iterable[Any]) -> Array:
    """From detections or objects."""
    return np.array([tuple(getattr(record, name, None) for name in _COLUMNS) for record in records], _ROW)


def row_table(path: Path) -> Table:
    """detections.csv or objects.csv."""
    return Table(path, _COLUMNS[:_REQUIRED])


def read_rows(path: Path, *, as_listed: bool = False) -> Array:
    """In order of frame, however the table was sorted."""
    columns = row_table(path).columns(_COLUMNS[_REQUIRED:])
    is_valid = (columns["frame"] % 1 == 0) & (columns["track"] % 1 == 0) & (columns["area"] >= 0)
    require(is_valid.all(), f"{path} must have whole numbers as frames and tracks, and no negative area")
    order = slice(None) if as_listed else np.argsort(columns["frame"], kind="stable")
    rows = np.empty(len(is_valid), _ROW)
    for name in _COLUMNS:
        rows[name] = columns.pop(name)[order]
    return rows


def between(frames: Array, first: int, last: int) -> slice:
    """Of frames in order. Both ends are included."""
    return slice(*np.searchsorted(frames, [first, last + 1]).tolist())


def is_active(rows: Array) -> Mask:
    """A part of a mask that is in no track is clutter. The detections of a method that makes no tracks all count."""
    return np.asarray((rows["track"] != NO_TRACK) | np.isfinite(rows["score"]))


def boxes_of(rows: Array) -> Floats:
    """Left, top, width and height. A row with no box gets a square of its area."""
    side = np.sqrt(rows["area"])
    squares = np.column_stack([rows["x"] + 0.5 - side / 2, rows["y"] + 0.5 - side / 2, side, side])
    boxes = np.column_stack([rows[name] for name in ("left", "top", "width", "height")])
    return np.where(boxes[:, 2:3] > 0, boxes, squares)


def mot_rows(rows: Array) -> Floats:
    """Frame, track, box and score of the rows in tracks. MOTChallenge counts frames and pixels from 1."""
    rows = rows[rows["track"] != NO_TRACK]
    boxes, scores = np.add(boxes_of(rows), (1, 1, 0, 0)), np.nan_to_num(rows["score"], nan=1)
    return np.column_stack([rows["frame"] + 1, rows["track"], boxes, scores])


def by_track(rows: Array) -> list[Array]:
    """The positions of each track's rows, in order of time."""
    order = np.argsort(rows["track"], kind="stable")
    order = order[rows["track"][order] != NO_TRACK]
    return np.split(order, np.flatnonzero(np.diff(rows["track"][order])) + 1) if len(order) else []
