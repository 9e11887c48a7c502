"""What a person looks at: one page with the activity and a picture of each event, and short clips."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from sparsight.base.arrays import Array, Floats
from sparsight.base.frame import Frame
from sparsight.counting.answers import Answers, Event, seconds_of
from sparsight.counting.observations import Observations
from sparsight.counting.query import Query
from sparsight.io.excerpts import Excerpt
from sparsight.io.results import ResultFolder
from sparsight.io.source import FrameSource
from sparsight.review import page
from sparsight.review.drawing import Display, mark_tracks
from sparsight.review.page import tag
from sparsight.review.scene import draw_gates, draw_tracks

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PADDING_S = 1.0
_PICTURE_WIDTH = 320
_BINS = 120


class Review:
    def __init__(self, seen: Observations, answers: Answers, query: Query, footage: FrameSource | None) -> None:
        self._seen, self._answers, self._query, self._footage = seen, answers, query, footage
        self._rows = seen.rows[answers.kept]

    def write_clips(self, folder: ResultFolder, footage: FrameSource) -> None:
        seconds, numbers = seconds_of(self._seen), self._seen.numbers
        spans = []
        for event in self._answers.events:
            start, end = seconds[np.searchsorted(numbers, [event.first_frame, event.last_frame])]
            first, after = np.searchsorted(seconds, [start - _PADDING_S - 1e-6, end + _PADDING_S + 1e-6])
            spans.append(range(numbers[first], numbers[after - 1] + 1))
        display, writers, waiting = Display(), {}, list(enumerate(spans, 1))[::-1]
        for frame in _frames_at(footage, {position for span in spans for position in span}):
            while waiting and frame.index in waiting[-1][1]:
                number, span = waiting.pop()
                writers[span] = folder.video(_clip_name(number), footage.fps)
            rows = self._between(frame.index, frame.index)
            picture = mark_tracks(
                display(frame.pixels), zip(*(rows[name].tolist() for name in ("x", "y", "track")), strict=True)
            )
            draw_gates(picture, np.eye(3), self._answers.gates)
            for span, writer in list(writers.items()):
                writer.write(picture)
                if frame.index == span[-1]:
                    writers.pop(span).close()

    def page(self, name: str, summary: Array, scene: Array, to_scene: Floats, has_clips: bool) -> bytes:
        answers, seen = self._answers, self._seen
        extent = f"{self._when(int(seen.numbers[0]))} to {self._when(int(seen.numbers[-1]))}"
        body: list[object] = [tag("p", f"{len(answers.tracks)} tracks in {len(answers.events)} events, from {extent}.")]
        if answers.counts:
            body.append(
                page.table(["Gate", "Direction", "Count"], ([*key, count] for key, count in answers.counts.items()))
            )
        body += [tag("h2", "Activity"), page.chart(self._activity(), "Activity over time")]
        body += [tag("h2", "All tracks"), page.image(page.encode_jpeg(summary), "jpeg", "All tracks over the scene")]
        figures = []
        for event, picture in self._event_pictures(scene, to_scene):
            caption = f"{event.event}. {self._when(event.first_frame)}, tracks: {event.tracks}"
            caption += f", crossings: {event.crossings}" * bool(answers.counts)
            link = [" ", tag("a", "clip", href=_clip_name(event.event))] * has_clips
            height = max(round(_PICTURE_WIDTH * len(picture) / picture.shape[1]), 1)
            small = cv2.resize(picture, (_PICTURE_WIDTH, height), interpolation=cv2.INTER_AREA)
            figures.append(page.picture(page.encode_jpeg(small), caption, *link))
        return page.document(Path(name).name, *body, tag("h2", "Events"), tag("div", *figures, class_="row"))

    def _between(self, first: int, last: int) -> Array:
        return self._rows[
            np.searchsorted(self._rows["frame"], first) : np.searchsorted(self._rows["frame"], last, "right")
        ]

    def _when(self, frame: int) -> str:
        time = self._seen.time_of(frame)
        if time is None:
            return f"frame {frame}"
        return (self._query.clock_at(time) or "")[
            :19
        ] or f"{time // 3600:.0f}:{time // 60 % 60:02.0f}:{time % 60 // 1:02.0f}"

    def _event_pictures(self, scene: Array, to_scene: Floats) -> Iterator[tuple[Event, Array]]:
        """Its tracks over its busiest frame, or over the scene if the footage cannot be read again."""
        events, display = self._answers.events, Display()
        frames = _frames_at(self._footage, {event.busiest_frame for event in events}) if self._footage else None
        for event in events:
            to_ground = self._seen.to_ground[np.searchsorted(self._seen.numbers, event.busiest_frame)]
            frame = next(frames, None) if frames else None
            picture, from_ground = (
                (display(frame.pixels), np.linalg.inv(to_ground)) if frame else (scene.copy(), to_scene)
            )
            draw_gates(picture, from_ground @ to_ground, self._answers.gates)
            yield (
                event,
                draw_tracks(picture, from_ground, self._between(event.first_frame, event.last_frame), self._seen),
            )

    def _activity(self) -> "Figure":
        from matplotlib.figure import Figure

        seen, answers = self._seen, self._answers
        unit, scale = (
            ("frame", 1) if not seen.has_times else ("minutes", 60) if seen.times[-1] > 300 else ("seconds", 1)
        )
        clock = (seen.times if seen.has_times else seen.numbers) / scale
        edges = np.linspace(clock[0], clock[-1] + 1e-9, min(_BINS, len(clock)) + 1)

        def binned(frames: Array) -> Array:
            return np.histogram(clock[np.searchsorted(seen.numbers, frames)], edges)[0]

        figure = Figure((9, 2.4 * (1 + bool(answers.counts))), layout="constrained")
        axes = figure.subplots(1 + bool(answers.counts), sharex=True, squeeze=False)[:, 0]
        axes[0].stairs(binned(self._rows["frame"]) / np.maximum(binned(seen.numbers), 1), edges, fill=True)
        axes[0].set_ylabel("In view, on average")
        for key in answers.counts:
            frames = np.array([each.frame for each in answers.crossings if (each.gate, each.direction) == key], int)
            axes[1].stairs(binned(frames).cumsum(), edges, baseline=None, label=", ".join(key))
            axes[1].set_ylabel("Crossings so far")
            axes[1].legend(loc="upper left")
        start = self._query.clock_at(0)
        axes[-1].set_xlabel(f"{unit} after {start[:19]}" if start else unit)
        return figure


def _frames_at(footage: FrameSource, positions: set[int]) -> Iterator[Frame]:
    return iter(Excerpt(footage, wanted=lambda position, _: position in positions) if positions else ())


def _clip_name(event: int) -> str:
    return f"clips/event{event:04d}.mp4"
