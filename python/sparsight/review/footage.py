"""A result's footage at any position, as a review looks at it: whole, in crops, and along a line."""

import threading
from collections import OrderedDict
from collections.abc import Iterator

import cv2
import numpy as np

from sparsight.base.arrays import Array, Floats
from sparsight.base.errors import InputError
from sparsight.counting.gates import Line
from sparsight.io.source import FrameSource, Pending
from sparsight.review.drawing import Display

_NEAR = 60  # Frames. To decode on is cheaper than to seek so short a way.
_BEHIND = 12  # Frames that are kept for stepping back.
_LONGEST_SLIT, _WIDEST_BAND = 400, 31  # Samples along a line, and across it.


class Reel:
    """Frames in about the order that they are asked for. Each kind of request has its own, so none upsets another."""

    def __init__(self, source: FrameSource, grey: bool) -> None:
        self._source, self._grey, self._lock = source, grey, threading.Lock()
        self._items: Iterator[Pending] = iter(())
        self._recent: OrderedDict[int, Pending] = OrderedDict()
        self._position = -1

    def pixels(self, position: int) -> Array:
        """Of the first frame at or after this position."""
        with self._lock:
            if position not in self._recent and not (self._recent and 0 < position - self._position <= _NEAR):
                self._items, self._position = (
                    self._source.pending_among(lambda at, _: at >= position - _BEHIND, self._grey),
                    -1,
                )
                self._recent.clear()
            while position not in self._recent and self._position < position:
                if (item := next(self._items, None)) is None:
                    self._recent.clear()
                    raise InputError(f"{self._source.name} has no frame {position}")
                self._recent[item.position], self._position = item, item.position
                if len(self._recent) > 2 * _BEHIND:
                    self._recent.popitem(last=False)
            return self._recent.get(position, self._recent[self._position]).frame(self._grey).pixels


class Footage:
    def __init__(self, source: FrameSource, grey: bool) -> None:
        """`grey` is for the job that looks for faint things, in grey."""
        self._source, self._grey, self._display = source, grey, Display(0)
        self._frames, self._crops = Reel(source, grey), Reel(source, grey)

    def frame(self, position: int) -> Array:
        return self._display(self._frames.pixels(position))

    def crop(self, position: int, left: int, top: int, side: int) -> Array:
        pixels = self._crops.pixels(position)
        return _stretched(pixels[top : top + side, left : left + side])

    def slit(self, line: Line, frames: range, speed: float) -> Array:
        """The pixels on the line, from its first end down, with a column for each frame.

        What is fast steps over a line, so each pixel shows the greatest change within a step of it.
        """
        first, last = line.ends
        along = np.linspace(first, last, int(np.clip(np.hypot(*(last - first)), 2, _LONGEST_SLIT)))
        across = np.linspace(-speed / 2, speed / 2, min(int(speed) // 2 * 2 + 1, _WIDEST_BAND)) * (speed >= 2)
        points = (along[:, None] + across[:, None] * line.normal).astype(np.float32)
        items = self._source.pending_among(lambda at, _: at in frames, self._grey)
        bands = {item.position: _sampled(item.frame(self._grey).pixels, points) for item in items}
        if not bands:
            raise InputError(f"{self._source.name} has no frame {frames[0]}")
        stack = np.array(list(bands.values()), np.float32)
        usual = np.median(stack[:: len(stack) // 32 + 1], axis=0)
        stack -= usual
        greatest = np.abs(stack).sum(axis=3).argmax(axis=2)[..., None, None]
        ground, change = usual[:, len(across) // 2], np.take_along_axis(stack, greatest, 2)[:, :, 0]
        if self._grey:  # The noise just shows, and the faintest target is plain.
            noise = np.abs(change).mean() or 1
            columns = 60 + 50 * (ground - ground.min()) / (np.ptp(ground) or 1) + 145 * np.tanh(change / (12 * noise))
            columns = columns.clip(0, 255).astype(np.uint8)
        else:
            columns = (ground + change).astype(next(iter(bands.values())).dtype)
        picture = columns[np.minimum(np.searchsorted(list(bands), frames), len(bands) - 1)].swapaxes(0, 1)
        return self._display(np.ascontiguousarray(picture[..., 0] if picture.shape[2] == 1 else picture))


def _sampled(pixels: Array, points: Floats) -> Array:
    return np.atleast_3d(cv2.remap(pixels, points, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE))


def _stretched(pixels: Array) -> Array:
    """In RGB. Bytes get up to four times their contrast, so that what is dim shows."""
    low, high = float(pixels.min()), float(pixels.max())
    if pixels.dtype == np.uint8:
        room = max(64 - (high - low), 0) / 2
        low, high = (low - room, high + room) if high - low < 128 else (0, 255)
    shown = np.clip((pixels.astype(np.float32) - low) * (255 / (high - low or 1)), 0, 255).astype(np.uint8)
    return Display()(np.ascontiguousarray(shown))
