"""Thermal cameras' own files, with their raw counts and times."""

import struct
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

import cv2
import numpy as np

from sparsight.base.arrays import Array
from sparsight.base.errors import DamageError, InputError, require
from sparsight.base.pixels import as_pixels, require_frame_size
from sparsight.io.source import FrameSource, Pending

FLIR_SUFFIXES = {".seq", ".csq", ".fff"}
# The layout is as ExifTool documents it. A frame is a header, a directory of records, and the records.
_MAGIC, _HEADER, _ENTRY, _MOST_ENTRIES = b"FFF\0", 64, 32, 1000
_IMAGE, _CAMERA = 1, 32  # Kinds of record.
_IMAGE_HEADER, _TIME_AT = 32, 0x384
_LONGEST_PADDING, _ALIGNMENT = 4096, 8  # Between frames; and of a record, which the last may lack.


class _Stored(NamedTuple):
    offset: int  # Of its image record.
    length: int
    milliseconds: int  # Since 1970, or 0.


class FlirFile(FrameSource):
    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        self._path, self._frames, self._is_cut = path, list[_Stored](), False
        with path.open("rb") as file:
            require(file.read(4) == _MAGIC, f"{path} is not one of FLIR's files; export it as TIFF or video")
            self._index(file, path.stat().st_size)
        self.count, times = len(self._frames), [each.milliseconds for each in self._frames]
        self.start_s = times[0] / 1000 if times and times[0] else None
        is_timed = times and times[0] and times == sorted(times) and (times[-1] > times[0] or len(times) == 1)
        self._times = [(each - times[0]) / 1000 if is_timed else None for each in times]
        self.fps = (len(times) - 1) * 1000 / (times[-1] - times[0]) if is_timed and len(times) > 1 else None

    def pending(self, grey: bool) -> Iterator[Pending]:
        for at, (stored, time) in enumerate(zip(self._frames, self._times, strict=True)):
            yield Pending(at, self._path.name, time, partial(self._load, stored), is_light=True)
        if self._is_cut:
            raise DamageError(f"{self.name} is cut off after {self.count} frames")

    def _index(self, file: BinaryIO, size: int) -> None:
        """From frame to frame by their directories, as the pixels may hold the magic bytes too."""
        start = 0
        while start < size:
            file.seek(start)
            ahead = file.read(_LONGEST_PADDING)
            if (skipped := ahead.find(_MAGIC)) < 0:
                self._is_cut = size - start > _LONGEST_PADDING
                return
            start += skipped
            try:
                records = _records(file, start)
                end = max(offset + length for offset, length in records.values())
                stored = _Stored(*records[_IMAGE], _milliseconds(file, records.get(_CAMERA)))
            except struct.error, KeyError, ValueError:
                end = start
            if not start < end <= size + _ALIGNMENT:
                self._is_cut = True
                return
            self._frames.append(stored)
            start = end

    def _load(self, stored: _Stored) -> Array:
        import imagecodecs

        record = np.fromfile(self._path, np.uint8, stored.length, offset=stored.offset).tobytes()
        order, data = _order_of(record), record[_IMAGE_HEADER:]
        try:
            width, height = struct.unpack_from(f"{order}HH", record, 2)
            require_frame_size(height, width, self.name)
            if len(data) == 2 * width * height:
                image = np.frombuffer(data, f"{order}u2")
            elif data.startswith(b"\x89PNG"):  # With its bytes the wrong way round.
                image = np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)).byteswap()
            else:
                image = imagecodecs.jpegls_decode(data)
            return as_pixels(image.reshape(height, width), self.name)
        except InputError:
            raise
        except RuntimeError, ValueError, struct.error:
            raise DamageError(f"{self.name} holds a frame that cannot be decoded") from None


def _records(file: BinaryIO, start: int) -> dict[int, tuple[int, int]]:
    """Offsets and lengths, by kind."""
    file.seek(start)
    header = file.read(_HEADER)
    order = "<" if header[20:21] != b"\0" else ">"  # The version is a small number.
    directory, count = struct.unpack_from(f"{order}II", header, 24)
    file.seek(start + directory)
    entries = struct.iter_unpack(f"{order}H10xII12x", file.read(_ENTRY * min(count, _MOST_ENTRIES)))
    return {kind: (start + offset, length) for kind, offset, length in entries if kind}


def _order_of(record: bytes) -> str:
    """A record begins with a 2."""
    return "<" if record[:1] == b"\2" else ">"


def _milliseconds(file: BinaryIO, camera: tuple[int, int] | None) -> int:
    if not camera or camera[1] < _TIME_AT + 8:
        return 0
    file.seek(camera[0])
    record = file.read(_TIME_AT + 8)
    seconds, milliseconds = struct.unpack_from(f"{_order_of(record)}II", record, _TIME_AT)
    return int(1000 * seconds + (milliseconds & 0xFFFF))


class CptvFile(FrameSource):
    """The Cacophony Project's format, through its own reader."""

    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        self._path = path
        try:
            from cptv import CPTVReader
        except ImportError:
            raise InputError(
                f"{path} needs a reader; install Sparsight with its extra: pip install '.[cptv]'"
            ) from None
        self._reader = CPTVReader
        with path.open("rb") as file:
            try:
                header = CPTVReader(file)
            except _CPTV_ERRORS:
                raise InputError(f"{path} cannot be read as a CPTV file") from None
        require_frame_size(header.y_resolution, header.x_resolution, self.name)
        self.fps = float(header.fps or 9)  # The first cameras did not state it.

    def pending(self, grey: bool) -> Iterator[Pending]:
        start = None
        with self._path.open("rb") as file:
            reader = self._reader(file)
            try:
                for at, each in enumerate(frame for frame in reader if not frame.background_frame):
                    time = each.time_on.total_seconds() if each.time_on else at / (self.fps or 1)
                    start = time if start is None else start
                    yield Pending(at, self._path.name, time - start, partial(as_pixels, each.pix.copy(), self.name))
                reader.s.read()  # The reader takes a cut between two frames for the end.
            except _CPTV_ERRORS:
                raise DamageError(f"{self.name} is damaged or cut off") from None


_CPTV_ERRORS = OSError, EOFError, LookupError, ValueError, struct.error, zlib.error
