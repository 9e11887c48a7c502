"""frames.csv: one row for each frame of a result."""

import csv
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sparsight.base.arrays import Floats
from sparsight.base.errors import InputError
from sparsight.base.frame import Frame

_STEP = [f"h{row}{col}" for row in "123" for col in "123"]
FRAME_HEADER = "frame", "source", "time_s", "width", "height", "registration", "quality", *_STEP


class FrameRow(NamedTuple):
    frame: int
    source: str
    time_s: float | None
    width: int
    height: int
    from_previous: Floats


def frame_row(frame: Frame, from_previous: Floats) -> FrameRow:
    return FrameRow(
        frame.index, frame.source, frame.time_s, frame.pixels.shape[1], frame.pixels.shape[0], from_previous
    )


def frame_cells(frame: Frame, method: str, quality: float, from_previous: Floats) -> list[object]:
    step = (from_previous / from_previous[2, 2]).ravel().tolist()
    return [*frame_row(frame, from_previous)[:-1], method, quality, *step]


def read_frame_table(result: Path) -> list[FrameRow]:
    path = result / "frames.csv"
    try:
        with path.open(encoding="utf-8", newline="") as file:
            return [
                FrameRow(
                    int(row["frame"]),
                    row["source"].removeprefix("'"),
                    float(row["time_s"]) if row["time_s"] else None,
                    int(row["width"]),
                    int(row["height"]),
                    np.array([row[name] for name in _STEP], float).reshape(3, 3),
                )
                for row in csv.DictReader(file)
            ]
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{path} has been changed since Sparsight wrote it; run the job again") from None
