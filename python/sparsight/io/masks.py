"""One image for each frame, under the frame's own number: masks as CDnet expects them, and score maps."""

import cv2
import numpy as np

from sparsight.arrays import Floats, Mask
from sparsight.io.excerpts import Excerpt
from sparsight.io.images import ImageSequence, encode_png, frame_numbers
from sparsight.io.results import ResultFolder
from sparsight.io.source import Frame, FrameSource


class ImageWriter:
    def __init__(self, folder: ResultFolder, source: FrameSource) -> None:
        self._folder = folder
        whole = source.whole if isinstance(source, Excerpt) else source
        names = (
            {position: path.name for position, path in enumerate(whole.paths)}
            if isinstance(whole, ImageSequence)
            else {}
        )
        self._numbers = {position: number for number, position in frame_numbers(names).items()}

    def write_mask(self, frame: Frame, mask: Mask) -> None:
        self._folder.file(f"masks/bin{self._number(frame)}.png").write_bytes(encode_png(mask * np.uint8(255)))

    def write_scores(self, frame: Frame, scores: Floats) -> None:
        self._folder.file(f"scores/score{self._number(frame)}.tif").write_bytes(
            cv2.imencode(".tif", scores)[1].tobytes()
        )

    def _number(self, frame: Frame) -> str:
        return f"{self._numbers.get(frame.index, frame.index):06d}"
