"""Frames held in one array: in memory, in a .npy file, or in a TIFF of many pages."""

import math
import struct
from collections.abc import Iterable, Iterator, Sequence, Sized
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from sparsight.base.arrays import Array
from sparsight.base.errors import DamageError, InputError, require
from sparsight.base.pixels import as_pixels, require_frame_size
from sparsight.io.source import FrameSource, Pending

if TYPE_CHECKING:
    import tifffile

TIFF_SUFFIXES = {".tif", ".tiff"}
_WHITE_IS_ZERO = 0


class ArrayFrames(FrameSource):
    def __init__(self, frames: Iterable[ArrayLike], bgr: bool, name: str = "the input", source: str = "") -> None:
        super().__init__(name)
        if isinstance(frames, np.ndarray):
            shape = frames.shape
            require(frames.ndim in (3, 4), f"{name} has shape {shape}; frames must be (T, H, W) or (T, H, W, 3)")
        self._frames, self._bgr, self._source = frames, bgr, source
        self.count = len(frames) if isinstance(frames, Sized) else None
        self.can_reread = isinstance(frames, np.ndarray | Sequence)

    def pending(self, grey: bool) -> Iterator[Pending]:
        for index, frame in enumerate(self._frames):
            # A stream's frame is copied at once, as a camera's loop may fill the same buffer again.
            array = np.asarray(frame, copy=None if self.can_reread else True)
            load = partial(as_pixels, array, f"frame {index} in {self.name}", bgr=self._bgr)
            yield Pending(index, self._source, None, load, is_light=isinstance(self._frames, np.ndarray))


class NpyStack(ArrayFrames):
    """Mapped afresh for each frame, or all that has been read would stay in the process's memory."""

    def __init__(self, path: Path, bgr: bool) -> None:
        try:
            with path.open("rb") as file:
                version = np.lib.format.read_magic(file)
                read = np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
                self._shape, self._is_fortran, self._dtype = read(file)
                self._offset = file.tell()
        except ValueError as error:
            raise InputError(f"{path} is no .npy array ({error}); save it with numpy.save") from None
        require(self._dtype.kind in "biuf", f"{path} must hold real numbers, not {self._dtype}")
        super().__init__(np.broadcast_to(0, self._shape), bgr, str(path), path.name)
        self._path = path

    def pending(self, grey: bool) -> Iterator[Pending]:
        frame_bytes = max(math.prod(self._shape[1:]) * self._dtype.itemsize, 1)
        held = min((self._path.stat().st_size - self._offset) // frame_bytes, self._shape[0])
        if held == self._shape[0] or not self._is_fortran:
            for index in range(held):
                yield Pending(index, self._source, None, partial(self._load, index, held), is_light=True)
        if held < self._shape[0]:
            raise DamageError(f"{self.name} is cut off: it holds {held} of {self._shape[0]} frames")

    def _load(self, index: int, held: int) -> Array:
        require_frame_size(self._shape[1], self._shape[2], self.name)
        stack = np.memmap(
            self._path, self._dtype, "r", self._offset, (held, *self._shape[1:]), "F" if self._is_fortran else "C"
        )
        return as_pixels(np.array(stack[index]), self.name, bgr=self._bgr)


class TiffStack(FrameSource):
    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        self._path = path
        with self._open() as tiff:
            first = tiff.pages.first
            require_frame_size(first.imagelength, first.imagewidth, self.name)
            self.count = len(tiff.pages)
            stated = (tiff.imagej_metadata or {}).get("images", 0)
            # ImageJ writes a large stack as one page, with the other frames following its data.
            is_contiguous = self.count == 1 and (stated > 1 or tiff.series[0].is_truncated)
            self._offset = first.dataoffsets[0] if is_contiguous else None
            if is_contiguous:
                self.count = stated or tiff.series[0].size // first.size
            if self.count > 1 and (tiff.is_ome or tiff.is_imagej or tiff.is_shaped):
                series = tiff.series[0]
                axes = [
                    f"{size} along {axis}"
                    for axis, size in zip(series.axes, series.shape, strict=True)
                    if axis not in "YXS" and size > 1
                ]
                require(
                    len(axes) < 2, f"{self.name} has pages {' and '.join(axes)}; save one channel and plane over time"
                )
            # In a whole file, the last page points to no next one.
            tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
            self._is_cut = not is_contiguous and tiff.filehandle.read(tiff.tiff.offsetsize) != bytes(
                tiff.tiff.offsetsize
            )

    def pending(self, grey: bool) -> Iterator[Pending]:
        with self._open() as tiff:
            for index in range(self.count or 0):
                page = tiff.pages.first if self._offset is not None else tiff.pages[index].aspage()
                if self._offset is None:
                    image = page.asarray(maxworkers=1)
                else:
                    tiff.filehandle.seek(self._offset + index * page.nbytes)
                    image = tiff.filehandle.read_array(f"{tiff.byteorder}{np.dtype(page.dtype).char}", page.size)
                    image = image.reshape(page.shape)
                if page.axes.startswith("S"):
                    image = np.moveaxis(image, 0, 2)
                if page.photometric == _WHITE_IS_ZERO:
                    image = (
                        -image
                        if image.dtype.kind == "f"
                        else image ^ image.dtype.type(2**page.bitspersample - 1)
                        if image.dtype.kind == "u"
                        else ~image
                    )
                if page.colormap is not None and not tiff.is_imagej:  # ImageJ's is a display setting.
                    image = (page.colormap.T >> 8).astype(np.uint8)[image]
                yield Pending(index, self._path.name, None, partial(as_pixels, image, self.name))
        if self._is_cut:
            raise DamageError(f"{self.name} is cut off after {self.count} pages")

    @contextmanager
    def _open(self) -> Iterator[tifffile.TiffFile]:
        import tifffile

        try:
            with tifffile.TiffFile(self._path) as tiff:
                yield tiff
        except InputError:
            raise
        except (ValueError, IndexError, RuntimeError, struct.error) as error:
            raise DamageError(f"{self.name} cannot be read as a TIFF ({error}); it is damaged or cut off") from None
