"""Live sources as frames, with notices of what befalls them."""

import queue
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import av

from sparsight.base.errors import InputError, require
from sparsight.base.frame import USUAL_FPS, Frame
from sparsight.base.threads import Workers
from sparsight.io.addresses import Address, live_address
from sparsight.io.frames import open_frames, paths_of
from sparsight.io.palettes import Palette, find_palette
from sparsight.io.pictures import Converter, turn_of
from sparsight.io.receiver import Arrival, Closed, Opened, Receiver
from sparsight.io.source import Pending

# A camera's frame that has waited this long is not analysed, and after the second not even decoded.
_LATE_S, _STALE_S = 0.2, 0.6
_LONGEST_STEP_S = 3600  # A longer one is a clock that has been set.
_GLANCE_S = 0.1


class Notice(NamedTuple):
    event: str
    details: dict[str, Any]


class Stream(ABC):
    name: str
    paths: list[str]  # If it can be read again.
    fps: float | None = None
    is_camera = False
    skipped = 0

    @abstractmethod
    def read(self, grey: bool, is_stopped: Callable[[], bool]) -> Iterator[Frame | Notice]: ...


def open_stream(source: str, fps: float | None) -> Stream:
    require(fps is None or 0 < fps < 1e6, f"fps must be positive, not {fps}")
    return _Received(address, fps) if (address := live_address(source)) else _Played(source, fps)


class _Played(Stream):
    """Files at their own rate. If the machine is too slow, they fall behind and lose nothing."""

    def __init__(self, source: str, fps: float | None) -> None:
        self._source, self.paths = open_frames(source, fps=fps), paths_of(source)
        self.name, self.fps = self._source.name, self._source.fps

    def read(self, grey: bool, is_stopped: Callable[[], bool]) -> Iterator[Frame | Notice]:
        start = time.monotonic()
        for frame in self._source.read(Workers(1), grey=grey):
            due = start + (frame.index / USUAL_FPS if frame.time_s is None else frame.time_s)
            while not is_stopped() and (left := due - time.monotonic()) > 0:
                time.sleep(min(left, _GLANCE_S))
            if is_stopped():
                return
            yield frame


class _Received(Stream):
    def __init__(self, address: Address, fps: float | None) -> None:
        self._address, self._given_fps = address, fps
        self._converter: Converter | None = None
        self._palette: Palette | None = None
        self.name, self.is_camera, self.paths = address.name, address.is_camera, []
        self._count = self._told = 0  # Frames, with the skipped ones; and the skipped ones that have had a notice.
        self._last: tuple[float, float | None, float] | None = None  # A frame's time, timestamp and arrival.
        self._opened, self._is_down, self._told_at = Opened(None, False, True), False, 0.0

    def read(self, grey: bool, is_stopped: Callable[[], bool]) -> Iterator[Frame | Notice]:
        receiver = Receiver(self._address)
        try:
            while not is_stopped():
                with suppress(queue.Empty):
                    message = receiver.messages.get(timeout=_GLANCE_S)
                    if isinstance(message, Arrival):
                        yield from self._frames(message, receiver, grey)
                    elif isinstance(message, Opened):
                        self._opened, self._is_down, self.fps = message, False, self._given_fps or message.fps
                        yield from [Notice("connected", {"source": self.name})] * self.is_camera
                    else:
                        yield from self._close(message)
                        if message.is_final:
                            return
        finally:
            receiver.end()

    def _close(self, closed: Closed) -> Iterator[Notice]:
        if closed.container:
            closed.container.close()
        if closed.is_final and (closed.is_error or not self._last):
            raise InputError(
                f"{self.name} cannot be read: {closed.reason if closed.is_error else 'it holds no frames'}"
            )
        if not closed.is_final and not self._is_down:
            yield Notice("disconnected", {"source": self.name, "reason": closed.reason})
        self._is_down, self._last = True, self._last and (self._last[0], None, self._last[2])

    def _frames(self, arrival: Arrival, receiver: Receiver, grey: bool) -> Iterator[Frame | Notice]:
        def is_late(limit: float) -> bool:
            return self._opened.may_skip and time.monotonic() - arrival.time > limit and not receiver.messages.empty()

        pictures: list[av.VideoFrame | None] = [None]
        if not (is_late(_STALE_S) and arrival.number < receiver.latest_key):
            with suppress(av.FFmpegError):
                pictures = [*arrival.packet.decode()]
        for picture in pictures:
            self._count += 1
            if picture is None or picture.is_corrupt or is_late(_LATE_S):
                self.skipped += 1
                continue
            if self._converter is None:
                self._converter = Converter(self.name, turn_of(picture))
                self._palette = find_palette(self._converter.pixels(picture, False)) if grey else None
            pixels = self._converter.pixels(picture, grey and not self._palette)
            pixels = self._palette.undo(pixels) if self._palette else pixels
            yield Pending(self._count - 1, "", self._time_of(picture, arrival), pixels.view).frame(grey)
        if self.skipped > self._told and time.monotonic() > self._told_at + 1:
            yield Notice("skipped", {"frames": self.skipped - self._told, "total": self.skipped})
            self._told, self._told_at = self.skipped, time.monotonic()

    def _time_of(self, picture: av.VideoFrame, arrival: Arrival) -> float:
        """It never runs back, and goes on through an outage."""
        stamp = picture.time if self._opened.has_stamps else None
        if self._last is None:
            self._last = 0, stamp, arrival.time
            return 0
        before, last_stamp, last_arrival = self._last
        step = stamp - last_stamp if stamp is not None and last_stamp is not None else 0
        if not 0 < step < _LONGEST_STEP_S:
            step = max(arrival.time - last_arrival, 1e-3) if self.is_camera else 1 / (self.fps or USUAL_FPS)
        now = (self._count - 1) / self._given_fps if self._given_fps else before + step
        self._last = now, stamp, arrival.time
        return now
