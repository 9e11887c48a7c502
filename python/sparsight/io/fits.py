"""FITS images and cubes, as astronomy cameras write them. FFmpeg would stretch each to its own range."""

import re
from collections.abc import Iterator
from functools import partial
from math import prod
from pathlib import Path

import numpy as np

from sparsight.base.arrays import Array
from sparsight.base.errors import DamageError, require
from sparsight.base.pixels import as_pixels, require_frame_size
from sparsight.io.source import FrameSource, Pending

FITS_SUFFIXES = {".fits", ".fit", ".fts"}
_TYPES = {"8": "u1", "16": ">i2", "32": ">i4", "64": ">i8", "-32": ">f4", "-64": ">f8"}
_BLOCK, _CARD, _MOST_BLOCKS = 2880, 80, 100


class FitsStack(FrameSource):
    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        self._path, (cards, self._offset) = path, _header(path)
        try:
            self._type = np.dtype(_TYPES[cards["BITPIX"]])
            sides = [int(cards[f"NAXIS{axis}"]) for axis in range(int(cards["NAXIS"]), 0, -1)]
            self._scale, self._zero = (
                float(cards.get(*each).replace("D", "E")) for each in (("BSCALE", "1"), ("BZERO", "0"))
            )
        except KeyError, ValueError:
            raise DamageError(f"{path} cannot be read as a FITS image") from None
        require(
            len(sides) in (2, 3), f"{path} does not begin with an image; if it is compressed, unpack it with funpack"
        )
        require_frame_size(sides[-2], sides[-1], self.name)
        is_cube = len(sides) == 3 and sides[0] != 3  # Three planes are a colour image.
        self.count, self._shape = (sides[0], sides[1:]) if is_cube else (1, sides)
        self._way = 1 if cards.get("ROWORDER") == "TOP-DOWN" else -1

    def pending(self, grey: bool) -> Iterator[Pending]:
        for at in range(self.count or 0):
            yield Pending(at, self._path.name, None, partial(self._load, at), is_light=True)
            if self._start(at + 1) > self._path.stat().st_size:
                return

    def _start(self, at: int) -> int:
        return self._offset + at * prod(self._shape) * self._type.itemsize

    def _load(self, at: int) -> Array:
        if self._start(at + 1) > self._path.stat().st_size:
            raise DamageError(f"{self.name} is cut off")
        values = np.fromfile(self._path, self._type, prod(self._shape), offset=self._start(at)).reshape(self._shape)
        if (self._type, self._scale, self._zero) == (
            np.dtype(">i2"),
            1,
            2**15,
        ):  # Unsigned, in a format that has no such type.
            values = (values.astype(np.int32) + 2**15).astype(np.uint16)
        elif (self._scale, self._zero) != (1, 0):
            values = values * self._scale + self._zero
        return as_pixels((values if values.ndim == 2 else np.moveaxis(values, 0, 2))[:: self._way], self.name)


def _header(path: Path) -> tuple[dict[str, str], int]:
    """With the offset of the data."""
    cards: dict[str, str] = {}
    with path.open("rb") as file:
        while len(block := file.read(_BLOCK).decode("latin-1")) == _BLOCK and file.tell() <= _MOST_BLOCKS * _BLOCK:
            for card in re.findall(f".{{{_CARD}}}", block, re.DOTALL):
                if card.strip() == "END":
                    return cards, file.tell()
                cards[card[:8].strip()] = card[10:].partition("/")[0].strip(" '")
    return {}, 0
