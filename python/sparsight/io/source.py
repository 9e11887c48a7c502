"""A source of frames, whatever holds them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sparsight.arrays import Array
from sparsight.errors import require
from sparsight.io.pixels import to_grey
from sparsight.threads import Workers


@dataclass(frozen=True)
class Frame:
    index: int  # The 0-based position in the input.
    source: str  # The name of the file that holds it; empty for an array.
    pixels: Array


class Pending(NamedTuple):
    """A frame whose decoding any thread may finish, or none."""

    source: str
    load: Callable[[], Array]


class FrameSource(ABC):
    name: str  # For messages and run.json.
    count: int | None = None  # None if it is known only at the end. A video's own figure can be a little off.
    fps: float | None = None
    can_reread = True
    sizes_may_differ = False  # For a set of unrelated images.

    def __init__(self, name: str) -> None:
        self.name = name
        self.warnings: list[str] = []

    @abstractmethod
    def pending(self, grey: bool) -> Iterator[Pending]:
        """`grey` says that colour is not needed, which some decoders can use."""

    def __iter__(self) -> Iterator[Frame]:
        return self.read(Workers(1))

    def read(self, workers: Workers, *, grey: bool = False) -> Iterator[Frame]:
        return self.decode(enumerate(self.pending(grey)), workers, grey=grey)

    def decode(self, items: Iterable[tuple[int, Pending]], workers: Workers, *, grey: bool = False) -> Iterator[Frame]:
        """Loads and checks pending frames, given with their positions."""

        def decode(item: tuple[int, Pending]) -> Frame:
            index, (source, load) = item
            frame = Frame(index, source, to_grey(load()) if grey else load())
            finite = frame.pixels.dtype.kind != "f" or np.isfinite(frame.pixels).all()
            require(finite, f"{self._describe(frame)} holds NaN or infinite values; replace them")
            return frame

        first = None
        for frame in workers.map(decode, items):
            first = first or frame
            self._require_alike(frame, first)
            yield frame
        require(first, f"{self.name} holds no frames")

    def _describe(self, frame: Frame) -> str:
        own_file = frame.source and not self.name.endswith(frame.source)
        return f"{frame.source if own_file else f'frame {frame.index}'} in {self.name}"

    def _require_alike(self, frame: Frame, first: Frame) -> None:
        is_sized = self.sizes_may_differ or frame.pixels.shape[:2] == first.pixels.shape[:2]
        if is_sized and frame.pixels.dtype == first.pixels.dtype:
            return
        this, that = (f"{each.pixels.shape[1]}x{each.pixels.shape[0]} {each.pixels.dtype}" for each in (frame, first))
        require(False, f"{self._describe(frame)} is {this}, but the first frame is {that}; remove or convert it")


class Selection(FrameSource):
    """Some of a source's frames. Those left out are not decoded, where the format allows."""

    def __init__(self, whole: FrameSource, is_wanted: Callable[[int], bool]) -> None:
        super().__init__(whole.name)
        self._whole, self._is_wanted = whole, is_wanted
        self.positions: list[int] = []  # In the whole, of the frames read so far.

    def pending(self, grey: bool) -> Iterator[Pending]:
        for position, pending in enumerate(self._whole.pending(grey)):
            if self._is_wanted(position):
                self.positions.append(position)
                yield pending
