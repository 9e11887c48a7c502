"""Image files, and a folder or glob of them as a source of frames."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from sparsight.base.arrays import Array
from sparsight.base.errors import DamageError, require
from sparsight.base.pixels import as_pixels, require_frame_size
from sparsight.io.fits import FITS_SUFFIXES, FitsStack
from sparsight.io.source import FrameSource, Pending
from sparsight.io.stacks import TIFF_SUFFIXES, TiffStack

IMAGE_SUFFIXES = {
    ".png",
    ".jpg",
    ".jpeg",
    ".bmp",
    ".pgm",
    ".ppm",
    ".pnm",
    ".webp",
    ".jp2",
    *TIFF_SUFFIXES,
    *FITS_SUFFIXES,
}


def open_stack(path: Path) -> FrameSource | None:
    """For the kinds of image file that can hold several."""
    suffix = path.suffix.lower()
    return TiffStack(path) if suffix in TIFF_SUFFIXES else FitsStack(path) if suffix in FITS_SUFFIXES else None


def is_stack(path: Path) -> bool:
    try:
        return getattr(open_stack(path), "count", 1) != 1
    except DamageError:
        return False


def read_image(path: Path) -> Array:
    """Grey or RGB, at the file's own depth."""
    if stack := open_stack(path):
        require(stack.count == 1, f"{stack.name} holds {stack.count} frames; give it as the input itself")
        return next(stack.pending(False)).load()
    # OpenCV's own file reading fails on non-ASCII paths on Windows, and its default flags drop bits.
    data, flags = path.read_bytes(), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
    image = cv2.imdecode(np.frombuffer(data, np.uint8), flags) if _is_whole(data, path) else None
    if image is None:
        raise DamageError(f"{path} cannot be read as an image: it is damaged or cut off")
    return as_pixels(image, str(path), bgr=True)


def _is_whole(data: bytes, path: Path) -> bool:
    """Checked first, as the decoders would paint the rest of a JPEG grey, and allocate whatever size a PNG claims."""
    if data.startswith(b"\x89PNG"):
        is_whole = b"IEND" in data[-1024:]
        if is_whole:
            require_frame_size(int.from_bytes(data[20:24]), int.from_bytes(data[16:20]), str(path))
        return is_whole
    # The end marker must follow the last scan; an embedded thumbnail has one of its own before that.
    return data.rfind(b"\xff\xd9") > data.rfind(b"\xff\xda") if data.startswith(b"\xff\xd8") else bool(data)


def encode_png(pixels: Array) -> bytes:
    return cv2.imencode(".png", pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))[1].tobytes()


def last_number(name: str) -> int | None:
    """The last run of digits before the suffix."""
    numbers = re.findall(r"[0-9]+", os.path.splitext(name)[0])  # noqa: PTH122 - a Path costs several times as much.
    return int(numbers[-1]) if numbers else None


def frame_numbers(sources: Mapping[int, str]) -> dict[int, int]:
    """Frames' positions by their numbers: their files' own if each has one of its own, and else the positions."""
    own = {number: position for position, source in sources.items() if (number := last_number(source)) is not None}
    return own if len(own) == len(sources) else {position: position for position in sources}


def image_files(paths: Iterable[Path], more_suffixes: Iterable[str] = ()) -> list[Path]:
    """The images among `paths` in natural order, so that 2.png comes before 10.png. Hidden files are passed over."""

    def natural(path: Path) -> str:
        # One string, as a list of parts for each of many thousand files would outweigh a small run's frames.
        stem = str(path).removesuffix(path.suffix).casefold()
        return re.sub(r"0*([0-9]+)", lambda digits: f"\1{chr(len(digits[1]))}{digits[1]}", stem) + f"\0{path.name}"

    suffixes = IMAGE_SUFFIXES.union(more_suffixes)
    images = (path for path in paths if path.suffix.lower() in suffixes and not path.name.startswith("."))
    return sorted(images, key=natural)


class ImageSequence(FrameSource):
    def __init__(self, name: str, paths: Iterable[Path]) -> None:
        super().__init__(name)
        self.paths = list(map(str, image_files(paths)))  # Strings take a fifth of the room of Paths.
        require(self.paths, f"{name} holds no images ({', '.join(sorted(IMAGE_SUFFIXES))}); name the folder of frames")
        self.count = len(self.paths)
        self._report_gaps()

    def pending(self, grey: bool) -> Iterator[Pending]:
        for index, path in enumerate(map(Path, self.paths)):
            yield Pending(index, path.name, None, partial(read_image, path), is_light=True)

    def names(self) -> Iterator[str]:
        return map(os.path.basename, self.paths)

    def _report_gaps(self) -> None:
        numbered = [(number, name) for name in self.names() if (number := last_number(name)) is not None]
        steps = [(after[0] - before[0], before[1], after[1]) for before, after in pairwise(numbered)]
        usual = sorted(step for step, _, _ in steps)[(len(steps) - 1) // 2] if steps else 0
        gaps = [f"{before} to {after}" for step, before, after in steps if step > 1.5 * usual > 0]
        if gaps:
            more = f" and {len(gaps) - 3} more" if len(gaps) > 3 else ""
            self.warnings.append(f"the numbering of the frames has gaps: {', '.join(gaps[:3])}{more}")
