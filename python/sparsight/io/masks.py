"""One 0/255 PNG for each frame, named as CDnet expects."""

import numpy as np

from sparsight.arrays import Mask
from sparsight.io.images import ImageSequence, encode_png, last_number
from sparsight.io.results import ResultFolder
from sparsight.io.source import Frame, FrameSource


class MaskWriter:
    def __init__(self, folder: ResultFolder, source: FrameSource) -> None:
        self._folder = folder
        numbers = [last_number(path.name) for path in source.paths] if isinstance(source, ImageSequence) else []
        # The files' own numbers serve only if each has one of its own.
        self._numbers = numbers if len(set(numbers) - {None}) == len(numbers) else []

    def write(self, frame: Frame, mask: Mask) -> None:
        number = self._numbers[frame.index] if self._numbers else frame.index
        self._folder.file(f"masks/bin{number:06d}.png").write_bytes(encode_png(mask * np.uint8(255)))
