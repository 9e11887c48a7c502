"""Where each of a video's packets lies in the footage, from one pass that decodes nothing."""

from collections.abc import Iterator
from typing import NamedTuple

import av
import av.container

from sparsight.base.frame import USUAL_FPS

_LONGEST_PAUSE_S = 12 * 3600  # A recorder may wait for motion. A longer step is a clock that has wrapped.
_STATE_THEIR_LENGTH = "matroska", "mov", "avi", "flv", "asf", "mxf"  # For the others, FFmpeg guesses it from the file.


class Clock:
    """Seconds from the first frame. Where timestamps restart, wrap or are missing, it goes on at the usual rate."""

    def __init__(self, tick: float, fps: float | None) -> None:
        self._tick, self._usual = tick, 1 / (fps or USUAL_FPS)
        self._last: tuple[int | None, float] | None = None
        self._anchor = 0, 0.0  # A timestamp and its time. Steps that were added up would gather rounding.

    def time_of(self, stamp: int | None) -> float:
        last, time = self._last or (None, -self._usual)
        if stamp is not None and last is not None and 0 < (stamp - last) * self._tick < _LONGEST_PAUSE_S:
            time = self._anchor[1] + (stamp - self._anchor[0]) * self._tick
        else:
            time += self._usual
            self._anchor = stamp or 0, time
        self._last = stamp, time
        return time


class Timeline(NamedTuple):
    """Packets are numbered in the order of the file."""

    shown: list[int]  # For each frame, its packet. Empty if the timestamps cannot tell.
    times: list[float]
    keys: dict[tuple[int | None, int | None], int]  # Packets by timestamp and offset. Empty if the timestamps restart.
    shortfall: str  # How it is cut off, if it is.


def packets_of(container: av.container.InputContainer, stream: av.VideoStream) -> Iterator[av.Packet[av.VideoStream]]:
    return (packet for packet in container.demux(stream) if packet.size)


def read_timeline(container: av.container.InputContainer, stream: av.VideoStream, fps: float | None) -> Timeline:
    stamps: list[tuple[int, int | None, int]] = []  # Each shown packet's group, timestamp and number.
    keys: dict[tuple[int | None, int | None], int] = {}
    restarts, group, number, last, reached = 0, 0, 0, None, 0.0
    try:
        for packet in (each for each in container.demux() if each.size):
            if (stamp := packet.dts if packet.pts is None else packet.pts) is not None and packet.time_base:
                tick = packet.time_base.numerator / packet.time_base.denominator
                reached = max(reached, (stamp + (packet.duration or 0)) * tick)
            if packet.stream_index != stream.index:
                continue
            restarts += packet.dts is not None and last is not None and packet.dts < last
            group += packet.is_keyframe
            if packet.is_keyframe and packet.pos is not None:
                keys[packet.pts, packet.pos] = number
            if not packet.is_discard:
                stamps.append((group, packet.pts, number))
            number, last = number + 1, packet.dts
        shortfall = _shortfall(container, stream, len(stamps), reached, fps)
    except av.FFmpegError as error:
        shortfall = f"it cannot be read past {reached:.1f} s: {error.strerror}"
    if any(stamp is None for _, stamp, _ in stamps):
        return Timeline([], [], {}, shortfall)
    stamps.sort()  # Within groups of pictures, so that a restart or a wrong timestamp upsets no other.
    clock = Clock(float(stream.time_base or 0), fps)
    return Timeline(
        [each[2] for each in stamps], [clock.time_of(each[1]) for each in stamps], {} if restarts else keys, shortfall
    )


def _shortfall(
    container: av.container.InputContainer, stream: av.VideoStream, count: int, reached: float, fps: float | None
) -> str:
    """A file that was cut off just ends early. Its longest stream, perhaps the sound, must reach the stated end."""
    if not fps or count == stream.frames or not container.format.name.startswith(_STATE_THEIR_LENGTH):
        return ""
    stated = stream.frames / fps if container.format.name == "avi" else (container.duration or 0) / av.time_base
    is_short = reached < stated - max(3 / fps, min(0.02 * stated, 2))
    return f"it ends at {reached:.1f} s of {stated:.1f} s" * is_short
