"""Takes a stream's packets as they come, on a thread of its own, and connects again when a camera drops."""

import itertools
import queue
import threading
import time
from typing import NamedTuple

import av
import av.container

from sparsight.base.errors import InputError, require
from sparsight.io.addresses import Address

_SILENCE_S, _RETRY_S = 5.0, 1.0
_PROBING = {"analyzeduration": "300000", "fpsprobesize": "0"}  # Microseconds. FFmpeg would look for five seconds.
_FEW_PACKETS, _MOST_PACKETS, _MOST_BYTES = 4, 2000, 100e6
_REFUSALS = av.error.HTTPUnauthorizedError, av.error.HTTPForbiddenError, av.error.InvalidDataError, OSError


class Opened(NamedTuple):
    fps: float | None
    may_skip: bool
    has_stamps: bool  # Motion JPEG from a camera has none, and FFmpeg makes some up.


class Arrival(NamedTuple):
    packet: av.Packet[av.VideoStream]
    number: int
    time: float  # By time.monotonic.


class Closed(NamedTuple):
    container: av.container.InputContainer | None  # For the reader to close, once it has decoded what came before.
    reason: str
    is_final: bool
    is_error: bool


class Receiver:
    def __init__(self, address: Address) -> None:
        self.messages: queue.Queue[Opened | Arrival | Closed] = queue.Queue(_FEW_PACKETS)
        self.latest_key = -1  # The number of a packet.
        self._address, self._ended, self._numbers = address, threading.Event(), itertools.count()
        # A daemon, as a read from a pipe cannot be broken off.
        threading.Thread(target=self._run, daemon=True).start()

    def end(self) -> None:
        self._ended.set()

    def _run(self) -> None:
        while not self._ended.is_set():
            self._put(closed := self._connection())
            if closed.is_final or self._ended.wait(_RETRY_S):
                return

    def _connection(self) -> Closed:
        address, container, is_camera = self._address, None, self._address.is_camera
        try:
            patience = _SILENCE_S if is_camera else None
            container = av.open(
                address.target, format=address.format, options=address.options | _PROBING, timeout=patience
            )
            require(container.streams.video and container.format.name != "tty", "it holds no video")
            # A file on a web server has an end, and waits for its reader.
            is_camera &= not (address.target.startswith("http") and container.duration)
            self._receive(
                container, is_camera, is_paced=is_camera != address.is_camera or container.format.name == "hls"
            )
        except (av.FFmpegError, InputError) as error:
            is_silent = isinstance(error, av.error.ExitError)
            reason = "it sends nothing" if is_silent else getattr(error, "strerror", None) or str(error)
            # A camera that is down will come back, but a wrong password or device never comes right.
            kinds = (InputError, *_REFUSALS[: None if address.format else -1])
            is_mistake = self.latest_key < 0 and isinstance(error, kinds)
            return Closed(container, reason, is_mistake or not is_camera, True)
        return Closed(container, "the stream ended", not is_camera, False)

    def _receive(self, container: av.container.InputContainer, is_camera: bool, is_paced: bool) -> None:
        stream = container.streams.video[0]
        require(stream.codec_context, "its codec is unknown")
        stream.codec_context.thread_count = 1
        rate, has_stamps = stream.average_rate or stream.guessed_rate, "jpeg" not in container.format.name
        self._put(Opened(float(rate) if rate else None, is_camera, has_stamps or not is_camera))
        heard, largest, start = time.monotonic(), 1, None
        for packet in container.demux():
            if self._ended.is_set():
                return
            if packet.stream is not stream:
                require(not is_camera or time.monotonic() - heard < _SILENCE_S, "it sends no pictures")
                continue
            if is_paced and packet.dts is not None:
                due = float(packet.dts * packet.time_base)
                start = start if start and abs(start + due - time.monotonic()) < _SILENCE_S else time.monotonic() - due
                self._ended.wait(start + due - time.monotonic())
            number, largest = next(self._numbers), max(largest, packet.size)
            self.latest_key = number if packet.is_keyframe else self.latest_key
            if is_camera:
                self.messages.maxsize = int(min(_FEW_PACKETS + _MOST_BYTES / largest, _MOST_PACKETS))
            self._put(Arrival(packet, number, time.monotonic()))  # type: ignore[arg-type]
            heard = time.monotonic()

    def _put(self, message: Opened | Arrival | Closed) -> None:
        while not self._ended.is_set():
            try:
                return self.messages.put(message, timeout=0.2)
            except queue.Full:
                continue
