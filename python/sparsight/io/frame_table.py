"""frames.csv: one row for each frame of a result."""

from math import isnan
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sparsight.base.arrays import Floats
from sparsight.base.errors import require
from sparsight.base.frame import Frame
from sparsight.base.pixels import require_frame_size
from sparsight.io.tables import Table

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
    """In order of frame, however the table was sorted."""
    path = result / "frames.csv"
    columns = Table(path, ["frame", "width", "height", *_STEP]).columns(["time_s"], ["source"])
    frames, order = np.unique(columns["frame"], return_index=True)
    columns, count = {name: each[order] for name, each in columns.items()}, len(columns["frame"])
    require(count, f"{path} has no rows; run the job again")
    require(len(frames) == count and (frames % 1 == 0).all(), f"{path} must list each frame once, by a whole number")
    steps = np.column_stack([columns[name] for name in _STEP]).reshape(-1, 3, 3)
    sizes = [columns[name].astype(int).tolist() for name in ("width", "height")]
    require_frame_size(sizes[1][0], sizes[0][0], f"the first frame in {path}")
    require((np.linalg.det(steps) != 0).all(), f"{path} has a transform that cannot be undone; run the job again")
    times = [None if isnan(time) else time for time in columns["time_s"].tolist()]
    return list(map(FrameRow, frames.astype(int).tolist(), columns["source"], times, *sizes, steps, strict=False))
