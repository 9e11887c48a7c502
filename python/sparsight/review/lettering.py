"""Text in pictures. OpenCV's own letters are ASCII alone, and users name their lines in their own language."""

from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from sparsight.base.arrays import Array

if TYPE_CHECKING:
    from PIL.ImageFont import FreeTypeFont

_SIZE = 13


def extent_of(text: str, size: int = _SIZE) -> tuple[int, int]:
    height, width = _cover(text, size).shape[:2]
    return width, height


def write(
    picture: Array,
    text: str,
    corner: tuple[int, int],
    colour: tuple[int, int, int],
    size: int = _SIZE,
    ground: tuple[int, int, int] | None = None,
) -> None:
    """From its top left corner, or as near to that as keeps it in the picture. Draws in place."""
    cover = _cover(text, size)[: picture.shape[0], : picture.shape[1]]
    x, y = (min(max(corner[axis], 0), picture.shape[1 - axis] - cover.shape[1 - axis]) for axis in (0, 1))
    patch = picture[y : y + cover.shape[0], x : x + cover.shape[1]]
    patch[:] = cover * colour + (1 - cover) * (patch if ground is None else ground)


@lru_cache(1024)
def _cover(text: str, size: int) -> Array:
    from PIL import Image, ImageDraw

    font = _font(size)
    image = Image.new("L", (int(font.getlength(text)) + 3, sum(font.getmetrics())))
    ImageDraw.Draw(image).text((1, 0), text, 255, font)
    return np.asarray(image, np.float32)[..., None] / 255


@cache
def _font(size: int) -> FreeTypeFont:
    from PIL import ImageFont

    # Matplotlib ships it, and is slow to import.
    package = find_spec("matplotlib")
    return ImageFont.truetype(
        Path((package and package.origin) or "").with_name("mpl-data") / "fonts/ttf/DejaVuSans.ttf", size
    )
