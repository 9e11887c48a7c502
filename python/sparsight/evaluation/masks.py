"""Foreground masks scored by the rules of changedetection.net."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sparsight.arrays import Array, Mask
from sparsight.errors import require
from sparsight.evaluation.points import ratio

MOVING, SHADOW, STILL = 255, 50, 0  # Every other label is not counted.


class MaskCounts(NamedTuple):
    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int


@dataclass(frozen=True)
class MaskScores:
    """A measure whose denominator is zero is None."""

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


def split_labels(labels: Array, region: ArrayLike | None) -> tuple[Mask, Mask]:
    """The positive and the negative pixels."""
    positive, negative = labels if labels.dtype == bool else labels == MOVING, (labels == STILL) | (labels == SHADOW)
    if region is None:
        return positive, negative
    return np.logical_and(positive, region), np.logical_and(negative, region)


def count_pixels(mask: ArrayLike, truth: ArrayLike, region: ArrayLike | None = None) -> MaskCounts:
    """Each is boolean or in CDnet's grey levels, where only 255 is foreground. Only pixels in `region` count."""
    found, labels = np.asarray(mask), np.asarray(truth)
    require(found.shape == labels.shape, f"the mask has shape {found.shape}, but the truth {labels.shape}")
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
    )


def score_masks(masks: Iterable[ArrayLike], truths: Iterable[ArrayLike]) -> MaskScores:
    """Pools the counts of one video's frames."""
    return pool_counts([count_pixels(mask, truth) for mask, truth in zip(masks, truths, strict=True)])
