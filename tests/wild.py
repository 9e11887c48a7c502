"""Scores results on footage with boxes, unlabelled movers or loose masks, for the tests and the benchmarks."""

from typing import NamedTuple

import numpy as np

from sparsight.evaluation.masks import count_pixels, pool_counts
from sparsight.evaluation.points import match_points, rows_by_frame
from sparsight.evaluation.truth import numbered_images
from sparsight.io.images import read_image

_BOX_MARGIN, _OTHER_RADIUS = 2, 6


class Tally(NamedTuple):
    hits: int
    targets: int
    false: int
    frames: int
    has_one_track: bool  # All its hits are of one track.


def read_table(path):
    return np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2) if path.exists() else np.zeros((0, 3))


def rows_with_tracks(result):
    return np.array([(d.frame, d.x, d.y, d.track) for d in result.detections]).reshape(-1, 4)


def _in_boxes(rows, boxes):
    """One detection to a box: that of the track with the most rows in boxes."""
    rows_of, is_hit = rows_by_frame(rows), np.zeros(len(rows), bool)
    inside = []
    for frame, x, y, width, height in boxes:
        own = rows_of.get(frame, np.zeros(0, int))
        inside.append(own[(np.abs(rows[own, 1:3] - (x, y)) <= np.array([width, height]) / 2 + _BOX_MARGIN).all(axis=1)])
    votes = np.bincount(rows[np.concatenate(inside), 3].astype(int) + 1)
    for own in inside:
        if len(free := own[~is_hit[own]]):
            is_hit[free[votes[rows[free, 3].astype(int) + 1].argmax()]] = True
    return is_hit


def near_others(rows, clip):
    others = read_table(clip / "others.csv")
    others_of, is_near = rows_by_frame(others), np.zeros(len(rows), bool)
    for frame, own in rows_by_frame(rows).items():
        if frame in others_of:
            gaps = np.linalg.norm(rows[own, None, 1:3] - others[others_of[frame], 1:3], axis=2)
            is_near[own] = gaps.min(axis=1) <= _OTHER_RADIUS
    return is_near


def classify(rows, clip):
    """Which rows of frame, x, y, track are hits, and which are false. Boxes are scored in their own frames only."""
    labels = read_table(clip / "labels.csv")
    has_boxes = labels.shape[1] == 5
    is_hit = _in_boxes(rows, labels) if has_boxes else match_points(rows, labels)
    is_scored = np.isin(rows[:, 0], labels[:, 0]) | (not has_boxes)
    return is_hit, is_scored & ~is_hit & ~near_others(rows, clip)


def tally(result, clip):
    rows, labels = rows_with_tracks(result), read_table(clip / "labels.csv")
    is_hit, is_false = classify(rows, clip)
    frames = len(np.unique(labels[:, 0])) if labels.shape[1] == 5 else result.run.frames
    return Tally(int(is_hit.sum()), len(labels), int(is_false.sum()), frames, len(np.unique(rows[is_hit, 3])) == 1)


def points_in_boxes(result, points):
    """The share of the labelled points that lie in a reported box."""
    boxes = np.array([(d.frame, d.left, d.top, d.width, d.height) for d in result.detections]).reshape(-1, 5)
    boxes_of, inside = rows_by_frame(boxes), 0
    for frame, own in rows_by_frame(points).items():
        near = boxes[boxes_of.get(frame, [])]
        offsets = points[own, None, 1:3] - near[:, 1:3] + 0.5
        inside += ((offsets >= 0) & (offsets <= near[:, 3:])).all(axis=2).any(axis=1).sum()
    return inside / len(points)


def read_masks(clip):
    """CDnet's labels, by the position of their frame."""
    return {number: read_image(path) for number, path in numbered_images(clip / "groundtruth").items()}


def masks_f_measure(masks, labels):
    return pool_counts([count_pixels(masks[at], each, None) for at, each in labels.items()]).f_measure or 0.0
