"""Scores a result folder."""

import os
from pathlib import Path

import numpy as np

from sparsight.arrays import Floats
from sparsight.errors import require
from sparsight.evaluation.points import HIT_RADIUS, PointScores, score_points
from sparsight.io.results import read_record
from sparsight.io.tables import read_columns


def read_labels(path: Path) -> Floats:
    """Rows of frame, x, y from a table, or from the labels.csv in a folder."""
    path = path / "labels.csv" if path.is_dir() else path
    require(path.exists(), f"{path} does not exist; give a table with the columns frame, x, y")
    return _read_rows(path, "frame", "x", "y")


def evaluate(
    result: str | os.PathLike[str], truth: str | os.PathLike[str], *, radius: float = HIT_RADIUS
) -> PointScores:
    """Scores the folder that `sparsight detect` wrote against a table of labels."""
    record = read_record(Path(result))
    detections = _read_rows(Path(result) / "detections.csv", "frame", "x", "y", "area")
    shape = record["frames"], record["height"], record["width"]
    return score_points(detections, read_labels(Path(truth)), shape, radius)


def _read_rows(path: Path, *names: str) -> Floats:
    return np.column_stack(list(read_columns(path, names).values()))
