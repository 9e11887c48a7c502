"""Pd and Fa of point detections, by the centroid rule."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sparsight.arrays import Array, Floats, Mask
from sparsight.errors import InputError, require

HIT_RADIUS = 3.0


@dataclass(frozen=True)
class PointScores:
    frames: int
    targets: int
    hits: int
    false_detections: int
    pd: float | None  # Hits over targets; None if there are no targets.
    fa: float  # The pixels of false detections over all pixels.
    false_per_frame: float
    precision: float | None  # These three count objects. Recall is Pd.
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
    detections: ArrayLike, labels: ArrayLike, shape: tuple[int, int, int], radius: float = HIT_RADIUS
) -> PointScores:
    """Scores rows of frame, x, y, area against rows of frame, x, y, for footage of shape (frames, height, width)."""
    found, truth = _as_rows(detections, 4, "detections", shape[0]), _as_rows(labels, 3, "labels", shape[0])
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


def _as_rows(values: ArrayLike, columns: int, name: str, frames: int) -> Floats:
    rows = np.asarray(values, float)
    require(not rows.size or rows.shape[1:] == (columns,), f"{name} must be rows of {columns} numbers")
    require_frames(rows.reshape(-1, columns), name, frames)
    return rows.reshape(-1, columns)


def rows_by_frame(rows: Floats) -> dict[float, Array]:
    order = np.argsort(rows[:, 0], kind="stable")
    frames, starts = np.unique(rows[order, 0], return_index=True)
    return dict(zip(frames.tolist(), np.split(order, starts[1:]), strict=False))
