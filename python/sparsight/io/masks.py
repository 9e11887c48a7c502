"""One image for each frame, under the frame's own number: masks as CDnet expects them, and score maps."""

import cv2
import numpy as np

from sparsight.base.arrays import Array, Floats, Mask
from sparsight.base.frame import Frame
from sparsight.io.excerpts import Excerpt, Salvaged
from sparsight.io.images import ImageSequence, frame_numbers
from sparsight.io.results import ResultFolder
from sparsight.io.source import FrameSource


class ImageNames:
    def __init__(self, source: FrameSource) -> None:
        whole = source
        while isinstance(whole, Excerpt | Salvaged):
            whole = whole.whole
        names = dict(enumerate(whole.names())) if isinstance(whole, ImageSequence) else {}
        self._numbers = {position: number for number, position in frame_numbers(names).items()}

    def mask(self, frame: Frame) -> str:
        return f"masks/bin{self._number(frame)}.png"

    def scores(self, frame: Frame) -> str:
        return f"scores/score{self._number(frame)}.tif"

    def _number(self, frame: Frame) -> str:
        return f"{self._numbers.get(frame.index, frame.index):06d}"


class ImageWriter:
    def __init__(self, folder: ResultFolder, source: FrameSource, own: range | None) -> None:
        self._folder, self._own, self._names = folder, own, ImageNames(source)

    def write_mask(self, frame: Frame, mask: Mask) -> None:
        self._write(self._names.mask(frame), frame, mask * np.uint8(255))

    def write_scores(self, frame: Frame, scores: Floats) -> None:
        self._write(self._names.scores(frame), frame, scores)

    def _write(self, name: str, frame: Frame, image: Array) -> None:
        if self._own is None or frame.index in self._own:
            self._folder.file(name).write_bytes(cv2.imencode(name[-4:], image)[1].tobytes())
