"""Tracks against true tracks, by their boxes: HOTA (Luiten et al. 2021), IDF1 (Ristani et al. 2016) and MOTA."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sparsight.base.arrays import Array, Floats
from sparsight.base.errors import require
from sparsight.evaluation.points import rows_by_frame
from sparsight.numerics.assignment import best_pairs

_MATCH = 0.5  # The overlap of two boxes, over their union.
_LEVELS = np.arange(1, 20) / 20 - np.finfo(float).eps  # HOTA is the mean over these overlaps.

Pair = tuple[int, int]


@dataclass(frozen=True)
class TrackScores:
    """MOTChallenge's measures. Those that would divide by zero are None.

    Attributes:
        hota: The geometric mean of the next two, averaged over overlaps from 0.05 to 0.95.
        detection: HOTA's DetA.
        association: HOTA's AssA.
        idf1: The F-measure of boxes, once each true track has been given one track for good.
        mota: 1 less the misses, false boxes and switches, over the true boxes.
        misses: True boxes without a box that overlaps them by half.
        false_boxes: The reverse.
        switches: How often a true track changes its track.
        tracks: How many there are.
        true_tracks: The same.
    """

    hota: float
    detection: float
    association: float
    idf1: float | None
    mota: float | None
    misses: int
    false_boxes: int
    switches: int
    tracks: int
    true_tracks: int


class _Frame(NamedTuple):
    true: list[int]
    found: list[int]
    overlaps: Floats

    def pairs(self) -> Iterator[tuple[int, int, Pair]]:
        return ((i, j, (self.true[i], self.found[j])) for i, j in np.argwhere(self.overlaps).tolist())


def score_tracks(found: ArrayLike, truth: ArrayLike) -> TrackScores:
    """Scores tracks as MOTChallenge does.

    Args:
        found: Rows of frame, track, left, top, width and height.
        truth: The same.

    Returns:
        HOTA, IDF1, MOTA and their parts.
    """
    ours, true = _checked(found, "the tracks"), _checked(truth, "the truth")
    ours_of, true_of = rows_by_frame(ours), rows_by_frame(true)
    frames = [
        _Frame(a[:, 1].astype(int).tolist(), b[:, 1].astype(int).tolist(), box_overlaps(a[:, 2:], b[:, 2:]))
        for a, b in ((true[true_of[at]], ours[ours_of[at]]) for at in sorted(true_of.keys() & ours_of.keys()))
    ]
    true_lengths, lengths = (Counter(each[:, 1].astype(int).tolist()) for each in (true, ours))
    boxes, (hits, switches) = len(ours) + len(true), _frame_by_frame(frames)
    misses, false = len(true) - hits, len(ours) - hits
    return TrackScores(
        *_hota(frames, true_lengths, lengths),
        2 * _identity_hits(frames) / boxes if boxes else None,
        1 - (misses + false + switches) / len(true) if len(true) else None,
        misses,
        false,
        switches,
        len(lengths),
        len(true_lengths),
    )


def box_overlaps(first: Floats, second: Floats) -> Floats:
    """Intersection over union, of rows of left, top, width and height."""
    a, b = first[:, None], second[None]
    a_ends, b_ends = a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:]
    starts, ends = np.maximum(a[..., :2], b[..., :2]), np.minimum(a_ends, b_ends)
    common: Floats = (ends - starts).clip(0).prod(axis=2)
    union: Floats = a[..., 2:].prod(axis=2) + b[..., 2:].prod(axis=2) - common
    return np.asarray(common / union.clip(1e-12))


def matching(overlaps: Floats) -> Floats:
    return np.where(overlaps >= _MATCH - np.finfo(float).eps, overlaps, 0)


def _checked(given: ArrayLike, name: str) -> Array:
    rows = np.asarray(given, float)
    rows = rows if rows.size else np.zeros((0, 6))
    is_table = rows.ndim == 2 and rows.shape[1] == 6 and np.isfinite(rows).all()
    require(is_table, f"{name} must be rows of six numbers: frame, track, left, top, width and height")
    require(len(np.unique(rows[:, :2], axis=0)) == len(rows), f"in {name}, a track has two boxes in one frame")
    return rows


def _frame_by_frame(frames: list[_Frame]) -> tuple[int, int]:
    """The hits and switches of CLEAR MOT, in which a pair of the frame before is kept if it still matches."""
    hits = switches = 0
    before: set[Pair] = set()
    last: dict[int, int] = {}
    for frame in frames:
        gains = matching(frame.overlaps)
        for i, j, pair in frame.pairs():
            gains[i, j] += 1000 * (gains[i, j] > 0 and pair in before)
        before = {(frame.true[i], frame.found[j]) for i, j in best_pairs(gains)}
        hits += len(before)
        switches += sum(last.get(true, found) != found for true, found in before)
        last.update(before)
    return hits, switches


def _identity_hits(frames: list[_Frame]) -> int:
    together = Counter(
        (frame.true[i], frame.found[j]) for frame in frames for i, j in np.argwhere(matching(frame.overlaps)).tolist()
    )
    if not together:
        return 0
    rows, columns = (np.unique(each, return_inverse=True)[1] for each in zip(*together, strict=True))
    counts = np.zeros((rows.max() + 1, columns.max() + 1), np.float32)
    counts[rows, columns] = list(together.values())
    return sum(int(counts[pair]) for pair in best_pairs(counts))


def _hota(
    frames: list[_Frame], true_lengths: Mapping[int, int], lengths: Mapping[int, int]
) -> tuple[float, float, float]:
    def agreement(pair: Pair, common: float | Floats) -> Floats:
        return np.asarray(common / (true_lengths[pair[0]] + lengths[pair[1]] - common))

    soft: dict[Pair, float] = {}
    for frame in frames:
        rivals = frame.overlaps.sum(axis=0) + frame.overlaps.sum(axis=1, keepdims=True) - frame.overlaps
        for i, j, pair in frame.pairs():
            soft[pair] = soft.get(pair, 0) + frame.overlaps[i, j] / rivals[i, j]
    matched: dict[Pair, Floats] = {}
    for frame in frames:
        gains = frame.overlaps.copy()
        for i, j, pair in frame.pairs():
            gains[i, j] *= agreement(pair, soft[pair])
        for i, j in best_pairs(gains):
            pair = frame.true[i], frame.found[j]
            matched[pair] = matched.get(pair, 0) + (frame.overlaps[i, j] >= _LEVELS).astype(float)
    hits = sum(matched.values(), np.zeros(len(_LEVELS)))
    detection = hits / np.maximum(sum(true_lengths.values()) + sum(lengths.values()) - hits, 1)
    association = sum(count * agreement(pair, count) for pair, count in matched.items()) / np.maximum(hits, 1)
    return float(np.sqrt(detection * association).mean()), float(detection.mean()), float(np.mean(association))
