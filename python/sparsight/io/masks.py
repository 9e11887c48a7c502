"""One image for each frame, under the frame's own number: masks as CDnet expects them, and score maps."""

import cv2
import numpy as np

from sparsight.arrays import Floats, Mask
from sparsight.io.images import ImageSequence, encode_png, last_number
from sparsight.io.results import ResultFolder
from sparsight.io.source import Frame, FrameSource


class ImageWriter:
    def __init__(self, folder: ResultFolder, source: FrameSource) -> None:
        self._folder = folder
        numbers = [last_number(path.name) for path in source.paths] if isinstance(source, ImageSequence) else []
        # The files' own numbers serve only if each has one of its own.
        self._numbers = numbers if len(set(numbers) - {None}) == len(numbers) else []

    def write_mask(self, frame: Frame, mask: Mask) -> None:
        self._folder.file(f"masks/bin{self._number(frame)}.png").write_bytes(encode_png(mask * np.uint8(255)))

    def write_scores(self, frame: Frame, scores: Floats) -> None:
        self._folder.file(f"scores/score{self._number(frame)}.tif").write_bytes(
            cv2.imencode(".tif", scores)[1].tobytes()
        )

    def _number(self, frame: Frame) -> str:
        return f"{self._numbers[frame.index] if self._numbers else frame.index:06d}"
