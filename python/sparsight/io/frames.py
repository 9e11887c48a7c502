"""Opens whatever a user gives as footage."""

import glob
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from numpy.typing import ArrayLike

from sparsight.base.errors import InputError, require
from sparsight.base.options import Options, option
from sparsight.io.addresses import live_address
from sparsight.io.excerpts import Excerpt, Joined, Moment, Salvaged
from sparsight.io.images import IMAGE_SUFFIXES, ImageSequence, image_files
from sparsight.io.source import FrameSource
from sparsight.io.stacks import TIFF_SUFFIXES, ArrayFrames, NpyStack, TiffStack

PathLike = str | os.PathLike[str]
Source = PathLike | FrameSource | Iterable[ArrayLike] | Sequence[PathLike]
VIDEO_SUFFIXES = {".mp4", ".avi", ".mkv", ".mov", ".m4v", ".mts", ".ts", ".webm", ".wmv"}


@dataclass(frozen=True, kw_only=True)
class Reading(Options):
    """The keywords of `open_frames`, as the jobs take them."""

    fps: float | None = option(None, "The frame rate, in place of any timestamps.", unset="the video's own")
    start: float | str | None = option(None, "Seconds (90), a time (1:30) or a frame (2700f).", unset="the beginning")
    end: float | str | None = option(None, "Like start. The frame there is left out.", unset="the last frame")
    salvage: bool = option(False, "Use what can be read of damaged footage.")
    bgr: bool = option(False, "Arrays are in OpenCV's colour order.", flag=None)


def open_frames(
    source: Source,
    *,
    bgr: bool = False,
    fps: float | None = None,
    start: float | str | None = None,
    end: float | str | None = None,
    salvage: bool = False,
) -> FrameSource:
    """Opens footage of any kind.

    Args:
        source: A video, a folder or glob of images, a TIFF or .npy stack, a (T, H, W[, 3]) array, or an iterable of
            frames. Several paths, or a folder or glob of videos, are joined as one recording.
        bgr: Arrays are in OpenCV's colour order.
        fps: Gives the frames their times, in place of any timestamps.
        start: Seconds, "h:mm:ss", or a frame such as "200f".
        end: Like `start`. The frame there is left out.
        salvage: Passes over what is damaged or cut off, and lists it in the result's `warnings`.

    Returns:
        An iterable of `Frame`s, which every job takes as its source.

    Example:
        >>> import numpy as np, sparsight
        >>> [frame.time_s for frame in sparsight.open_frames(np.zeros((5, 8, 8)), fps=2, start=1)]
        [1.0, 1.5, 2.0]
    """
    whole = _open(source, bgr, salvage)
    if fps is None and start is None and end is None:
        return whole
    first, last = (
        None if given is None else Moment.parse(given, name) for name, given in (("start", start), ("end", end))
    )
    return Excerpt(whole, fps, first, last)


def reopen_input(record: Mapping[str, Any]) -> FrameSource | None:
    """The footage that a run.json names, if it is still there."""
    try:
        return open_frames(record["paths"], **record["reading"]) if record["paths"] else None
    except (InputError, OSError):
        return None


def paths_of(source: Source) -> list[str]:
    """As absolute paths, if the source is files."""
    parts = source if isinstance(source, list | tuple) else [source]
    if all(isinstance(part, str | os.PathLike) for part in parts):
        for live in filter(None, (live_address(os.fspath(cast(PathLike, part))) for part in parts)):
            raise InputError(f"{live.name} is a live source; use sparsight watch, or record it to a file first")
        return [str(Path(cast(PathLike, part)).expanduser().absolute()) for part in parts]
    return []


def _open(source: Source, bgr: bool, salvage: bool) -> FrameSource:
    if isinstance(source, FrameSource):
        return source
    if not paths_of(source):
        require(isinstance(source, Iterable), f"the input must be a path, an array or frames, not {source!r}")
        return ArrayFrames(cast(Iterable[ArrayLike], source), bgr)
    paths = [
        Path(cast(PathLike, part)).expanduser() for part in (source if isinstance(source, list | tuple) else [source])
    ]
    parts: list[FrameSource]
    if len(paths) > 1 and all(path.suffix.lower() in IMAGE_SUFFIXES - TIFF_SUFFIXES for path in paths):
        parts = [ImageSequence(str(paths[0].parent), paths)]  # A glob that the shell has expanded.
    else:
        parts = [part for path in paths for part in _open_path(path, bgr)]
    parts = [Salvaged(part) if salvage else part for part in parts]
    return parts[0] if len(parts) == 1 else Joined(parts)


def _open_path(path: Path, bgr: bool) -> list[FrameSource]:
    if path.is_file():
        return [_open_file(path, bgr)]
    # Path.glob takes no absolute pattern.
    members = list(path.iterdir() if path.is_dir() else map(Path, glob.glob(str(path))))  # noqa: PTH207
    require(members or path.is_dir(), f"{path} does not exist; give a video, a folder or glob of images, or a stack")
    videos = [each for each in image_files(members, VIDEO_SUFFIXES) if each.suffix.lower() in VIDEO_SUFFIXES]
    # A picture or two beside the videos is a thumbnail, and a video beside many pictures is a preview.
    if videos and len(image_files(members)) <= 2 * len(videos):
        return [_open_file(video, bgr) for video in videos]
    return [ImageSequence(str(path), members)]


def _open_file(path: Path, bgr: bool) -> FrameSource:
    suffix = path.suffix.lower()
    if suffix == ".npy":
        return NpyStack(path, bgr)
    if suffix in TIFF_SUFFIXES:
        return TiffStack(path)
    if suffix in IMAGE_SUFFIXES:
        return ImageSequence(str(path), [path])
    from sparsight.io.video import VideoFile  # PyAV is slow to import.

    return VideoFile(path)
