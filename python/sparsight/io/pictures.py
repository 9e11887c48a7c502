"""A decoder's pictures as pixels: progressive, upright, and at their own depth."""

import threading
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import groupby

import av
import av.filter
import numpy as np
from av.video.reformatter import VideoReformatter

from sparsight.base.arrays import Array
from sparsight.base.pixels import as_pixels


class Converter(threading.local):
    """FFmpeg's is slow to set up, and serves one thread only."""

    def __init__(self, name: str, turn: Array | None) -> None:
        self._name, self._turn, self._reformatter = name, turn, VideoReformatter()

    def pixels(self, picture: av.VideoFrame, grey: bool) -> Array:
        pixels = _pixels_of(picture, grey, self._reformatter)
        if self._turn is not None:
            (a, b), (c, d) = self._turn  # It shows (x, y) at (ax + cy, bx + dy).
            pixels, across, down = (pixels, a, d) if abs(a) >= abs(b) else (pixels.swapaxes(0, 1), c, b)
            pixels = pixels[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1]
        return as_pixels(pixels, self._name)


def turn_of(picture: av.VideoFrame) -> Array | None:
    """The part of its display matrix that turns and mirrors."""
    matrix = picture.side_data.get("DISPLAYMATRIX")
    return None if matrix is None else np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2]


def progressive[Tag](tagged: Iterable[tuple[Tag, av.VideoFrame | None]]) -> Iterator[tuple[Tag, av.VideoFrame | None]]:
    """An interlaced picture holds two moments. The first is kept, and the other rows are filled in."""

    def kind(item: tuple[Tag, av.VideoFrame | None]) -> tuple[int, int, str] | None:
        picture = item[1]
        return (picture.width, picture.height, picture.format.name) if picture and picture.interlaced_frame else None

    for layout, run in groupby(tagged, kind):
        if layout is None:
            yield from run
            continue
        graph, tags = av.filter.Graph(), deque[Tag]()
        graph.threads = 1
        source = graph.add("buffer", "video_size={}x{}:pix_fmt={}:time_base=1/25".format(*layout))
        graph.link_nodes(source, graph.add("bwdif", "mode=send_frame"), graph.add("buffersink")).configure()
        for tag, picture in run:
            tags.append(tag)
            graph.vpush(picture)
            if len(tags) > 1:  # It looks one picture ahead.
                yield tags.popleft(), graph.vpull()
        graph.vpush(None)
        yield tags.popleft(), graph.vpull()


def _pixels_of(frame: av.VideoFrame, grey: bool, converter: VideoReformatter) -> Array:
    def converted(name: str) -> Array:
        return converter.reformat(frame, format=name, threads=1).to_ndarray()

    layout = frame.format
    is_grey = layout.name.startswith(("gray", "ya"))
    bits = layout.components[0].bits
    if bits <= 8:
        as_grey = is_grey or (grey and not layout.is_rgb and not layout.has_palette)
        return converted("gray" if as_grey else "rgb24")
    if bits <= 16 and layout.name.startswith(("gray", "gbr", "yuv") if grey else ("gray", "gbr")):
        # Straight from the planes, as a conversion would rescale 10-, 12- and 14-bit counts.
        dtype = ">u2" if layout.is_big_endian else "<u2"
        planes = [
            np.frombuffer(memoryview(plane), dtype).reshape(frame.height, -1)[:, : frame.width]
            for plane in frame.planes[: 3 if layout.is_rgb else 1]
        ]
        return np.dstack([planes[2], planes[0], planes[1]]) if layout.is_rgb else planes[0].copy()
    return converted("grayf32le" if is_grey else "rgb48le")
