"""What the stages of one run of `detect` share."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import DTypeLike

from sparsight.arrays import Array
from sparsight.detection.options import DetectOptions
from sparsight.run import Stopwatch
from sparsight.threads import Workers


@dataclass(frozen=True)
class Setting:
    options: DetectOptions
    images: Collection[str]
    workers: Workers
    stopwatch: Stopwatch
    warnings: list[str]
    _buffers: dict[str, Array] = field(default_factory=dict)

    def stack(self, buffer: str, shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> Array:
        """Uninitialised, and good until that buffer is asked for again. New pages would add a fifth to a run."""
        size = math.prod(shape) * np.dtype(dtype).itemsize
        if len(self._buffers.get(buffer, ())) < max(size, 1):
            # Canvases vary, and untouched pages are free.
            self._buffers[buffer] = np.empty(size + size // 4 + 1, np.uint8)
        return self._buffers[buffer][:size].view(dtype).reshape(shape)

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
