"""Opens whatever a user gives as footage."""

import glob
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from numpy.typing import ArrayLike

from sparsight.base.errors import InputError, require
from sparsight.base.options import Options, option
from sparsight.io.addresses import live_address
from sparsight.io.excerpts import Excerpt, Joined, Moment, Salvaged
from sparsight.io.images import IMAGE_SUFFIXES, ImageSequence, image_files, is_stack, open_stack
from sparsight.io.results import read_record
from sparsight.io.source import FrameSource
from sparsight.io.stacks import ArrayFrames, NpyStack
from sparsight.io.thermal import FLIR_SUFFIXES, CptvFile, FlirFile

PathLike = str | os.PathLike[str]
Source = PathLike | FrameSource | Iterable[ArrayLike] | Sequence[PathLike]
VIDEO_SUFFIXES = {
    ".mp4",
    ".m4v",
    ".mov",
    ".3gp",
    ".mkv",
    ".webm",
    ".avi",
    ".wmv",
    ".asf",
    ".flv",
    ".ogv",
    ".mxf",
    ".dv",
}
VIDEO_SUFFIXES |= {
    ".ts",
    ".mts",
    ".m2ts",
    ".m2t",
    ".mpg",
    ".mpeg",
    ".m2v",
    ".vob",
    ".mod",
    ".tod",
    ".dav",
    ".nut",
    ".y4m",
}
VIDEO_SUFFIXES |= {".h264", ".264", ".h265", ".265", ".hevc", ".mjpg", ".mjpeg", ".ser", ".cptv", *FLIR_SUFFIXES}
_MOST_STILLS = 20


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
    except InputError, OSError:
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
    are_files, parts = all(path.is_file() for path in paths), list[FrameSource]()
    groups = [_as_a_shell_meant(paths)] if are_files else map(files_of, paths)
    for path, files in zip(paths, groups, strict=False):
        parts += _open_files(str(path.parent if path.is_file() else path), files, bgr, is_named=path.is_file())
    parts = [Salvaged(part) if salvage else part for part in parts]
    return parts[0] if len(parts) == 1 else Joined(parts)


def files_of(path: Path) -> list[Path]:
    """Itself; or the videos and images of a folder or glob in natural order, without those of a result there."""
    if path.is_file():
        return [path]
    # Path.glob takes no absolute pattern.
    members = list(path.iterdir() if path.is_dir() else map(Path, glob.glob(str(path))))  # noqa: PTH207
    require(members or path.is_dir(), f"{path} does not exist; give a video, a folder or glob of images, or a stack")
    return image_files(_not_our_own(members), VIDEO_SUFFIXES)


def _not_our_own(paths: list[Path]) -> list[Path]:
    own = set()
    for folder in {path.parent for path in paths}:
        with suppress(InputError):
            own |= {folder / name for name in read_record(folder)["files"] if "/" not in name}
    return [path for path in paths if path not in own] or paths


def _as_a_shell_meant(paths: list[Path]) -> list[Path]:
    """It expands a glob as 1, 10, 2. Any other order is the user's own."""
    paths = _not_our_own(paths)
    names, patterns = [str(path) for path in paths], {re.sub(r"[0-9]+", "0", str(path)) for path in paths}
    # A locale may pass over the punctuation.
    is_expanded = len(patterns) == 1 and any(
        names == sorted(names, key=key) for key in (str, lambda name: re.sub(r"[\W_]", "", name))
    )
    return image_files(paths, [paths[0].suffix.lower()]) or paths if is_expanded else paths


def _open_files(name: str, files: list[Path], bgr: bool, is_named: bool) -> list[FrameSource]:
    images = [each for each in files if each.suffix.lower() in IMAGE_SUFFIXES]
    others = [each for each in files if each.suffix.lower() not in IMAGE_SUFFIXES]
    if not others and not (files and (is_stack(files[0]) or (is_named and len(files) == 1))):
        return [ImageSequence(name, images)]
    if is_named or not (images and others):
        return [_open_file(each, bgr) for each in files]
    # One video beside many pictures is a preview of them. Otherwise the pictures are stills from the same camera.
    is_preview = len(others) == 1 and len(images) > _MOST_STILLS
    parts: list[FrameSource] = (
        [ImageSequence(name, images)] if is_preview else [_open_file(each, bgr) for each in others]
    )
    passed_over = others[0].name if is_preview else f"{len(images)} pictures"
    parts[0].warnings.append(f"{name} also holds {passed_over}; to read that instead, give a glob or the file")
    return parts


def _open_file(path: Path, bgr: bool) -> FrameSource:
    suffix = path.suffix.lower()
    if suffix == ".npy":
        return NpyStack(path, bgr)
    if suffix in IMAGE_SUFFIXES:
        return open_stack(path) or ImageSequence(str(path), [path])
    if suffix in FLIR_SUFFIXES:
        return FlirFile(path)
    if suffix == ".cptv":
        return CptvFile(path)
    from sparsight.io.video import SerFile, VideoFile  # PyAV is slow to import.

    return SerFile(path) if suffix == ".ser" else VideoFile(path)
