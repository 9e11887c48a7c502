"""Frames held in one array: in memory, in a .npy file, or in a TIFF of many pages."""

from collections.abc import Iterable, Iterator, Sequence, Sized
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from sparsight.arrays import Array
from sparsight.errors import InputError, require
from sparsight.io.pixels import as_pixels, require_frame_size
from sparsight.io.source import FrameSource, Pending

if TYPE_CHECKING:
    import tifffile

TIFF_SUFFIXES = {".tif", ".tiff"}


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
            yield Pending(
                index, self._source, None, partial(as_pixels, array, f"frame {index} in {self.name}", bgr=self._bgr)
            )


def open_npy(path: Path, bgr: bool) -> FrameSource:
    try:
        stack = np.lib.format.open_memmap(path, "r")
    except ValueError as error:
        raise InputError(f"{path} is no whole .npy array of numbers ({error}); save it with numpy.save") from None
    return ArrayFrames(stack, bgr, str(path), path.name)


class TiffStack(FrameSource):
    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        self._path = path
        with self._open() as tiff:
            first = tiff.pages.first
            require_frame_size(first.imagelength, first.imagewidth, self.name)
            self.count = len(tiff.pages)
            # ImageJ writes a large stack as one page, with the other frames following its data.
            self._offset = first.dataoffsets[0] if self.count == 1 and tiff.series[0].is_truncated else None
            if self._offset is not None:
                self.count = tiff.series[0].size // first.size

    def only_frame(self) -> Array:
        require(self.count == 1, f"{self.name} holds {self.count} frames; give it as the input itself")
        return next(self.pending(False)).load()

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
                if page.colormap is not None and not tiff.is_imagej:  # ImageJ's is a display setting.
                    image = (page.colormap.T >> 8).astype(np.uint8)[image]
                yield Pending(index, self._path.name, None, partial(as_pixels, image, self.name))

    @contextmanager
    def _open(self) -> Iterator["tifffile.TiffFile"]:
        import tifffile

        try:
            with tifffile.TiffFile(self._path) as tiff:
                yield tiff
        except InputError:
            raise
        except (ValueError, IndexError, RuntimeError) as error:
            raise InputError(f"{self.name} cannot be read as a TIFF ({error}); it is damaged or cut off") from None
