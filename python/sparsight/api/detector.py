"""`detect` from past frames alone, one frame at a time."""

from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from sparsight.api.keywords import LiveDetectKeywords
from sparsight.api.signatures import takes
from sparsight.base.arrays import Array
from sparsight.base.errors import require
from sparsight.base.frame import Frame
from sparsight.base.pixels import as_pixels, to_grey
from sparsight.detection.options import DetectOptions
from sparsight.detection.results import Detection
from sparsight.io.gaps import fill_gaps
from sparsight.io.palettes import Palette, find_palette
from sparsight.runs.detection import LiveDetectPlan
from sparsight.runs.live import LiveRun


class LiveDetector:
    """Takes a frame, and returns its targets at once. A target keeps the number of its track.

    Args:
        options: The keywords as one object.

    Example:
        >>> import sparsight
        >>> from sparsight.scenes import PointTarget, Scene
        >>> detector = sparsight.LiveDetector()
        >>> found = [detector.apply(frame) for frame in Scene(40, targets=[PointTarget((60, 90), (3, 0), first=20)])]
        >>> found[19], [(each.track, round(each.x)) for each in found[30]]
        ([], [(1, 90)])
    """

    @takes(LiveDetectKeywords, DetectOptions)
    def __init__(self, options: DetectOptions | None = None, **keywords: Unpack[LiveDetectKeywords]) -> None:
        self._run, self._count = LiveRun(LiveDetectPlan.resolve(options, keywords)), 0
        self._palette: Palette | None = None

    def apply(self, image: ArrayLike, time_s: float | None = None) -> list[Detection]:
        """Takes the next frame.

        Args:
            image: BGR or grey. One of another size or type starts afresh, with new numbers.
            time_s: When it was taken. With that, tracks go on over dropped frames.

        Returns:
            Its targets. One that has gone unseen is given for three more frames where it is expected, as `bridged`.
        """
        require(image is not None, "the frame is None; has the video ended?")
        # A copy, as a capture loop writes the next frame into the same array.
        pixels = self._in_grey(as_pixels(np.asarray(image), "the frame", bgr=True)).copy()
        present = self._run.push(Frame(self._count, "", time_s, *fill_gaps(pixels)))
        self._count += 1
        return present.rows

    def _in_grey(self, pixels: Array) -> Array:
        self._palette = self._palette if self._count else find_palette(pixels)
        return self._palette.undo(pixels) if self._palette else to_grey(pixels)
