"""What `segment` returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from sparsight.arrays import Array, Mask
from sparsight.io.source import Frame
from sparsight.run import RunRecord
from sparsight.segmentation.model import BackgroundModel
from sparsight.segmentation.objects import ForegroundObject, find_objects
from sparsight.tracking.answers import Answers, answer
from sparsight.tracking.observations import Observations
from sparsight.tracking.query import Query


@dataclass(frozen=True)
class FrameSegmentation:
    """One frame's result, in its own coordinates."""

    frame: Frame
    mask: Mask
    model: BackgroundModel | None  # None for a comparison method.
    background: Callable[[], Array] = field(repr=False)  # The frame without its foreground, in the footage's type.

    def __post_init__(self) -> None:
        if self.frame.missing is not None:
            self.mask[self.frame.missing] = False

    def objects(self) -> list[ForegroundObject]:
        """Without identities; `track_objects` gives those."""
        return find_objects(self.frame, self.mask)

    def clean_background(self) -> Array:
        """In the usual light and the usual view, where the method knows them."""
        return self.model.image() if self.model else self.background()


@dataclass(frozen=True)
class SegmentationResult:
    masks: Mask  # (T, H, W)
    background: Array  # These two are of the last frames, if the footage is longer than one span.
    model: BackgroundModel | None
    objects: list[ForegroundObject]
    run: RunRecord
    _observations: Observations = field(repr=False)

    def count(self, **query: Any) -> Answers:
        """Tracks, crossings, totals and events. The keywords are the fields of `Query`."""
        return answer(self._observations, Query(**query))
