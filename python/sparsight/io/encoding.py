"""Videos as we write them."""

from fractions import Fraction
from math import ceil
from pathlib import Path

import av
import numpy as np

from sparsight.base.arrays import Array
from sparsight.base.frame import USUAL_FPS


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
