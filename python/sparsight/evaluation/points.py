"""Pd and Fa of point detections, by the centroid rule."""

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sparsight.base.arrays import Array, Floats, Mask
from sparsight.base.errors import InputError, require
from sparsight.detection.results import Detection
from sparsight.evaluation.target_truth import read_labels
from sparsight.review.results import DetectionResult

HIT_RADIUS = 3.0


@dataclass(frozen=True)
class PointScores:
    """The measures of the centroid rule. One whose denominator is zero is None.

    Attributes:
        frames: Scored.
        targets: Labelled points.
        hits: Detections that are paired with one.
        false_detections: The others.
        pd: Hits over targets.
        fa: The pixels of false detections over all pixels.
        false_per_frame: False detections over frames.
        precision: Hits over detections.
        recall: The same as pd.
        f_measure: The harmonic mean of those two.
    """

    frames: int
    targets: int
    hits: int
    false_detections: int
    pd: float | None
    fa: float
    false_per_frame: float
    precision: float | None
    recall: float | None
    f_measure: float | None


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def match_points(detections: Floats, labels: Floats, radius: float = HIT_RADIUS) -> Mask:
    """Which detections are hits. Both are rows of frame, x, y.

    A hit is under `radius` from a label of its frame, one to a label. The pairing has as many hits as can be had, and
    among those the least distance.
    """
    is_hit = np.zeros(len(detections), bool)
    labels_of = rows_by_frame(labels)
    for frame, rows in rows_by_frame(detections).items():
        if frame in labels_of:
            distances = np.linalg.norm(detections[rows, None, 1:3] - labels[labels_of[frame], 1:3], axis=2)
            is_hit[rows] = _paired(distances, radius)
    return is_hit


def _paired(distances: Floats, radius: float) -> Mask:
    near = distances < radius
    if near.sum(axis=0).max() <= 1 and near.sum(axis=1).max() <= 1:
        return np.asarray(near.any(axis=1))
    from scipy.optimize import linear_sum_assignment  # Its import takes longer than most evaluations.

    chosen, partners = linear_sum_assignment(np.where(near, distances, radius * (len(near) + 1)))
    is_hit = np.zeros(len(near), bool)
    is_hit[chosen] = near[chosen, partners]
    return is_hit


def score_points(
    detections: DetectionResult | Iterable[Detection] | ArrayLike,
    labels: ArrayLike | str | os.PathLike[str],
    shape: tuple[int, int, int] | None = None,
    radius: float = HIT_RADIUS,
) -> PointScores:
    """Scores detections against labelled points.

    Args:
        detections: What `detect` returned, its detections as a list or a DataFrame, or rows of frame, x, y, area.
        labels: Rows of frame, x, y; a DataFrame with those columns; or the path of a table of them.
        shape: The footage's (frames, height, width). A whole result knows its own.
        radius: A hit is nearer than this to a label, in pixels.

    Returns:
        Pd, Fa and the counts behind them.

    Example:
        >>> import sparsight
        >>> from sparsight.scenes import PointTarget, Scene
        >>> scene = Scene(40, (64, 96), targets=[PointTarget((10, 30), (2, 0))])
        >>> sparsight.score_points(sparsight.detect(scene), scene.labels()).pd
        1.0
    """
    truth = as_rows(read_labels(Path(labels)) if isinstance(labels, str | os.PathLike) else labels, "labels", "frame")
    if isinstance(detections, DetectionResult):
        seen, found = detections.observations, as_rows(detections.detections, "detections", "frame", "area")
        if not {"start", "end"} & detections.run.reading.keys():
            require_frames(truth, "labels", seen.frames[-1].frame + 1)
        pixels = sum(frame.width * frame.height for frame in seen.frames)
        return pool_points(found, truth[np.isin(truth[:, 0], seen.numbers)], len(seen.frames), pixels, radius)
    if shape is None:
        raise InputError("give the footage's shape, or the whole result of detect")
    found = as_rows(detections, "detections", "frame", "area")
    require_frames(found, "detections", shape[0])
    require_frames(truth, "labels", shape[0])
    return pool_points(found, truth, shape[0], math.prod(shape), radius)


def pool_points(found: Floats, truth: Floats, frames: int, pixels: int, radius: float) -> PointScores:
    require(radius > 0, f"radius must be positive, not {radius}")
    is_hit = match_points(found, truth, radius)
    hits = int(is_hit.sum())
    return PointScores(
        frames=frames,
        targets=len(truth),
        hits=hits,
        false_detections=len(found) - hits,
        pd=ratio(hits, len(truth)),
        fa=float(found[~is_hit, 3].sum() / pixels),
        false_per_frame=(len(found) - hits) / frames,
        precision=ratio(hits, len(found)),
        recall=ratio(hits, len(truth)),
        f_measure=ratio(2 * hits, len(found) + len(truth)),
    )


def require_frames(rows: Floats, name: str, frames: int) -> None:
    strays = rows[(rows[:, 0] % 1 != 0) | (rows[:, 0] < 0) | (rows[:, 0] >= frames), 0]
    if strays.size:
        raise InputError(f"the {name} name frame {strays[0]:g}, but the frames are numbered from 0 to {frames - 1}")


def as_rows(values: Any, name: str, before: str = "", after: str = "") -> Floats:
    """Rows of x and y, between two other columns: by name from named rows or a DataFrame, and else as they stand."""
    columns = [column for column in (before, "x", "y", after) if column]
    if hasattr(values, "columns"):
        values = values[columns]
    elif not isinstance(values, np.ndarray):
        values = [attrgetter(*columns)(row) if hasattr(row, "x") else row for row in values]
    rows = np.asarray(values, float)
    require(not rows.size or rows.shape[-1] == len(columns), f"{name} must be rows of {', '.join(columns)}")
    return rows.reshape(-1, len(columns))


def rows_by_frame(rows: Floats) -> dict[float, Array]:
    order = np.argsort(rows[:, 0], kind="stable")
    frames, starts = np.unique(rows[order, 0], return_index=True)
    return dict(zip(frames.tolist(), np.split(order, starts[1:]), strict=False))
