"""All the measures for small targets, gathered frame by frame. docs/measures.md defines them."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from sparsight.base.arrays import Array, Floats, Mask
from sparsight.base.errors import require
from sparsight.detection.results import Detection
from sparsight.evaluation.contrast import Contrast, measure_contrast
from sparsight.evaluation.points import HIT_RADIUS, PointScores, as_rows, match_points, pool_points, ratio
from sparsight.numerics.assignment import best_pairs

THRESHOLDS = np.linspace(0, 1, 101)  # Shares of each frame's largest score.
_HIT_BOX, _FREE_BOX = np.ones((3, 3)), np.ones((9, 9))
_REACH = 12  # No measure looks further from a target.
_BOX_MARGIN, _OTHER_RADIUS = 2, 6
_Region = tuple[slice, slice]


class Roc(NamedTuple):
    """By the shooting rule, for a score above each of THRESHOLDS."""

    pd: Floats
    fa: Floats

    def pd_at(self, fa: float) -> float:
        """The best that any threshold gives within this false alarm rate."""
        return float(self.pd[self.fa <= fa].max())

    def areas(self) -> tuple[float, float, float]:
        """Under (Pd, Fa), closed at (1, 1), under (Pd, threshold), and under (Fa, threshold)."""
        curves = (np.r_[self.pd[::-1], 1], np.r_[self.fa[::-1], 1]), (self.pd, THRESHOLDS), (self.fa, THRESHOLDS)
        first, second, third = (float(np.trapezoid(*curve)) for curve in curves)
        return first, second, third


@dataclass(frozen=True)
class TargetScores(PointScores):
    """`PointScores`, and more measures. One is None if what it needs was not given.

    Attributes:
        shooting_pd: Pd by the shooting rule, from masks of the result.
        shooting_fa: Fa, the same.
        iou: Pooled, from masks of the result and of the truth.
        niou: The mean over frames of the same.
        auc: The area under (Pd, Fa), from score maps.
        auc_pd: Under (Pd, threshold).
        auc_fa: Under (Fa, threshold).
        pd_at_1e4: The best Pd at an Fa of at most 1e-4.
        pd_at_1e5: The same at 1e-5.
        scr: The mean signal-to-clutter ratio, from score maps and the frames.
        scrg: Its mean gain.
        bsf: The mean background suppression factor.
        median_scrg: The median gain.
        median_bsf: The median factor.
        warnings: What was left out, and why.
    """

    shooting_pd: float | None = None
    shooting_fa: float | None = None
    iou: float | None = None
    niou: float | None = None
    auc: float | None = None
    auc_pd: float | None = None
    auc_fa: float | None = None
    pd_at_1e4: float | None = None
    pd_at_1e5: float | None = None
    scr: float | None = None
    scrg: float | None = None
    bsf: float | None = None
    median_scrg: float | None = None
    median_bsf: float | None = None
    warnings: tuple[str, ...] = ()


class TargetScorer:
    """Call `add` for each frame, and then `scores` and `roc`.

    Args:
        radius: A hit is nearer than this to a label, in pixels.
    """

    def __init__(self, radius: float = HIT_RADIUS) -> None:
        self.warnings: list[str] = []
        self._radius = radius
        self._frames = self._pixels = 0
        self._detections, self._labels = [np.empty((0, 4))], [np.empty((0, 3))]
        self._shooting = np.zeros(4)  # Hits, targets, false pixels, pixels.
        self._overlaps: list[tuple[int, int]] = []
        self._curve, self._curve_totals = np.zeros((2, len(THRESHOLDS))), np.zeros(2)
        self._contrasts: list[Contrast] = []

    def add(
        self,
        shape: tuple[int, ...],
        *,
        points: ArrayLike | None = None,
        truth_mask: Mask | None = None,
        detections: Iterable[Detection] | ArrayLike | None = None,
        mask: Mask | None = None,
        scores: Array | None = None,
        image: Array | None = None,
        sizes: ArrayLike | None = None,
        others: ArrayLike = (),
    ) -> None:
        """Takes one frame. The truth is points, a mask or both, and so is the result; a mask's blobs fill in.

        Args:
            shape: The frame's (height, width).
            points: The true rows of x, y.
            truth_mask: The true pixels.
            detections: The frame's detections, or rows of x, y, area.
            mask: The detected pixels.
            scores: The score map, for the ROC.
            image: The frame on a scale of 0 to 255, for SCRG and BSF.
            sizes: The width and height of a box round each point. A hit then lies in that box, widened by 2 px.
            others: Rows of x, y of real movers that are not labelled. What lies within 6 px counts for nothing.
        """
        for name, each in {"truth_mask": truth_mask, "mask": mask, "scores": scores, "image": image}.items():
            require(each is None or each.shape == tuple(shape), f"{name} does not have the frame's shape, {shape}")
        require(points is not None or truth_mask is not None, "give points or truth_mask")
        require(detections is not None or mask is not None, "give detections or mask")
        truths = blobs_of(truth_mask)[:, :2] if points is None else np.asarray(points, float).reshape(-1, 2)
        found = blobs_of(mask) if detections is None else as_rows(detections, "detections", after="area")
        boxes, unlabelled = None if sizes is None else np.reshape(sizes, (-1, 2)), np.reshape(others, (-1, 2))
        found = _excused(
            found if boxes is None else _centred_in_boxes(found, truths, boxes), truths, unlabelled, self._radius
        )
        self._labels.append(np.insert(truths, 0, self._frames, axis=1))
        self._detections.append(np.insert(found, 0, self._frames, axis=1))
        self._frames, self._pixels = self._frames + 1, self._pixels + shape[0] * shape[1]
        if mask is None and scores is None:
            return
        targets, far = _targets(shape, truths, truth_mask, boxes), np.ones(shape, np.uint8)
        for x, y in np.rint(unlabelled).astype(int).tolist():
            cv2.circle(far, (x, y), _OTHER_RADIUS, (0,), cv2.FILLED)
        far = far.view(bool)
        near = [(region, _grown(target, _HIT_BOX)) for region, target in targets]
        for region, target in targets:
            far[region] &= ~_grown(target, _FREE_BOX)
        if mask is not None:
            hits = sum(bool(mask[region][each].any()) for region, each in near)
            self._shooting += np.array([hits, len(near), np.count_nonzero(mask & far), mask.size])
            if truth_mask is not None:
                self._overlaps.append(
                    (int(np.count_nonzero(mask & truth_mask)), int(np.count_nonzero(mask | truth_mask)))
                )
        if scores is not None:
            shares = np.maximum(np.nan_to_num(scores), 0).astype(float)
            shares /= shares.max() or 1
            self._curve += (
                _counts_above([shares[region][each].max() for region, each in near]),
                _counts_above(shares[far]),
            )
            self._curve_totals += len(near), shares.size
            for region, target in targets if image is not None else ():
                y, x = np.mean(np.nonzero(target), axis=1)
                self._contrasts.append(measure_contrast(np.asarray(image)[region], 255 * shares[region], target, x, y))

    def roc(self) -> Roc | None:
        """Pd and Fa at 101 thresholds. None without score maps."""
        return Roc(*(self._curve / self._curve_totals[:, None])) if self._curve_totals.all() else None

    def scores(self) -> TargetScores:
        """The measures of the frames so far."""
        require(self._frames, "no frame was scored")
        rows = np.concatenate(self._detections), np.concatenate(self._labels)
        measures = asdict(pool_points(*rows, self._frames, self._pixels, self._radius))
        hits, targets, false, pixels = self._shooting.tolist()
        measures.update(shooting_pd=ratio(hits, targets), shooting_fa=ratio(false, pixels))
        if self._overlaps:
            both, either = np.array(self._overlaps).T
            each = both[either > 0] / either[either > 0]
            measures.update(iou=ratio(int(both.sum()), int(either.sum())), niou=ratio(float(each.sum()), len(each)))
        if roc := self.roc():
            measures.update(zip(("auc", "auc_pd", "auc_fa"), roc.areas(), strict=True))
            measures.update(pd_at_1e4=roc.pd_at(1e-4), pd_at_1e5=roc.pd_at(1e-5))
        if contrasts := [each for each in self._contrasts if not any(map(math.isnan, each))]:
            measures.update(zip(Contrast._fields, np.mean(contrasts, axis=0).tolist(), strict=True))
            middle = np.sort(contrasts, axis=0)[len(contrasts) // 2].tolist()
            measures.update(median_scrg=middle[1], median_bsf=middle[2])
        return TargetScores(**measures, warnings=tuple(self.warnings))


def blobs_of(mask: Mask | None) -> Floats:
    """Rows of x, y, area."""
    _, _, statistics, centroids = cv2.connectedComponentsWithStats(np.asarray(mask, np.uint8))
    return np.column_stack([centroids[1:], statistics[1:, cv2.CC_STAT_AREA]])


def _centred_in_boxes(found: Floats, centres: Floats, sizes: Array) -> Floats:
    """One detection in each box is moved to its centre, and is thus a hit."""
    offsets, moved = np.abs(found[:, None, :2] - centres), found.copy()
    is_inside = (offsets <= sizes / 2 + _BOX_MARGIN).all(axis=2)
    for row, box in best_pairs(is_inside * (1 + 1e-3 / (1 + offsets.sum(axis=2)))):
        moved[row, :2] = centres[box]
    return moved


def _excused(found: Floats, truths: Floats, others: Array, radius: float) -> Floats:
    if not len(others):
        return found
    is_hit = match_points(np.insert(found, 0, 0, axis=1), np.insert(truths, 0, 0, axis=1), radius)
    return np.asarray(found[is_hit | (np.linalg.norm(found[:, None, :2] - others, axis=2).min(axis=1) > _OTHER_RADIUS)])


def _targets(
    shape: tuple[int, ...], points: Floats, truth_mask: Mask | None, sizes: Array | None
) -> list[tuple[_Region, Mask]]:
    """Each target's surroundings, and its pixels in them. A crowd then costs no more than its area.

    A point stands for the pixels that it touches: one if it is at a centre, and up to four if not.
    """
    if truth_mask is not None:
        _, labels, statistics, _ = cv2.connectedComponentsWithStats(truth_mask.astype(np.uint8))
        regions = (_around(left, top, left + width, top + height) for left, top, width, height, _ in statistics[1:])
        return [(region, labels[region] == label) for label, region in enumerate(regions, 1)]
    targets = []
    reaches = np.ones_like(points) if sizes is None else np.maximum(sizes / 2, 1)
    for (x, y), (across, down) in zip(np.clip(points, 0, np.array(shape[::-1]) - 1), reaches, strict=True):
        region = _around(
            math.floor(x + 1 - across), math.floor(y + 1 - down), math.ceil(x + across), math.ceil(y + down)
        )
        rows, cols = (np.arange(size)[axis] for size, axis in zip(shape, region, strict=True))
        targets.append((region, np.outer(np.abs(rows - y) < down, np.abs(cols - x) < across)))
    return targets


def _around(left: int, top: int, right: int, bottom: int) -> _Region:
    # From even pixels, so that a centre between two rounds as it would in the whole frame.
    rows, cols = (slice(max(first - _REACH, 0) // 2 * 2, end + _REACH) for first, end in ((top, bottom), (left, right)))
    return rows, cols


def _grown(mask: Mask, box: Array) -> Mask:
    return np.asarray(cv2.dilate(mask.view(np.uint8), box), bool)


def _counts_above(shares: ArrayLike) -> Array:
    ordered = np.sort(shares)
    return np.asarray(len(ordered) - np.searchsorted(ordered, THRESHOLDS, side="right"))
