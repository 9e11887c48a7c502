"""Where a run keeps what is large: in memory as far as its limit allows, and past that in temporary files.

The values come back the same from either, so the limit never changes a result.
"""

import math
import mmap
import pickle
import tempfile
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from sparsight.base.arrays import Array

_KEPT_SHARE = 0.35  # Of the room. Stacks get the rest, as they are passed over many times.
_FILE_BYTES = 2**27  # Of kept items. A file goes when the last of its items does.


class _File:
    """It has no name, so nothing is left behind even by a kill."""

    def __init__(self) -> None:
        self._file, self._lock, self.size = tempfile.TemporaryFile(), threading.Lock(), 0  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def write(self, offset: int, data: Any) -> None:
        with self._lock:
            try:
                self._file.seek(offset)
                self.size = max(self.size, offset + self._file.write(data))
            except OSError as error:
                error.filename = tempfile.gettempdir()
                raise

    def read(self, offset: int, out: Any) -> Any:
        with self._lock:
            self._file.seek(offset)
            self._file.readinto(out)
        return out


@dataclass(frozen=True)
class FileStack:
    """Images in a file, indexed as an array is: [t] and [frames, rows] are read or written, and [frames] is a view."""

    file: _File
    frames: range
    image_shape: tuple[int, ...]
    dtype: np.dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self), *self.image_shape

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return replace(self, frames=self.frames[key])
        offsets, shape = self._locate(key)
        result = np.empty(shape, self.dtype)
        for offset, part in zip(offsets, result, strict=True):
            self.file.read(offset, part)
        return result if isinstance(key, tuple) else result[0]

    def __setitem__(self, key: Any, values: Array) -> None:
        offsets, shape = self._locate(key)
        for offset, part in zip(offsets, np.broadcast_to(values, shape), strict=True):
            self.file.write(offset, np.ascontiguousarray(part, self.dtype))

    def _locate(self, key: Any) -> tuple[list[int], tuple[int, ...]]:
        (height, *row), is_part = self.image_shape, isinstance(key, tuple)
        frames, rows = (self.frames[key[0]], range(height)[key[1]]) if is_part else ([self.frames[key]], range(height))
        row_bytes = math.prod(row) * self.dtype.itemsize
        return [(frame * height + rows.start) * row_bytes for frame in frames], (len(frames), len(rows), *row)


Stack = Array | FileStack
"""What is read from a stack may be a copy, so write back what you change. For an array that costs nothing."""


class _Loans[Item]:
    """Things that come back when their borrowers are dropped, by any thread.

    No Python code runs at that moment, as it would with weakref.finalize: a Ctrl-C that fell there would be swallowed.
    """

    def __init__(self) -> None:
        self._lent: dict[int, tuple[object, Item]] = {}
        self._ended: deque[object] = deque()

    def lend(self, item: Item, borrower: object) -> None:
        watch = weakref.ref(borrower, self._ended.append)
        self._lent[id(watch)] = watch, item

    def returned(self) -> Iterator[Item]:
        while self._ended:
            yield self._lent.pop(id(self._ended.popleft()))[1]


class Store:
    """For the thread that drives the stages."""

    def __init__(self, room: float = math.inf) -> None:
        self.room = room  # Bytes.
        self._stacked = self._kept = 0
        self._spare: list[Array] = []  # Used again, as new pages would add a fifth to a run.
        self._buffers, self._sizes = _Loans[Array](), _Loans[int]()
        self._file: _File | None = None

    def stack(self, shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> Stack:
        """Uninitialised. Its memory comes back to the store once nothing refers to it."""
        size = math.prod(shape) * np.dtype(dtype).itemsize
        buffer = self._buffer(size)
        if buffer is None:
            return FileStack(_File(), range(shape[0]), shape[1:], np.dtype(dtype))
        owner = np.frombuffer(buffer.data[:size], dtype)
        self._buffers.lend(buffer, owner)
        return owner.reshape(shape)

    def keep[Item](self, item: Item, size: int) -> Callable[[], Item]:
        """A call that gives the item back. `size` is its bytes."""
        self._kept -= sum(self._sizes.returned())
        if self._kept + size <= _KEPT_SHARE * self.room:
            self._kept += size
            self._sizes.lend(size, held := lambda: item)
            return held
        file = self._file = self._file if self._file and self._file.size < _FILE_BYTES else _File()
        offset = file.size
        file.write(offset, pickle.dumps(item, pickle.HIGHEST_PROTOCOL))
        length = file.size - offset
        return lambda: pickle.loads(file.read(offset, bytearray(length)))

    def trim(self) -> None:
        """Gives up the spare memory, when no stack will be asked for soon."""
        self._spare += self._buffers.returned()
        while self._spare:
            self._stacked -= len(self._spare.pop())

    def _buffer(self, size: int) -> Array | None:
        self._spare += self._buffers.returned()
        fitting = [index for index, each in enumerate(self._spare) if size <= len(each) <= 2 * size]
        if fitting:
            return self._spare.pop(min(fitting, key=lambda index: len(self._spare[index])))
        size += size // 8  # Canvases vary.
        limit = (1 - _KEPT_SHARE) * self.room
        while self._spare and (self._stacked + size > limit or size / 2 < len(self._spare[0]) < size):
            self._stacked -= len(self._spare.pop(0))
        if self._stacked + size > limit:
            return None
        self._stacked += size
        return _own_pages(size)


def _own_pages(size: int) -> Array:
    """Bytes that go back to the system when they are dropped. The heap would keep their room, in useless pieces."""
    pages = mmap.mmap(-1, size or 1, access=mmap.ACCESS_COPY)
    with suppress(AttributeError, OSError):  # As NumPy does: where there are large pages, they spare most faults.
        pages.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(pages, np.uint8, size)


def strips(shape: tuple[int, ...], values: int) -> list[slice]:
    """The rows of an image, in runs of about this many values."""
    step = 1 + values // max(math.prod(shape[1:]), 1)
    return [slice(top, top + step) for top in range(0, shape[0], step)]
