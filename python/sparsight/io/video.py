"""Video files, through FFmpeg."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain, dropwhile, islice
from pathlib import Path

import av
import av.container
import numpy as np

from sparsight.base.arrays import Array
from sparsight.base.errors import DamageError, InputError, require
from sparsight.base.lazy import lazy
from sparsight.base.pixels import require_frame_size
from sparsight.io.pictures import Converter, progressive, turn_of
from sparsight.io.source import FrameSource, Pending, Wanted
from sparsight.io.timeline import Clock, Timeline, packets_of, read_timeline

Numbered = tuple[int, "av.Packet[av.VideoStream]"]
Decoded = tuple[int | None, av.VideoFrame | None]  # A picture's `pts`. There is no picture if it is damaged.

_FEWEST_SKIPPED = 8  # Groups of pictures, for a seek.
_TRIAL = 12  # Packets.


class VideoFile(FrameSource):
    has_quicker_grey = may_change_size = True

    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        self._path = path
        self._stream: int | None = None
        with self._open() as (_, stream):
            self.count = stream.frames or None
            self.fps = float(stream.average_rate) if stream.average_rate else None

    def pending(self, grey: bool) -> Iterator[Pending]:
        return self.pending_among(lambda *_: True, grey)

    def pending_among(self, wanted: Wanted, grey: bool) -> Iterator[Pending]:
        """Where packets and pictures match, it decodes only the groups of pictures that hold a wanted frame."""
        timeline, converter = self._timeline, None
        for (position, time), picture in progressive((self._by_timeline if timeline.shown else self._in_turn)(wanted)):
            converter = converter or (picture and Converter(self.name, turn_of(picture)))
            yield Pending(position, self._path.name, time, partial(self._load, converter, picture, position, grey))
        if timeline.shortfall:
            raise DamageError(f"{self.name} is cut off: {timeline.shortfall}")

    def _load(self, converter: Converter | None, picture: av.VideoFrame | None, position: int, grey: bool) -> Array:
        with suppress(av.FFmpegError):
            if converter and picture:
                return converter.pixels(picture, grey)
        raise DamageError(f"{self.name} is damaged at frame {position}")

    @lazy
    def _timeline(self) -> Timeline:
        """Its order is tried on the first pictures. AVI misstates it, and some codecs put each field in a packet."""
        with self._open() as (container, stream):
            timeline = read_timeline(container, stream, self.fps)
        with self._open() as (container, stream):
            decoded = [
                number
                for number, _ in _decode(_tagged(islice(enumerate(packets_of(container, stream)), _TRIAL)), stream)
            ]
            is_misstated = container.format.name == "avi" and stream.codec_context.has_b_frames
        is_true = decoded and decoded == [each for each in timeline.shown if each < _TRIAL] and not is_misstated
        return timeline if is_true else timeline._replace(shown=[])

    def _in_turn(self, wanted: Wanted) -> Iterator[tuple[tuple[int, float | None], av.VideoFrame | None]]:
        with self._open() as (container, stream):
            clock, packets = Clock(float(stream.time_base or 0), self.fps), packets_of(container, stream)
            # A recording may begin in the middle of a group of pictures.
            decoded = dropwhile(lambda each: each[1] is None, _decode(packets, stream))
            for position, (_, picture) in enumerate(decoded):
                stamp = picture and (picture.dts if container.format.name == "avi" else picture.best_effort_timestamp)
                if wanted(position, time := clock.time_of(stamp)):
                    yield (position, time), picture

    def _by_timeline(self, wanted: Wanted) -> Iterator[tuple[tuple[int, float | None], av.VideoFrame | None]]:
        shown, times, keys, _ = self._timeline
        positions = [at for at, time in enumerate(times) if wanted(at, time)]
        places, done = {shown[at]: rank for rank, at in enumerate(positions)}, 0
        if not positions:
            return
        with self._open() as (container, stream):
            packets = _packets_from(container, stream, keys, min(places))
            for number, picture in _decode_groups(packets, stream, places.keys()):
                # A packet that fails does so before its turn. It shows as a gap, when a later picture comes.
                if picture and (rank := places.get(number, -1)) >= done:  # type: ignore[arg-type]
                    yield from (((at, times[at]), None) for at in positions[done:rank])
                    yield (positions[rank], times[positions[rank]]), picture
                    if (done := rank + 1) == len(positions):
                        return
        yield from (((at, times[at]), None) for at in positions[done:] if not self._timeline.shortfall)

    @contextmanager
    def _open(self) -> Iterator[tuple[av.container.InputContainer, av.VideoStream]]:
        def opened() -> av.container.InputContainer:
            # An absolute path is never taken for a URL, and a playlist may name local files only.
            return av.open(self._path.resolve(), options={"protocol_whitelist": "file"})

        kind = InputError
        try:
            with opened() as file:
                # FFmpeg would render a text file as a film of a terminal.
                require(file.streams.video and file.format.name != "tty", f"{self.name} holds no video")
                if self._stream is None and len(file.streams.video) > 1:
                    with opened() as other:
                        self._stream = _moving_stream(other)
                stream = file.streams.video[self._stream or 0]
                require(
                    stream.codec_context,
                    f"{self.name} is in a codec that FFmpeg lacks; export it with the camera's own program",
                )
                require_frame_size(stream.codec_context.height, stream.codec_context.width, self.name)
                stream.codec_context.thread_count = 1
                kind = DamageError  # It has opened, so what goes wrong now lies further in.
                yield file, stream
        except av.FFmpegError as error:
            raise kind(f"{self.name} cannot be read as a video: {error.strerror}") from None


class SerFile(VideoFile):
    """FFmpeg makes up a rate for these. The real times follow the last picture, if there are any."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        colour, _, width, height, depth, self.count = np.fromfile(path, "<i4", 6, offset=18).tolist()
        end = 178 + self.count * width * height * (3 if colour >= 100 else 1) * (1 + (depth > 8))
        size = path.stat().st_size
        self._is_cut, ticks = size < end, np.fromfile(path, "<i8", self.count, offset=min(end, size))
        is_timed = len(ticks) == self.count > 1 and (np.diff(ticks) >= 0).all() and ticks[-1] > ticks[0]
        self._times: list[float | None] = ((ticks - ticks[0]) / 1e7).tolist() if is_timed else [None] * self.count
        self.fps = (self.count - 1) * 1e7 / float(ticks[-1] - ticks[0]) if is_timed else None

    def pending_among(self, wanted: Wanted, grey: bool) -> Iterator[Pending]:
        for each in super().pending_among(lambda at, _: at < len(self._times) and wanted(at, self._times[at]), grey):
            yield each._replace(time_s=self._times[each.position])
        if self._is_cut:
            raise DamageError(f"{self.name} is cut off")


def _moving_stream(container: av.container.InputContainer) -> int:
    """The first video stream that is no cover picture."""
    counts = Counter(
        packet.stream_index for packet in islice(container.demux(container.streams.video), 50) if packet.size
    )
    return next((at for at, each in enumerate(container.streams.video) if counts[each.index] > 1), 0)


def _packets_from(
    container: av.container.InputContainer,
    stream: av.VideoStream,
    keys: dict[tuple[int | None, int | None], int],
    first: int,
) -> Iterator[Numbered]:
    """From a key frame before the first's own. Some formats seek only roughly, so each landing is checked."""
    earlier = [stamp for (stamp, _), number in keys.items() if number <= first]
    if len(earlier) <= _FEWEST_SKIPPED:
        return enumerate(packets_of(container, stream))
    for back in (2, 3, 5, len(earlier)):
        container.seek(earlier[-back] or 0, stream=stream)
        packets = dropwhile(lambda packet: (packet.pts, packet.pos) not in keys, packets_of(container, stream))
        if (landing := next(packets, None)) and landing.pts in earlier[:-1]:
            return enumerate(chain([landing], packets), keys[landing.pts, landing.pos])
    raise DamageError(f"{container.name} has an index that does not fit its pictures")


def _tagged(packets: Iterable[Numbered]) -> Iterator[av.Packet[av.VideoStream]]:
    """The decoder hands a packet's timestamp on to its picture, whatever the order."""
    for number, packet in packets:
        packet.pts = number
        yield packet


def _decode(packets: Iterable[av.Packet[av.VideoStream]], stream: av.VideoStream) -> Iterator[Decoded]:
    """To the end, after which the decoder can start elsewhere."""
    for packet in chain(packets, [None]):
        try:
            pictures = stream.decode(packet)
        except av.FFmpegError:
            yield packet and packet.pts, None
        else:
            yield from ((each.pts, None if each.is_corrupt else each) for each in pictures)
    stream.codec_context.flush_buffers()


def _decode_groups(packets: Iterator[Numbered], stream: av.VideoStream, wanted: Collection[int]) -> Iterator[Decoded]:
    def groups() -> Iterator[list[Numbered]]:
        group: list[Numbered] = []
        for each in packets:
            if group and each[1].is_keyframe:
                yield group
                group = []
            group.append(each)
        yield group

    def run(group: list[Numbered], rest: Iterator[list[Numbered]]) -> Iterator[Numbered]:
        """Up to the next group that is not wanted, which is left in `before`."""
        yield from group
        for later in rest:
            if not any(number in wanted for number, _ in later):
                before[:] = later
                return
            yield from later

    before: list[Numbered] = []
    for group in (rest := groups()):
        if any(number in wanted for number, _ in group):
            # Frames that are shown before their key frame lean on the group before.
            is_open = any((packet.pts or 0) < (group[0][1].pts or 0) for _, packet in group)
            yield from _decode(_tagged(run(before * is_open + group, rest)), stream)
        else:
            before[:] = group
