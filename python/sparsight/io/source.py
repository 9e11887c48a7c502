"""A source of frames, whatever holds them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from sparsight.base.arrays import Array
from sparsight.base.errors import require
from sparsight.base.frame import Frame
from sparsight.base.pixels import to_grey
from sparsight.base.threads import Workers
from sparsight.io.gaps import fill_gaps
from sparsight.io.palettes import Palette, find_palette

_BLANK_FRAMES = 10  # That a camera may begin with.


class Pending(NamedTuple):
    """A frame whose decoding any thread may finish, or none."""

    position: int
    source: str
    time_s: float | None
    load: Callable[[], Array]
    is_light: bool = False  # It holds no pixels of its own until it is loaded.

    def frame(self, grey: bool) -> Frame:
        return Frame(self.position, self.source, self.time_s, *fill_gaps(to_grey(self.load()) if grey else self.load()))


Wanted = Callable[[int, float | None], bool]
"""Whether the frame with this position and time is needed."""


def _undone(palette: Palette, load: Callable[[], Array]) -> Array:
    return palette.undo(load())


class FrameSource(ABC):
    name: str  # For messages and run.json.
    count: int | None = None  # None if it is known only at the end. A video's own figure can be a little off.
    fps: float | None = None
    start_s: float | None = None  # Since 1970, if the file says when it began.
    can_reread = True
    has_quicker_grey = False  # Its decoder can leave the colour out.
    may_change_size = False  # In mid-stream, as a camera that is set anew does.
    sizes_may_differ = False  # For a set of unrelated images.

    def __init__(self, name: str) -> None:
        self.name = name
        self.warnings: list[str] = []

    @abstractmethod
    def pending(self, grey: bool) -> Iterator[Pending]:
        """`grey` says that colour is not needed, which some decoders can use."""

    def pending_among(self, wanted: Wanted, grey: bool) -> Iterator[Pending]:
        """A format that can skip the other frames does so."""
        return (each for each in self.pending(grey) if wanted(each.position, each.time_s))

    def __iter__(self) -> Iterator[Frame]:
        return self.read(Workers(1))

    def read(self, workers: Workers, *, grey: bool = False) -> Iterator[Frame]:
        return self.checked(
            workers.map(lambda item: item.frame(grey), self._in_grey() if grey else self.pending(False))
        )

    def _in_grey(self) -> Iterator[Pending]:
        """False colour is not as bright as it is warm, so its palette is undone."""
        items, head = self.pending(False), list[Pending]()
        for item in islice(items, _BLANK_FRAMES):
            head.append(item)
            if np.ptp(pixels := item.load()):
                break
        palette = find_palette(pixels) if head and not self.sizes_may_differ else None
        if palette:
            yield from (each._replace(load=partial(_undone, palette, each.load)) for each in chain(head, items))
        elif self.has_quicker_grey:
            del items, head
            yield from self.pending(True)
        else:
            yield from chain(head, items)

    def checked(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        first = last = None
        for frame in frames:
            first = first or frame
            self._require_alike(frame, first)
            if last and frame.missing is not None and frame.missing.all():
                frame = replace(frame, pixels=last.pixels)  # Zeros would upset the scale of data in kelvin.
            yield (last := frame)
        require(first, f"{self.name} holds no frames")

    def _describe(self, frame: Frame) -> str:
        own_file = frame.source and not self.name.endswith(frame.source)
        return f"{frame.source if own_file else f'frame {frame.index}'} in {self.name}"

    def _require_alike(self, frame: Frame, first: Frame) -> None:
        is_sized = self.sizes_may_differ or frame.pixels.shape[:2] == first.pixels.shape[:2]
        if is_sized and frame.pixels.dtype == first.pixels.dtype:
            return
        this, that = (f"{each.pixels.shape[1]}x{each.pixels.shape[0]} {each.pixels.dtype}" for each in (frame, first))
        remedy = "pass --salvage to scale it" if self.may_change_size and not is_sized else "remove or convert it"
        require(False, f"{self._describe(frame)} is {this}, but the first frame is {that}; {remedy}")
