"""overlay.mp4: the footage with its results marked."""

from collections.abc import Iterable

import numpy as np

from sparsight.base.arrays import Mask
from sparsight.base.frame import Frame
from sparsight.counting.gates import values_at
from sparsight.counting.query import Query
from sparsight.io.results import ResultFolder
from sparsight.io.source import FrameSource
from sparsight.review.drawing import Display, mark_tracks, tint
from sparsight.tracking.tracker import NO_TRACK


class Overlay:
    def __init__(self, folder: ResultFolder, source: FrameSource, query: Query) -> None:
        self._video, self._display, self._query = folder.video("overlay.mp4", source.fps), Display(), query
        self._region: Mask | None = None

    def add(self, frame: Frame, points: Iterable[tuple[float, float, int]], mask: Mask | None) -> None:
        """Marks the x, y and track of the points in the query's region. A mask itself shows what is in no track."""
        region = self._region = self._query.region(frame.pixels.shape) if self._region is None else self._region
        shown = (
            each for each in points if values_at(region, np.array(each[:2])) and (mask is None or each[2] != NO_TRACK)
        )
        picture = self._display(frame.pixels)
        self._video.write(mark_tracks(picture if mask is None else tint(picture, mask), shown))
