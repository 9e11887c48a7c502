"""Between the input's pixels and float planes: luma from about 0 to 255, and chroma about zero."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from sparsight._native import core
from sparsight.base.arrays import Array, Floats
from sparsight.base.lazy import lazy
from sparsight.base.pixels import quantum_of, sample_values

_PLANES_TO_RGB = np.array([[1, 1.403, 0], [1, -0.714, -0.344], [1, 0, 1.773]], np.float32)
_USUAL_CONTRAST, _MOST_STRETCH = 30, 4  # The first is the spread of levels in a busy patch.
_TELEMETRY_ROWS = 4


class Levels(NamedTuple):
    planes: int  # 1 for grey, 3 for colour.
    gain: float
    offset: float

    def to_planes(self, pixels: Array) -> Floats:
        return core.to_planes(np.atleast_3d(pixels), self.planes, self.gain, self.offset)

    def to_pixels(self, planes: Floats, dtype: np.dtype) -> Array:
        image = cv2.transform(cv2.merge(list(planes)), _PLANES_TO_RGB) if self.planes == 3 else planes[0]
        values: Array = image / np.float32(self.gain) + np.float32(self.offset)
        return values if dtype.kind == "f" else np.clip(np.rint(values), 0, np.iinfo(dtype).max).astype(dtype)


class Picture:
    """A frame's planes. Most of them are never looked at closely, so each piece is converted when it is asked for."""

    def __init__(self, source: Array, levels: Levels | None = None) -> None:
        """From pixels with their `levels`, or from planes."""
        self._source, self._levels = source, levels

    @property
    def planes(self) -> Floats:
        if self._levels:
            self._source, self._levels = self._levels.to_planes(self._source), None
        return self._source

    @property
    def nbytes(self) -> int:
        return self._source.nbytes

    def bare(self) -> Picture:
        """Without what has been converted on the side."""
        return Picture(self._source, self._levels)

    @lazy
    def luma(self) -> Floats:
        planes = self._levels._replace(planes=1).to_planes(self._source) if self._levels else self._source
        return np.asarray(planes[0])

    def part(self, rows: slice, columns: slice = slice(None)) -> Floats:
        if self._levels:
            return self._levels.to_planes(self._source[rows, columns])
        return np.ascontiguousarray(self._source[:, rows, columns])

    def at(self, places: Array) -> Floats:
        """By flat index."""
        if self._levels:
            return self._levels.to_planes(self._source.reshape(-1, *self._source.shape[2:]).take(places, 0)[None])[:, 0]
        return self._source.reshape(len(self._source), -1).take(places, 1)


def with_contrast(levels: Levels, frames: Sequence[Array]) -> Levels:
    """Stretches fog and thermal footage to the contrast of an ordinary scene, for which the noise floor is set."""
    spreads = []
    for frame in frames:
        luma = levels._replace(planes=1).to_planes(frame)[0]
        squares = cv2.blur(luma * luma, (7, 7)) - np.square(cv2.blur(luma, (7, 7)))
        spreads.append(np.percentile(squares[::3, ::3], 95))
    return levels._replace(
        gain=levels.gain * float(np.clip(_USUAL_CONTRAST / np.sqrt(max(np.median(spreads), 1)), 1, _MOST_STRETCH))
    )


def measure_levels(frames: Sequence[Array]) -> Levels:
    """One map for all the frames. It leaves 8-bit footage as it is, in whatever type it was saved."""
    planes = 3 if any(frame.ndim == 3 for frame in frames) else 1
    if frames[0].dtype == np.uint8:
        return Levels(planes, 1.0, 0.0)
    values = sample_values([_without_wild_rows(frame) for frame in frames])
    low, high = np.percentile(values, [0.1, 99.9]).tolist()
    # A step of the source is never stretched past one level, or rounding would look like change.
    unit = max((high - low) / 255, quantum_of(values))
    return Levels(planes, 1 / unit, min(max(high - 255 * unit, 0), low))


def _without_wild_rows(frame: Array) -> Array:
    """Cameras write telemetry into the first or last few rows, as words that span the whole type."""
    spans = np.ptp(frame.reshape(len(frame), -1).astype(np.float32), axis=1)
    inner = spans[_TELEMETRY_ROWS:-_TELEMETRY_ROWS]
    return frame[spans <= 2 * inner.max()] if inner.size else frame
