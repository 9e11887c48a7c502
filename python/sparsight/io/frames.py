"""Opens whatever a user gives as footage."""

import glob
import os
from collections.abc import Iterable
from pathlib import Path

from numpy.typing import ArrayLike

from sparsight.errors import InputError, require
from sparsight.io.images import IMAGE_SUFFIXES, ImageSequence
from sparsight.io.source import FrameSource
from sparsight.io.stacks import TIFF_SUFFIXES, ArrayFrames, TiffStack, open_npy

Source = str | os.PathLike[str] | FrameSource | Iterable[ArrayLike]


def open_frames(source: Source, *, bgr: bool = False) -> FrameSource:
    """A video, a folder or glob of images, a TIFF or .npy stack, a (T, H, W[, 3]) array, or an iterable of frames.

    Iterating over the result gives `Frame`s. `bgr` says that the arrays are in OpenCV's colour order.
    """
    if isinstance(source, FrameSource):
        return source
    if not isinstance(source, str | os.PathLike):
        require(isinstance(source, Iterable), f"the input must be a path, an array or frames, not {source!r}")
        return ArrayFrames(source, bgr)
    path = Path(source).expanduser()
    if path.is_dir():
        return ImageSequence(str(path), path.iterdir())
    if not path.exists():
        matches = glob.glob(str(path))  # noqa: PTH207 - Path.glob takes no absolute pattern.
        if not matches:
            raise InputError(f"{path} does not exist; give a video, a folder or glob of images, or a stack")
        return ImageSequence(str(path), map(Path, matches))
    suffix = path.suffix.lower()
    if suffix == ".npy":
        return open_npy(path, bgr)
    if suffix in TIFF_SUFFIXES:
        return TiffStack(path)
    if suffix in IMAGE_SUFFIXES:
        return ImageSequence(str(path), [path])
    from sparsight.io.video import VideoFile  # PyAV is slow to import.

    return VideoFile(path)
