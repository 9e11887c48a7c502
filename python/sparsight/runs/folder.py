"""Writes a job's rows as they come, and then the answers to a query. A recount writes the answers again."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sparsight.base.arrays import Mask
from sparsight.base.errors import InputError, require
from sparsight.base.frame import Frame
from sparsight.counting.answers import Answers, Crossing, Event, Total, answer
from sparsight.counting.observations import Observations, mot_rows, read_rows
from sparsight.counting.query import Query
from sparsight.counting.tracks import Track
from sparsight.io.frame_table import FrameTable, read_frame_table
from sparsight.io.frames import reopen_input
from sparsight.io.images import encode_png, read_image
from sparsight.io.results import ResultFolder, read_record
from sparsight.io.source import FrameSource
from sparsight.motion.estimator import Pose
from sparsight.review.report import Review
from sparsight.review.scene import Mosaic, draw_gates, draw_tracks
from sparsight.runs.outputs import Extras

_TABLES = {"detect": "detections.csv", "segment": "objects.csv"}
ALL_ROWS, SET_ASIDE = "unfiltered.csv", "set_aside.csv"
_ANSWERS = ("crossings.csv", "counts.csv", "mot.txt", "report.html", "clips/")  # Those that not every query writes.


def rows_name(job: str, query: Query) -> str:
    """Where all the rows go. If the query changes the job's table, they are kept beside it for a recount."""
    return ALL_ROWS if query.filters or query.clock else _TABLES[job]


class Recorder:
    def __init__(
        self,
        folder: ResultFolder,
        job: str,
        header: Sequence[str] | None,
        query: Query,
        extras: Extras,
        source: FrameSource,
        own: range | None,
    ) -> None:
        """With no `header` there are no tables. `own` is set for a part, whose rows are joined before any answer."""
        require(source.can_reread or not extras.clips, "clips need footage that can be read again, not an iterator")
        self._folder, self._query, self._extras, self._source, self._own = folder, query, extras, source, own
        name = ALL_ROWS if own else rows_name(job, query)
        self._tables = (folder.table(name, header), FrameTable(folder)) if header else None
        self._mosaic = Mosaic()
        self._region: Mask | None = None

    def add(self, frame: Frame, rows: Iterable[Sequence[object]], pose: Pose) -> None:
        if not self._tables:
            return
        if self._region is None:
            self._query.check(frame.pixels.shape, frame.time_s is not None)
            self._region = self._query.region(frame.pixels.shape)
        for row in rows:
            self._tables[0].write(row)
        if not self._own or frame.index in self._own:
            self._tables[1].write(frame, pose.method, pose.quality, pose.from_previous)
            self._mosaic.add(frame.pixels, pose.from_previous)

    def within(self, mask: Mask) -> Mask:
        is_limited = self._query.include or self._query.exclude
        return mask & self._region if self._region is not None and is_limited else mask

    def finish(self, record: dict[str, Any]) -> None:
        self._folder.close_files()
        if self._tables:
            scene, to_scene = self._mosaic.picture()
            self._folder.file("scene.png").write_bytes(encode_png(scene))
            record = record | {"to_scene": to_scene.tolist()}
        if self._own or not self._tables:
            return self._folder.finish(record)
        footage = self._source if self._source.can_reread else None
        write_answers(self._folder, record, self._query, self._extras, footage)


def recount(result: Path, query: Query, extras: Extras) -> Answers:
    record = read_record(result)
    require("to_scene" in record, f"{result} holds no tracks; run detect, or segment with --objects")
    footage = reopen_input(record) if extras.report or extras.clips else None
    with ResultFolder(result, True, keep=lambda name: not name.startswith(_ANSWERS)) as folder:
        return write_answers(folder, record, query, extras, footage)


def write_answers(
    folder: ResultFolder, record: dict[str, Any], query: Query, extras: Extras, footage: FrameSource | None
) -> Answers:
    table = _TABLES[record["job"]]
    all_rows = folder.current(ALL_ROWS if folder.holds(ALL_ROWS) else table)
    seen = Observations(read_rows(all_rows), read_frame_table(folder.current("frames.csv").parent))
    answers = answer(seen, query)
    if (query.filters or query.clock) and not folder.holds(ALL_ROWS):
        folder.file(ALL_ROWS).write_bytes(all_rows.read_bytes())
    if folder.holds(ALL_ROWS):
        _write_kept(all_rows, folder.file(table), answers.kept, query)
    tables: list[tuple[str, Sequence[str], Sequence[Any]]] = [
        ("tracks", Track._fields, answers.tracks),
        ("events", Event._fields, answers.events),
    ]
    if answers.gates:
        tables += [("crossings", Crossing._fields, answers.crossings), ("counts", Total._fields, answers.totals)]
    for name, header, rows in tables:
        writer = folder.table(f"{name}.csv", [*header, *["clock"] * bool(query.clock)])
        for row in rows:
            writer.write([*row, *[query.clock_at(row.time_s)] * bool(query.clock)])
    kept, scene, to_scene = (
        seen.rows[answers.kept],
        read_image(folder.current("scene.png")),
        np.array(record["to_scene"]),
    )
    summary = draw_tracks(draw_gates(scene.copy(), to_scene, answers.gates), to_scene, kept, seen)
    folder.file("summary.png").write_bytes(encode_png(summary))
    if extras.mot:
        np.savetxt(folder.file("mot.txt"), mot_rows(kept), "%d,%d,%.2f,%.2f,%.2f,%.2f,%.2f,-1,-1,-1")
    review = Review(seen, answers, query, footage)
    if extras.clips:
        if footage is None:
            raise InputError(f"clips need the footage, which is no longer at {record['input']}")
        review.write_clips(folder, footage)
    if extras.report:
        folder.file("report.html").write_bytes(review.page(record["input"], summary, scene, to_scene, extras.clips))
    counts = {" ".join(key): count for key, count in answers.counts.items()}
    folder.finish(record | {"query": query.record(), "tracks": len(answers.tracks), "counts": counts})
    return answers


def _write_kept(source: Path, target: Path, kept: Mask, query: Query) -> None:
    with source.open(encoding="utf-8", newline="") as file, target.open("w", encoding="utf-8", newline="") as out:
        reader, writer = csv.reader(file), csv.writer(out, lineterminator="\n")
        header = next(reader)
        writer.writerow(header + ["clock"] * bool(query.clock))
        time = header.index("time_s")
        for row, is_kept in zip(reader, kept.tolist(), strict=True):
            if is_kept:
                writer.writerow([*row, query.clock_at(float(row[time]))] if query.clock else row)
