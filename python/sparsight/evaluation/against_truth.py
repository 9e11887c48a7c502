"""Feeds one sequence's results and its published truth to the scorer."""

import sys
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from sparsight.base.arrays import Array, Floats, Mask
from sparsight.base.levels import Levels, measure_levels
from sparsight.evaluation.points import HIT_RADIUS, require_frames, rows_by_frame
from sparsight.evaluation.target_truth import read_target_truth
from sparsight.evaluation.targets import TargetScorer, blobs_of
from sparsight.evaluation.truth import read_mask


class SequenceScorer:
    def __init__(
        self,
        truth: Path,
        sources: Mapping[int, str],
        radius: float = HIT_RADIUS,
        is_partial: bool = False,
        may_overrun: bool = False,
    ) -> None:
        """`may_overrun` is for labels that are known to be this footage's. Those of published sets often do."""
        self.scorer = TargetScorer(radius)
        self._truth, self._sources = read_target_truth(truth, sources, is_partial), sources
        self._levels: Levels | None = None
        if self._truth.points is not None:
            require_frames(self._truth.points, "labels", sys.maxsize if is_partial or may_overrun else len(sources))
            if may_overrun and (strays := np.count_nonzero(self._truth.points[:, 0] >= len(sources))):
                self.scorer.warnings.append(
                    f"{truth}: {strays} labels lie past frame {len(sources) - 1}, the last, and were left out; "
                    "frames are numbered from 0"
                )
            self._rows = rows_by_frame(self._truth.points)
        self._others = np.zeros((0, 3)) if self._truth.others is None else self._truth.others
        self._other_rows = rows_by_frame(self._others)

    def is_scored(self, frame: int) -> bool:
        """Boxes are drawn in some frames only."""
        return self._truth.sizes is None or frame in self._rows

    def add(
        self,
        frame: int,
        shape: tuple[int, ...],
        detections: ArrayLike,
        mask: Mask | None,
        scores: Array | None,
        pixels: Array | None,
    ) -> Floats | None:
        """Returns the frame's true points. If its truth is unusable, it is named in the warnings and left out."""
        if not self.is_scored(frame):
            return None
        points = None if self._truth.points is None else self._truth.points[self._rows.get(frame, []), 1:]
        path = (self._truth.masks or {}).get(frame)
        truth_mask = read_mask(path) > 127 if path else None
        if truth_mask is not None and truth_mask.shape != tuple(shape):
            sizes = ("{1}x{0}".format(*each) for each in (truth_mask.shape, shape))
            self.scorer.warnings.append("{} is {}, but its frame is {}; it was left out".format(path, *sizes))
            truth_mask = None
        elif points is None and truth_mask is None:
            self.scorer.warnings.append(f"frame {frame} ({self._sources[frame]}) has no mask; it was left out")
        if points is None and truth_mask is None:
            return None
        image = None
        if pixels is not None:
            self._levels = self._levels or measure_levels([pixels])
            image = self._levels.to_planes(pixels)[0]
        self.scorer.add(
            shape,
            points=points,
            truth_mask=truth_mask,
            detections=detections,
            mask=mask,
            scores=scores,
            image=image,
            sizes=None if self._truth.sizes is None else self._truth.sizes[self._rows[frame]],
            others=self._others[self._other_rows.get(frame, []), 1:],
        )
        return np.asarray(blobs_of(truth_mask)[:, :2] if points is None else points)
