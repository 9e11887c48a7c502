"""What either job saw, as columns: all that is needed to answer a question without the footage."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from sparsight.base.arrays import Array, Floats, Mask
from sparsight.base.errors import InputError
from sparsight.base.frame import USUAL_FPS
from sparsight.io.frame_table import FrameRow
from sparsight.motion.geometry import rigid_part
from sparsight.tracking.tracker import NO_TRACK

_COLUMNS = "frame", "track", "x", "y", "area", "score", "bridged", "left", "top", "width", "height", "confidence"
_ROW = np.dtype([(name, np.int64 if name in ("frame", "track") else np.float64) for name in _COLUMNS])


@dataclass(frozen=True)
class Observations:
    rows: Array  # Structured, in order of frame. A column that the job does not have is NaN.
    frames: Sequence[FrameRow]  # Every frame, in order.

    @cached_property
    def numbers(self) -> Array:
        return np.array([row.frame for row in self.frames])

    @cached_property
    def times(self) -> Floats:
        """NaN where they are not known."""
        return np.array([row.time_s for row in self.frames], float)

    @cached_property
    def has_times(self) -> bool:
        return not np.isnan(self.times).any()

    @property
    def shape(self) -> tuple[int, int]:
        return self.frames[0].height, self.frames[0].width

    @cached_property
    def _row_frames(self) -> Array:
        return np.ascontiguousarray(self.rows["frame"])

    def rows_between(self, first: int, last: int) -> slice:
        return between(self._row_frames, first, last)

    def time_of(self, frame: int) -> float | None:
        return self.frames[int(np.searchsorted(self.numbers, frame))].time_s

    @cached_property
    def seconds(self) -> Floats:
        return self.times if self.has_times else self.numbers / USUAL_FPS

    @cached_property
    def places(self) -> Floats:
        return np.column_stack([self.rows["x"], self.rows["y"]])

    @cached_property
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
    return to_ground @ np.linalg.inv(rigid_part(from_previous, shape))


def rows_from(records: Iterable[Any]) -> Array:
    """From detections or objects."""
    return np.array([tuple(getattr(record, name, None) for name in _COLUMNS) for record in records], _ROW)


def read_rows(path: Path) -> Array:
    """From detections.csv or objects.csv."""
    with path.open(encoding="utf-8", newline="") as file:
        reader = csv.reader(file)
        header = next(reader, [])
        places = [header.index(name) if name in header else None for name in _COLUMNS]
        try:
            return np.fromiter(
                (tuple(np.nan if at is None else float(row[at] or "nan") for at in places) for row in reader), _ROW
            )
        except (ValueError, IndexError):
            raise InputError(f"{path} has been changed since Sparsight wrote it; run the job again") from None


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
