"""One image for each frame, under the frame's own number: masks as CDnet expects them, and score maps."""

import cv2
import numpy as np

from sparsight.arrays import Array, Floats, Mask
from sparsight.io.excerpts import Excerpt, Salvaged
from sparsight.io.images import ImageSequence, frame_numbers
from sparsight.io.results import ResultFolder
from sparsight.io.source import Frame, FrameSource


class ImageWriter:
    def __init__(self, folder: ResultFolder, source: FrameSource, own: range | None) -> None:
        self._folder, self._own = folder, own
        whole = source
        while isinstance(whole, Excerpt | Salvaged):
            whole = whole.whole
        names = (
            {position: path.name for position, path in enumerate(whole.paths)}
            if isinstance(whole, ImageSequence)
            else {}
        )
        self._numbers = {position: number for number, position in frame_numbers(names).items()}

    def write_mask(self, frame: Frame, mask: Mask) -> None:
        self._write("masks/bin", ".png", frame, mask * np.uint8(255))

    def write_scores(self, frame: Frame, scores: Floats) -> None:
        self._write("scores/score", ".tif", frame, scores)

    def _write(self, prefix: str, suffix: str, frame: Frame, image: Array) -> None:
        if self._own is None or frame.index in self._own:
            number = self._numbers.get(frame.index, frame.index)
            self._folder.file(f"{prefix}{number:06d}{suffix}").write_bytes(cv2.imencode(suffix, image)[1].tobytes())
