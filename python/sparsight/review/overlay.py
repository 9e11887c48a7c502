"""overlay.mp4 and the clips: the footage with its boxes, trails, gates, running counts and time."""

import pickle
import tempfile
from bisect import bisect
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO

import cv2
import numpy as np

from sparsight.base.arrays import Array, Floats, Mask
from sparsight.base.frame import Frame
from sparsight.base.lazy import lazy
from sparsight.base.threads import Workers
from sparsight.counting.answers import Answers
from sparsight.counting.observations import Observations, between, boxes_of, by_track, is_active
from sparsight.counting.query import Query
from sparsight.io.excerpts import Excerpt
from sparsight.io.images import read_image
from sparsight.io.masks import ImageNames
from sparsight.io.results import ResultFolder
from sparsight.io.source import FrameSource
from sparsight.motion.geometry import transform_points
from sparsight.review.drawing import DARK, GATE, LIGHT, MARK, Display, draw_path, tint, track_colour
from sparsight.review.lettering import extent_of, write
from sparsight.review.page import encode_jpeg
from sparsight.review.scene import draw_gates, resized, scaling
from sparsight.tracking.tracker import NO_TRACK

Plates = Iterator[tuple[int, Array]]
"""Each frame's position, and its picture before any marks. Nothing is read until they are asked for."""

_TRAIL = 15  # Frames.
_SMALLEST_BOX = 12  # On the screen, so that a point stays in view inside it.
_LEAST_SIDE = 320  # A smaller frame is enlarged, to leave room for letters.
_PADDING_S = 1.0


class Spool:
    """Keeps what an overlay needs and cannot read again, until the counts are known."""

    def __init__(self, source: FrameSource) -> None:
        self._source, self._display, self._count = source, Display(), 0

    @lazy
    def _file(self) -> IO[bytes]:
        return tempfile.TemporaryFile()

    def add(self, frame: Frame, mask: Mask | None) -> None:
        picture = None if self._source.can_reread else encode_jpeg(self._display(frame.pixels), 97)
        packed = None if mask is None else cv2.imencode(".png", mask.astype(np.uint8))[1]
        pickle.dump((frame.index, picture, packed), self._file)
        self._count += 1

    def plates(self) -> Plates:
        again = plates_of(self._source, {})
        self._file.seek(0)
        for index, jpeg, mask in (pickle.load(self._file) for _ in range(self._count)):
            picture = _decoded(jpeg)[..., ::-1].copy() if jpeg else next(again)[1]
            yield index, picture if mask is None else tint(picture, _decoded(mask) > 0)

    def close(self) -> None:
        if self._count:
            self._file.close()


def _decoded(image: bytes) -> Array:
    return np.asarray(cv2.imdecode(np.frombuffer(image, np.uint8), cv2.IMREAD_UNCHANGED))


def plates_of(footage: FrameSource, masks: Mapping[str, Path]) -> Plates:
    """`masks` are files by their names in a result."""
    display, names = Display(), ImageNames(footage)
    for frame in footage.read(Workers(1)):
        picture, mask = display(frame.pixels), masks.get(names.mask(frame))
        yield frame.index, tint(picture, read_image(mask) > 0) if mask else picture


def frames_at(footage: FrameSource, positions: set[int]) -> Iterator[Frame]:
    return iter(Excerpt(footage, wanted=lambda position, _: position in positions) if positions else ())


class Overlay:
    def __init__(self, seen: Observations, answers: Answers, query: Query) -> None:
        self._seen, self._answers, self._query, rows = seen, answers, query, answers.rows
        self._rows = rows[is_active(rows)]
        self._frames = self._rows["frame"].copy()
        self._zoom = -(-_LEAST_SIDE // max(seen.shape))
        self._size = max(12, round(self._zoom * max(seen.shape) / 70))
        self._crossed: dict[tuple[str, str], list[int]] = {key: [] for key in answers.counts}
        for each in answers.crossings:
            self._crossed[each.gate, each.direction].append(each.frame)

    def write_video(self, folder: ResultFolder, plates: Plates, fps: float | None) -> None:
        video = folder.video("overlay.mp4", fps)
        for frame, picture in plates:
            video.write(self.draw(picture, frame))

    def write_clips(self, folder: ResultFolder, footage: FrameSource) -> None:
        seconds, numbers, spans = self._seen.seconds, self._seen.numbers, []
        for event in self._answers.events:
            start, end = seconds[np.searchsorted(numbers, [event.first_frame, event.last_frame])]
            first, after = np.searchsorted(seconds, [start - _PADDING_S - 1e-6, end + _PADDING_S + 1e-6])
            spans.append(range(numbers[first], numbers[after - 1] + 1))
        display, writers, waiting = Display(), {}, list(enumerate(spans, 1))[::-1]
        for frame in frames_at(footage, {position for span in spans for position in span}):
            while waiting and frame.index in waiting[-1][1]:
                number, span = waiting.pop()
                writers[span] = folder.video(clip_name(number), footage.fps)
            picture = self.draw(display(frame.pixels), frame.index)
            for span, writer in list(writers.items()):
                writer.write(picture)
                if frame.index == span[-1]:
                    writers.pop(span).close()

    def draw(self, plate: Array, frame: int) -> Array:
        picture, to_picture = resized(plate, self._zoom) if self._zoom > 1 else plate, scaling(self._zoom)
        draw_gates(picture, to_picture, self._answers.gates, self._size)
        recent = self._rows[between(self._frames, frame - _TRAIL, frame)]
        from_ground = np.linalg.inv(self._seen.to_ground[np.searchsorted(self._seen.numbers, frame)])
        places = transform_points(to_picture @ from_ground, self._seen.on_ground(recent))
        for members in by_track(recent):
            if recent["frame"][members[-1]] == frame:
                draw_path(picture, places[members], track_colour(int(recent["track"][members[0]])))
        now = recent[recent["frame"] == frame]
        for box, track in zip(self._zoom * boxes_of(now), now["track"].tolist(), strict=True):
            self._draw_box(picture, box, track)
        self._draw_counts(picture, frame)
        return picture

    def _draw_box(self, picture: Array, box: Floats, track: int) -> None:
        reach, colour = np.maximum(box[2:], _SMALLEST_BOX) / 2, MARK if track == NO_TRACK else track_colour(track)
        first, end = (np.rint(box[:2] + box[2:] / 2 + side * reach).astype(int).tolist() for side in (-1, 1))
        cv2.rectangle(picture, (first[0] - 1, first[1] - 1), end, colour, 1 + self._size // 24)
        if track != NO_TRACK:
            write(picture, str(track), (first[0] - 1, first[1] - self._size - 4), colour, self._size)

    def _draw_counts(self, picture: Array, frame: int) -> None:
        """From the bottom left corner up."""
        counts = [
            f"{gate.name}: "
            + ", ".join(f"{way} {bisect(self._crossed[gate.name, way], frame)}" for way in gate.directions)
            for gate in self._answers.gates
        ]
        height = extent_of("", self._size)[1]
        for row, text in enumerate([self._query.moment(frame, self._seen.time_of(frame)), *counts[::-1]], 1):
            write(picture, text, (0, len(picture) - row * height), GATE if row > 1 else LIGHT, self._size, DARK)


def clip_name(event: int) -> str:
    return f"clips/event{event:04d}.mp4"
