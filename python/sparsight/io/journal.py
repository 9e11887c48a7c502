"""What a live run keeps: tables that only grow, in chapters, so that a kill spoils nothing and the oldest can go."""

import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from sparsight.base.arrays import Array
from sparsight.base.errors import require
from sparsight.io.frame_table import FRAME_HEADER
from sparsight.io.tables import TableWriter

JOURNAL, LIVE_CLIPS = "journal", "clips"
_CHAPTER_BYTES = 4_000_000  # About half an hour of frames.
_COPIES = 2.5  # The journal, and the tables that are made of it.
# In a long run, the tables keep the frames that are so near to a row, and one in so many of the others.
_NEAR_A_ROW, _QUIET_STEP = 150, 300


class Chapter(NamedTuple):
    first_frame: int
    tracks_before: int
    frames: Path

    @property
    def rows(self) -> Path:
        return self.frames.with_name(self.frames.name.replace("frames", "rows"))


def chapters_of(result: Path) -> list[Chapter]:
    named = ((re.fullmatch(r"([0-9]+)-([0-9]+)-frames.csv", path.name), path) for path in (result / JOURNAL).glob("*"))
    return sorted(Chapter(int(name[1]), int(name[2]), path) for name, path in named if name)


def clips_of(result: Path) -> dict[int, Path]:
    """By their first frames."""
    named = ((re.fullmatch(r"frame([0-9]+).mp4", path.name), path) for path in (result / LIVE_CLIPS).glob("*"))
    return dict(sorted((int(name[1]), path) for name, path in named if name))


def journal_files(result: Path) -> list[str]:
    """With the clips. They come and go, so run.json does not list them."""
    paths = [*clips_of(result).values(), *(path for each in chapters_of(result) for path in (each.frames, each.rows))]
    return [path.relative_to(result).as_posix() for path in paths]


def whole_lines(path: Path) -> list[bytes]:
    """Below the header. A kill may cut the last line short, and a power cut leave zeros."""
    return path.read_bytes().partition(b"\0")[0].split(b"\n")[1:-1] if path.exists() else []


class Journal:
    def __init__(self, result: Path, header: Sequence[str], most_bytes: float | None) -> None:
        self._result, self._headers, self._most = result, (FRAME_HEADER, header), most_bytes
        self._files: list[BinaryIO] = []
        (result / JOURNAL).mkdir(exist_ok=True)

    def save(self, frames: Sequence[Sequence[object]], rows: Iterable[Sequence[object]], tracks_before: int) -> None:
        if not self._files:
            path = self._result / JOURNAL / f"{frames[0][0]:012d}-{tracks_before}-frames.csv"
            self._files = [each.open("wb") for each in (path, Chapter(0, 0, path).rows)]
        # The rows first, so that no frame is ever listed without its own.
        for file, header, cells in list(zip(self._files, self._headers, (frames, rows), strict=True))[::-1]:
            table = TableWriter(text := io.StringIO(), None if file.tell() else header)
            for each in cells:
                table.write(each)
            file.write(text.getvalue().encode(errors="replace"))
            file.flush()
            os.fsync(file.fileno())
        if sum(file.tell() for file in self._files) > min(_CHAPTER_BYTES, (self._most or np.inf) / 20):
            self.close()
            self.make_room()

    def close(self) -> None:
        while self._files:
            self._files.pop().close()

    def make_room(self) -> None:
        """The oldest clips go first, and then the oldest chapters, but never the latest."""
        if self._most is None:
            return
        clips, chapters = clips_of(self._result).values(), chapters_of(self._result)
        tables = [path for chapter in chapters for path in (chapter.frames, chapter.rows) if path.exists()]
        sizes = {path: path.stat().st_size for path in clips} | {path: _COPIES * path.stat().st_size for path in tables}
        excess = sum(sizes.values()) - 0.85 * self._most
        for paths in [*([clip] for clip in clips), *([each.frames, each.rows] for each in chapters[:-1])]:
            if excess <= 0:
                return
            for path in paths:
                excess -= sizes.get(path, 0)
                path.unlink(missing_ok=True)


def read_journal(result: Path) -> tuple[list[bytes], list[bytes]]:
    """The lines of the frames, and those of the rows in order of frame."""
    chapters = chapters_of(result)
    # A live run goes on meanwhile, so the rows are read after the frames that they must cover.
    latest = whole_lines(chapters[-1].frames) if chapters else []
    rows = sorted((line for chapter in chapters for line in whole_lines(chapter.rows)), key=_frame_of)
    busy, frames = np.unique([-np.inf, *map(_frame_of, rows), np.inf]), list[bytes]()
    for chapter in chapters[:-1]:
        frames += _worth_keeping(whole_lines(chapter.frames), busy)
    frames += latest
    require(frames, f"{result} holds no frames yet")
    known = set(map(_frame_of, frames))
    return frames, [line for line in rows if _frame_of(line) in known]


def _worth_keeping(lines: list[bytes], busy: Array) -> Iterator[bytes]:
    numbers = np.array([_frame_of(line) for line in lines])
    is_near = busy[np.searchsorted(busy, numbers - _NEAR_A_ROW)] <= numbers + _NEAR_A_ROW
    is_near[::_QUIET_STEP] = is_near[-1:] = True
    return (lines[at] for at in np.flatnonzero(is_near))


def _frame_of(line: bytes) -> int:
    return int(line[: line.index(b",")])
