"""Scores a result folder."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from sparsight.arrays import Floats
from sparsight.errors import require
from sparsight.evaluation.masks import MaskCounts, MaskScores, count_pixels, pool_counts
from sparsight.evaluation.points import HIT_RADIUS, PointScores, score_points
from sparsight.io.results import read_record
from sparsight.io.tables import read_columns
from sparsight.io.truth import numbered_images, read_mask, read_mask_truth
from sparsight.threads import Workers


def evaluate(
    result: str | os.PathLike[str],
    truth: str | os.PathLike[str],
    *,
    radius: float = HIT_RADIUS,
    threads: int | None = None,
) -> PointScores | MaskScores:
    """Scores a `detect` result against a table of labels, or a `segment` result against a video's folder."""
    record = read_record(Path(result))
    require(
        record["job"] in ("detect", "segment"), f"{result} is a result of {record['job']}, not of detect or segment"
    )
    if record["job"] == "detect":
        return _score_detections(Path(result), record, Path(truth), radius)
    return _score_masks(Path(result) / "masks", Path(truth), threads)


def read_labels(path: Path) -> Floats:
    """Rows of frame, x, y from a table, or from the labels.csv in a folder."""
    path = path / "labels.csv" if path.is_dir() else path
    require(path.exists(), f"{path} does not exist; give a table with the columns frame, x, y")
    return _read_rows(path, "frame", "x", "y")


def _read_rows(path: Path, *names: str) -> Floats:
    return np.column_stack(list(read_columns(path, names).values()))


def _score_detections(result: Path, record: dict[str, Any], truth: Path, radius: float) -> PointScores:
    detections = _read_rows(result / "detections.csv", "frame", "x", "y", "area")
    return score_points(detections, read_labels(truth), (record["frames"], record["height"], record["width"]), radius)


def _score_masks(folder: Path, video: Path, threads: int | None) -> MaskScores:
    require(folder.is_dir(), f"{folder} does not exist; run segment again, with masks")
    truth, masks = read_mask_truth(video), numbered_images(folder)

    def count(number: int) -> MaskCounts:
        require(number in masks, f"{folder} has no mask for frame {number}, which is scored")
        mask, (labels, region) = read_mask(masks[number]), truth.read(number)
        require(mask.shape == labels.shape, f"{masks[number]} and {truth.paths[number]} differ in size")
        return count_pixels(mask, labels, region)

    with Workers(threads) as workers:
        return pool_counts(list(workers.map(count, truth.paths)))
