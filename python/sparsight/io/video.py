"""Video files, read at their own bit depth and written as H.264."""

import threading
from bisect import bisect
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import cached_property
from itertools import chain, dropwhile
from math import ceil
from pathlib import Path
from typing import NamedTuple

import av
import av.container
import numpy as np
from av.video.reformatter import VideoReformatter

from sparsight.base.arrays import Array
from sparsight.base.errors import DamageError, InputError, require
from sparsight.base.frame import USUAL_FPS
from sparsight.base.pixels import as_pixels, require_frame_size
from sparsight.io.source import FrameSource, Pending, Wanted

_FEWEST_SKIPPED = 8  # Groups of pictures, for a seek.


class _Converters(threading.local):
    """A converter is slow to set up, and serves one thread only."""

    def __init__(self) -> None:
        self.converter = VideoReformatter()


class _Index(NamedTuple):
    times: list[tuple[int, float]]  # Each frame's timestamp, and its seconds from the first.
    keys: list[int]  # The timestamps of the key frames.


class VideoFile(FrameSource):
    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        self._path, self._converters = path, _Converters()
        with self._open() as (_, stream):
            self.count = stream.frames or None
            self.fps = float(stream.average_rate) if stream.average_rate else None

    def pending(self, grey: bool) -> Iterator[Pending]:
        start, count = None, 0
        with self._open() as (container, stream):
            for count, frame in enumerate(container.decode(stream), 1):
                start = frame.time if start is None else start
                time = None if frame.time is None or start is None else frame.time - start
                yield self._pending_frame(frame, count - 1, time, grey)
            if count and frame.time is not None:
                self._require_whole(
                    container, stream, count, frame.time + float(frame.duration * (frame.time_base or 0))
                )

    def pending_among(self, wanted: Wanted, grey: bool) -> Iterator[Pending]:
        """Decodes only the groups of pictures that hold a wanted frame."""
        if not self._index:
            yield from super().pending_among(wanted, grey)
            return
        places = {stamp: (at, time) for at, (stamp, time) in enumerate(self._index.times) if wanted(at, time)}
        if not places:
            return
        with self._open() as (container, stream):
            packets = _packets_before(container, stream, self._index.keys, min(places))
            for frame in _decode_groups(packets, stream, places.keys()):
                if frame.pts in places:
                    yield self._pending_frame(frame, *places.pop(frame.pts), grey)
                    if not places:
                        return

    @cached_property
    def _index(self) -> _Index | None:
        """None unless every frame has a timestamp of its own."""
        with self._open() as (container, stream):
            packets = [
                (each.pts, each.is_keyframe) for each in container.demux(stream) if each.size and not each.is_discard
            ]
            known, tick = sorted({stamp for stamp, _ in packets if stamp is not None}), float(stream.time_base or 0)
            if not 0 < len(known) == len(packets) or not tick:
                return None
            self._require_whole(container, stream, len(known), (2 * known[-1] - known[-2:][0]) * tick)
        keys = sorted(stamp for stamp, is_key in packets if is_key and stamp is not None)
        return _Index([(stamp, (stamp - known[0]) * tick) for stamp in known], keys)

    def _pending_frame(self, frame: av.VideoFrame, position: int, time: float | None, grey: bool) -> Pending:
        if frame.is_corrupt:
            raise DamageError(f"{self.name} is damaged at frame {position}")

        def load() -> Array:
            return upright_pixels(frame, grey, self._converters.converter, self.name)

        return Pending(position, self._path.name, time, load)

    def _require_whole(
        self, container: av.container.InputContainer, stream: av.VideoStream, count: int, time: float
    ) -> None:
        """A file that was cut off just ends early, with no error from the decoder."""
        if not self.fps:
            return
        if stream.frames and container.format.name == "avi":
            stated = stream.frames / self.fps
        elif stream.duration and stream.time_base:
            stated = float(stream.duration * stream.time_base)
        else:  # The container's own duration may be that of a longer sound track.
            stated = (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0
        is_short = count != stream.frames and time < stated - max(3 / self.fps, 0.02 * stated)
        if is_short:
            raise DamageError(f"{self.name} is cut off: it ends at {time:.1f} s of {stated:.1f} s")

    @contextmanager
    def _open(self) -> Iterator[tuple[av.container.InputContainer, av.VideoStream]]:
        kind = InputError
        try:
            # An absolute path is never taken for a URL, and a playlist may name local files only.
            with av.open(self._path.resolve(), options={"protocol_whitelist": "file"}) as file:
                # FFmpeg would render a text file as a film of a terminal.
                require(file.streams.video and file.format.name != "tty", f"{self.name} holds no video")
                stream = file.streams.video[0]
                require_frame_size(stream.cctx.height, stream.cctx.width, self.name)
                stream.cctx.thread_count = 1
                kind = DamageError  # It has opened, so what goes wrong now lies further in.
                yield file, stream
        except av.FFmpegError as error:
            raise kind(f"{self.name} cannot be read as a video: {error.strerror}") from None


def _packets_before(
    container: av.container.InputContainer, stream: av.VideoStream, keys: Sequence[int], stamp: int
) -> Iterator["av.Packet[av.VideoStream]"]:
    """From a key frame before this timestamp's own. Some formats seek only roughly, so each landing is checked."""
    own = bisect(keys, stamp) - 1
    if own < _FEWEST_SKIPPED:
        return container.demux(stream)
    for back in (1, 2, 4, own):
        container.seek(keys[own - back], stream=stream)
        packets = dropwhile(lambda packet: packet.size and not packet.is_keyframe, container.demux(stream))
        if (first := next(packets)).pts in keys[:own]:
            break
    return chain([first], packets)


def _decode_groups(
    packets: Iterable["av.Packet[av.VideoStream]"], stream: av.VideoStream, stamps: Collection[int]
) -> Iterator[av.VideoFrame]:
    before: list[av.Packet[av.VideoStream]] = []  # The last group, if it was skipped.
    group: list[av.Packet[av.VideoStream]] = []
    for packet in packets:
        if group and (packet.is_keyframe or not packet.size):
            if any(each.pts in stamps for each in group):
                # Frames that are shown before their key frame lean on the group before.
                is_open = any((each.pts or 0) < (group[0].pts or 0) for each in group)
                for each in (before if is_open else []) + group:
                    yield from stream.decode(each)
                before = []
            else:
                if not before:
                    yield from stream.decode(None)
                    stream.cctx.flush_buffers()
                before = group
            group = []
        if packet.size:
            group.append(packet)
    yield from stream.decode(None)


def upright_pixels(frame: av.VideoFrame, grey: bool, converter: VideoReformatter, name: str) -> Array:
    return as_pixels(np.rot90(_pixels_of(frame, grey, converter), round(frame.rotation / 90)), name)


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


class VideoWriter:
    """An MP4 that players and browsers open."""

    def __init__(self, path: Path, fps: float | None, is_live: bool = False) -> None:
        """A live one is written a second at a time, and so outlasts a kill."""
        pieces = {"movflags": "frag_keyframe+empty_moov", "flush_packets": "1"}
        self._file = av.open(path.resolve(), "w", "mp4", options=pieces if is_live else {})
        rate = Fraction(fps or USUAL_FPS).limit_denominator(1001)
        options = {"crf": "20", "preset": "veryfast"} | (
            {"tune": "zerolatency", "g": str(ceil(rate))} if is_live else {}
        )
        self._stream = self._file.add_stream("h264", rate, options=options)
        self._started = False

    def write(self, rgb: Array) -> None:
        even = np.pad(rgb, ((0, rgb.shape[0] % 2), (0, rgb.shape[1] % 2), (0, 0)), "edge")  # As 4:2:0 needs.
        if not self._started:
            self._stream.cctx.height, self._stream.cctx.width = even.shape[:2]
            self._started = True
        self._file.mux(self._stream.encode(av.VideoFrame.from_ndarray(even, "rgb24")))

    def close(self) -> None:
        if self._started:
            self._file.mux(self._stream.encode())
            self._started = False
        self._file.close()
