"""`segment` from past frames alone, in the shape of OpenCV's subtractors."""

from typing import Any, Unpack

import cv2
import numpy as np
from numpy.typing import ArrayLike

from sparsight.api.keywords import SubtractorKeywords
from sparsight.api.signatures import takes
from sparsight.base.arrays import Array
from sparsight.base.errors import InputError, require
from sparsight.base.frame import Frame
from sparsight.base.pixels import as_pixels
from sparsight.io.gaps import fill_gaps
from sparsight.runs.segmentation import LivePlan, Model
from sparsight.segmentation.live import USUAL_RATE
from sparsight.segmentation.model import BackgroundModel
from sparsight.segmentation.options import SegmentOptions


class BackgroundSubtractor:
    """Drops into a loop written for OpenCV's subtractors. Frames are BGR or grey.

    Args:
        learning_rate: The share of the background that each frame renews; 0 freezes it.
        options: The keywords as one object.
        model: The background to start from, or the path of a saved one. By default it starts from the first frame.

    Example:
        >>> import sparsight
        >>> from sparsight.scenes import Scene, SolidObject
        >>> subtractor = sparsight.BackgroundSubtractor()
        >>> masks = [subtractor.apply(frame) for frame in Scene(30, objects=[SolidObject((60, 90), (3, 0), first=20)])]
        >>> int(masks[19][90, 60]), int(masks[20][90, 60])
        (0, 255)
    """

    @takes(SubtractorKeywords, SegmentOptions)
    def __init__(
        self,
        learning_rate: float = USUAL_RATE,
        options: SegmentOptions | None = None,
        *,
        model: Model | None = None,
        **keywords: Unpack[SubtractorKeywords],
    ) -> None:
        self.learning_rate = _checked(learning_rate)
        self._stage = LivePlan.resolve(options, keywords, model=model).stage()

    def apply(
        self, image: ArrayLike | cv2.UMat, fgmask: Array | cv2.UMat | None = None, learningRate: float = -1
    ) -> Any:
        """Takes a frame. The arguments are OpenCV's.

        Args:
            image: BGR or grey. One of another size or type starts a new background.
            fgmask: An array to write the mask into, if it has the frame's size and is of bytes.
            learningRate: A rate of 0 or more holds for this frame alone. From 1 up, the background starts again.

        Returns:
            The frame's mask, of 0 and 255. It is a UMat if the frame was one.
        """
        require(image is not None, "the frame is None; has the video ended?")
        pixels = image.get() if isinstance(image, cv2.UMat) else np.asarray(image)
        frame = Frame(0, "", None, *fill_gaps(as_pixels(pixels, "the frame", bgr=True)))
        self._stage.rate = _checked(self.learning_rate if learningRate < 0 else learningRate)
        [result] = self._stage.push(frame)
        out = (
            fgmask
            if isinstance(fgmask, np.ndarray) and (fgmask.shape, fgmask.dtype) == (result.mask.shape, np.dtype("u1"))
            else None
        )
        mask = np.multiply(result.mask, np.uint8(255), out=out)
        return cv2.UMat(mask) if isinstance(image, cv2.UMat) else mask

    @property
    def model(self) -> BackgroundModel:
        """The background as it stands, to save or to give to `segment`."""
        if self._stage.model is None:
            raise InputError("there is no background before the first frame; call apply")
        return self._stage.model

    def getBackgroundImage(self) -> Array:
        """The background as it stands, in BGR or grey."""
        image = self.model.image()
        return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2BGR)


def _checked(rate: float) -> float:
    require(rate >= 0, f"the learning rate must be 0 or more, not {rate}")
    return min(rate, 1)
