"""Foreground masks scored by the rules of changedetection.net."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sparsight.base.arrays import Array, Mask
from sparsight.base.errors import require
from sparsight.evaluation.points import ratio
from sparsight.review.results import SegmentationResult
from sparsight.segmentation.results import FrameSegmentation

MOVING, SHADOW, STILL = 255, 50, 0  # Every other label is not counted.


class MaskCounts(NamedTuple):
    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int


@dataclass(frozen=True)
class MaskScores:
    """CDnet's measures. One whose denominator is zero is None.

    Attributes:
        frames: Scored.
        positives: Pixels that truly move.
        negatives: Pixels that truly do not.
        recall: TP / (TP + FN).
        specificity: TN / (TN + FP).
        fpr: FP / (TN + FP).
        fnr: FN / (TP + FN).
        pwc: The percentage of wrong pixels.
        precision: TP / (TP + FP).
        f_measure: The harmonic mean of precision and recall.
        jaccard: DAVIS's J: the mean over the frames of TP / (TP + FP + FN), which is 1 where all three are 0.
    """

    frames: int
    positives: int
    negatives: int
    recall: float | None
    specificity: float | None
    fpr: float | None
    fnr: float | None
    pwc: float | None
    precision: float | None
    f_measure: float | None
    jaccard: float | None


def split_labels(labels: Array, region: ArrayLike | None) -> tuple[Mask, Mask]:
    """The positive and the negative pixels."""
    positive, negative = labels if labels.dtype == bool else labels == MOVING, (labels == STILL) | (labels == SHADOW)
    if region is None:
        return positive, negative
    return np.logical_and(positive, region), np.logical_and(negative, region)


def _is_of_ones(image: Array) -> bool:
    return image.dtype != bool and image.max(initial=0) == 1 and bool(np.isin(image, (0, 1)).all())


def count_pixels(mask: ArrayLike, truth: ArrayLike, region: ArrayLike | None = None) -> MaskCounts:
    """Each is boolean, of 0 and 1, or in CDnet's levels, where only 255 is foreground. Only `region` counts."""
    found, labels = np.asarray(mask), np.asarray(truth)
    require(found.shape == labels.shape, f"the mask has shape {found.shape}, but the truth {labels.shape}")
    found, labels = (each > 0 if _is_of_ones(each) else each for each in (found, labels))
    found = found if found.dtype == bool else found == MOVING
    positive, negative = split_labels(labels, region)
    hits, false = int(np.count_nonzero(positive & found)), int(np.count_nonzero(negative & found))
    return MaskCounts(hits, false, int(np.count_nonzero(positive)) - hits, int(np.count_nonzero(negative)) - false)


def pool_counts(counts: list[MaskCounts]) -> MaskScores:
    tp, fp, fn, tn = np.array(counts, np.int64).reshape(-1, 4).sum(axis=0).tolist()

    return MaskScores(
        frames=len(counts),
        positives=tp + fn,
        negatives=tn + fp,
        recall=ratio(tp, tp + fn),
        specificity=ratio(tn, tn + fp),
        fpr=ratio(fp, tn + fp),
        fnr=ratio(fn, tp + fn),
        pwc=ratio(100 * (fp + fn), tp + fp + fn + tn),
        precision=ratio(tp, tp + fp),
        f_measure=ratio(2 * tp, 2 * tp + fp + fn),
        jaccard=ratio(sum(each[0] / sum(each[:3]) if any(each[:3]) else 1 for each in counts), len(counts)),
    )


def score_masks(
    masks: SegmentationResult | Iterable[FrameSegmentation | ArrayLike], truths: Iterable[ArrayLike]
) -> MaskScores:
    """Pools the counts of one video's frames, by CDnet's rules.

    Args:
        masks: What `segment` or `segment_stream` returned, or one mask for each frame.
        truths: One for each frame: boolean, of 0 and 1, or in CDnet's grey levels.

    Returns:
        The F-measure and CDnet's other measures.

    Example:
        >>> import sparsight
        >>> sparsight.score_masks([[[True, True], [False, False]]], [[[255, 0], [0, 170]]]).precision
        0.5
    """
    frames = masks.masks if isinstance(masks, SegmentationResult) else masks
    found = (each.mask if isinstance(each, FrameSegmentation) else each for each in frames)
    return pool_counts([count_pixels(mask, truth) for mask, truth in zip(found, truths, strict=True)])
