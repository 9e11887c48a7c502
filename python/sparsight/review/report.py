"""report.html and its chart: what a user hands on."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sparsight.base.arrays import Array, Floats
from sparsight.counting.answers import Answers
from sparsight.counting.census import Census
from sparsight.counting.corrections import Edit, coordinates_of
from sparsight.counting.observations import between, is_active
from sparsight.io.results import ResultFolder
from sparsight.io.source import FrameSource
from sparsight.review import listings, page
from sparsight.review.drawing import Display
from sparsight.review.overlay import clip_name, frames_at
from sparsight.review.scene import draw_gates, draw_tracks, resized, scaling

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PICTURE_WIDTH = 400
_BINS, _MOST_ROWS = 120, 2000
_BARE_NAMES = {"video", "input", "in", "frames", "images", "img1"}


def title_of(record: Mapping[str, Any]) -> str:
    """A name that says nothing is given with its folder's."""
    path = Path(record["input"])
    is_bare = path.stem.casefold() in _BARE_NAMES or "*" in path.name
    return record.get("title") or f"Counts in {'/'.join(path.parts[-1 - is_bare :])}"


class Report:
    def __init__(self, record: Mapping[str, Any], census: Census, edits: Sequence[Edit], answers: Answers) -> None:
        self._record, self._seen, self._query = record, census.seen, census.query
        self._edits, self._answers = edits, answers

    def write(
        self, folder: ResultFolder, summary: Array, scene: tuple[Array, Floats], footage: FrameSource | None
    ) -> None:
        answers, query, seen, chart = self._answers, self._query, self._seen, self._activity()
        chart.savefig(folder.file("activity.png"), dpi=150)
        first, last = (self._when(seen.frames[at].frame) for at in (0, -1))
        text = page.render(
            "report.html",
            title=title_of(self._record),
            extent=f"{len(seen.frames):,} frames of {seen.shape[1]} by {seen.shape[0]} pixels, from {first} to {last}.",
            warnings=self._record["warnings"],
            edits=self._edits,
            totals=listings.totals(answers),
            intervals=listings.by_interval(answers, query),
            sizes=listings.by_size(answers),
            zones=listings.in_zones(answers, seen.has_times),
            crossings=listings.crossings(answers, query),
            most_rows=_MOST_ROWS,
            summary=page.inline_picture(summary),
            activity=page.inline_chart(chart),
            events=list(self._events(*scene, footage, folder.files())),
            settings=self._settings(),
            options={name: value for name, value in self._record["options"].items() if value is not None},
        )
        folder.file("report.html").write_bytes(text.encode())

    def _when(self, frame: int) -> str:
        return self._query.moment(frame, self._seen.time_of(frame))

    def _settings(self) -> list[tuple[str, object]]:
        record, gates = self._record, self._answers.gates
        given = {name: value for name, value in record["query"].items() if name not in ("lines", "zones")}
        return [
            ("Footage", ", ".join(Path(path).name for path in record["paths"][:20]) or record["input"]),
            ("Program", f"Sparsight {record['version']}, {record['job']}"),
            *((gate.name, f"a {gate.sketch.kind}, {coordinates_of(gate.sketch) or 'from an image'}") for gate in gates),
            *(
                (f"--{name.replace('_', '-')}", "; ".join(map(str, value)) if isinstance(value, list) else value)
                for name, value in (record["reading"] | given).items()
            ),
        ]

    def _events(
        self, scene: Array, to_scene: Floats, footage: FrameSource | None, files: set[str]
    ) -> Iterator[tuple[str, str, str | None]]:
        """Each one's tracks over its busiest frame, or over the scene if the footage cannot be read again."""
        answers, seen, display = self._answers, self._seen, Display()
        frames = frames_at(footage, {event.busiest_frame for event in answers.events}) if footage else iter(())
        numbers = answers.rows["frame"].copy()
        for event in answers.events:
            to_ground, frame = seen.to_ground[np.searchsorted(seen.numbers, event.busiest_frame)], next(frames, None)
            picture, from_ground = (display(frame.pixels), np.linalg.inv(to_ground)) if frame else (scene, to_scene)
            factor = _PICTURE_WIDTH / picture.shape[1]
            picture, from_ground = resized(picture, factor), scaling(factor) @ from_ground
            draw_tracks(picture, from_ground, answers.rows[between(numbers, event.first_frame, event.last_frame)], seen)
            draw_gates(picture, from_ground @ to_ground, answers.gates, None)
            caption = f"{event.event}. {self._when(event.first_frame)}, tracks: {event.tracks}"
            caption += f", crossings: {event.crossings}" * bool(answers.counts)
            yield page.inline_picture(picture), caption, clip if (clip := clip_name(event.event)) in files else None

    def _activity(self) -> Figure:
        from matplotlib.figure import Figure

        seen, answers = self._seen, self._answers
        unit, scale = (
            ("Frame", 1) if not seen.has_times else ("Minutes", 60) if seen.times[-1] > 300 else ("Seconds", 1)
        )
        clock = (seen.times if seen.has_times else seen.numbers) / scale
        edges = np.linspace(clock[0], clock[-1] + 1e-9, min(_BINS, len(clock)) + 1)

        def binned(frames: Array) -> Array:
            return np.asarray(np.histogram(clock[np.searchsorted(seen.numbers, frames)], edges)[0])

        figure = Figure((10, 2.6 * (1 + bool(answers.counts))), layout="constrained")
        axes = figure.subplots(1 + bool(answers.counts), sharex=True, squeeze=False)[:, 0]
        # A long live run lists only some of its quiet frames.
        frames_in_bin = np.maximum(binned(seen.numbers), np.diff(np.interp(edges, clock, seen.numbers)).astype(int))
        in_view = binned(answers.rows["frame"][is_active(answers.rows)]) / np.maximum(frames_in_bin, 1)
        axes[0].stairs(in_view, edges, fill=True, color="#7a8ca3")
        axes[0].set(ylabel="In view, on average", xlim=edges[[0, -1]])
        lines = []
        for at, key in enumerate(answers.counts):
            frames = np.array([each.frame for each in answers.crossings if (each.gate, each.direction) == key], int)
            style = {"color": f"C{at // 2}", "linestyle": ("--", "-")[at % 2], "linewidth": 1.5}
            lines.append(axes[1].stairs(binned(frames).cumsum(), edges, baseline=None, **style))
        if lines:
            axes[1].set_ylabel("Crossings so far")
            axes[1].yaxis.get_major_locator().set_params(integer=True)
            for text in figure.legend(lines, map(", ".join, answers.counts), loc="outside right lower").get_texts():
                text.set_parse_math(False)
        start = self._query.clock_at(0)
        axes[-1].set_xlabel(f"{unit} after {start[:19]}" if start else unit)
        return figure
