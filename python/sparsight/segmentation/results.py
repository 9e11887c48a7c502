"""What `segment` gives for each frame."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from sparsight.base.arrays import Array, Mask
from sparsight.base.frame import Frame
from sparsight.base.store import Store
from sparsight.motion.estimator import Pose
from sparsight.segmentation.model import BackgroundModel
from sparsight.tracking.tracker import NO_TRACK


class ForegroundObject(NamedTuple):
    """One row of objects.csv: a whole object, or without tracking an 8-connected part of a mask.

    Attributes:
        frame: The 0-based position in the input.
        source: The name of the frame's file.
        x: The centroid's column, as a 0-based pixel centre. Like the box, it allows for what is hidden.
        y: Its row.
        area: The pixels of the mask that it has.
        left: The first column of its box.
        top: The first row.
        width: Of the box.
        height: The same.
        track: From 1, or -1 for none.
        bridged: Placed between two sightings of its track, and not in this frame's mask.
        time_s: The frame's time.
    """

    frame: int
    source: str
    x: float
    y: float
    area: int
    left: int
    top: int
    width: int
    height: int
    track: int = NO_TRACK
    bridged: bool = False
    time_s: float | None = None


@dataclass(frozen=True)
class FrameSegmentation:
    """One frame's result, in its own coordinates.

    Attributes:
        frame: The frame itself.
        mask: Its foreground.
        pose: Where it lies. The ground is the view of the first background.
        model: The background that it was held against. None for a comparison method.
    """

    frame: Frame
    mask: Mask = field(repr=False)
    pose: Pose = field(repr=False)
    model: BackgroundModel | None
    _background: Callable[[Array], Array] = field(repr=False)  # From the pixels, so that a result holds no floats.
    _tracked: list[ForegroundObject] | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.frame.missing is not None:
            self.mask[self.frame.missing] = False

    def kept_in(self, store: Store) -> Callable[[], FrameSegmentation]:
        """For a stage that holds results back: a call that gives this one again."""
        images = store.keep((self.frame, self.mask), self.frame.pixels.nbytes + self.mask.nbytes)
        rest = self.pose, self.model, self._background, self._tracked

        def again() -> FrameSegmentation:
            frame, mask = images()
            return FrameSegmentation(frame, mask, *rest)

        return again

    def background(self) -> Array:
        """The frame without its foreground, in the footage's type."""
        return self._background(self.frame.pixels)

    def clean_background(self) -> Array:
        """The background in the usual light and the usual view, where the method knows them."""
        return self.model.image() if self.model else self.background()

    def objects(self) -> list[ForegroundObject]:
        """The parts of the mask; or its objects, with their identities, if the run tracks them."""
        if self._tracked is not None:
            return self._tracked
        frame, image = self.frame, np.ascontiguousarray(self.mask, bool).view(np.uint8)
        # The statistics cost as much on the background as on the objects.
        x0, y0, columns, rows = cv2.boundingRect(image)
        if not rows:
            return []
        _, _, statistics, centroids = cv2.connectedComponentsWithStats(image[y0 : y0 + rows, x0 : x0 + columns])
        return [
            ForegroundObject(
                frame.index, frame.source, x0 + x, y0 + y, area, x0 + left, y0 + top, width, height, time_s=frame.time_s
            )
            for (x, y), (left, top, width, height, area) in zip(
                centroids[1:].tolist(), statistics[1:].tolist(), strict=True
            )
        ]
