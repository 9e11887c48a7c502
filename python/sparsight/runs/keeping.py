"""The result of a live run: its journal and clips as it goes, and its tables whenever they are asked for."""

import secrets
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sparsight.base.errors import require
from sparsight.base.frame import Frame
from sparsight.counting.query import Query
from sparsight.counting.stored import write_areas
from sparsight.io.clips import ClipRecorder
from sparsight.io.frame_table import frame_cells
from sparsight.io.images import encode_png
from sparsight.io.journal import JOURNAL, Journal, chapters_of, clips_of, whole_lines
from sparsight.io.record import RunRecord
from sparsight.io.replacing import locked
from sparsight.io.results import RECORD, ResultFolder, read_record
from sparsight.io.streams import Stream
from sparsight.review.drawing import Display
from sparsight.runs.outputs import WatchOutputs
from sparsight.runs.plan import Plan
from sparsight.tracking.present import Present

_SAVE_EVERY_S = 1.0


class Origin(NamedTuple):
    """Where the numbers of a run begin: past those of the run that it resumes."""

    frame: int = 0
    time_s: float = 0
    tracks: int = 0
    clock: str | None = None


class Keeper:
    def __init__(
        self, result: Path, plan: Plan[Any], header: tuple[str, ...], outputs: WatchOutputs, stream: Stream
    ) -> None:
        self._result, self._plan, self._header, self._outputs, self._stream = result, plan, header, outputs, stream
        self._earlier = read_record(result) if outputs.resume and (result / RECORD).exists() else None
        self.origin = self._origin(self._earlier) if self._earlier else Origin()
        require(
            self._earlier or outputs.overwrite or not (result / JOURNAL).exists(),
            f"{result} holds a live run; go on with --resume, or start again with --overwrite",
        )
        if not self._earlier:
            ResultFolder(
                result, outputs.overwrite
            ).earlier_files()  # Refuses an earlier result before any work is done.
        self._pool, self._saving = ThreadPoolExecutor(1), list[Future[None]]()
        self._journal: Journal | None = None
        self._clips: ClipRecorder | None = None
        self._frames, self._rows = list[list[object]](), list[Any]()
        self._numbered = self._numbered_before = self.origin.tracks
        self._saved_at, self._held = 0.0, ExitStack()

    def begin(self, frame: Frame, query: Query) -> None:
        """An earlier result stays until there is a frame to replace it with."""
        if self._earlier:
            size = self._earlier["height"], self._earlier["width"]
            require(
                frame.pixels.shape[:2] == size,
                f"{self._result} holds frames of {size[1]}x{size[0]}; choose another folder",
            )
        else:
            self._write_record(frame, query)
        most = self._outputs.keep and self._outputs.keep * 1e9
        journal = self._journal = Journal(self._result, self._header, most)
        self._held.enter_context(locked(self._result / JOURNAL))
        if self._outputs.clips:
            self._clips = ClipRecorder(
                self._result, self._stream.fps, Display(), lambda: self._pool.submit(journal.make_room)
            )

    def add(self, present: Present[Any], is_busy: bool) -> None:
        pose = present.pose
        self._frames.append(frame_cells(present.frame, pose.method, pose.quality, pose.from_previous))
        self._rows += present.earlier + present.rows
        self._numbered = max([self._numbered, *present.open_tracks])
        if self._clips:
            self._clips.add(present.frame, is_busy)
        self.save_if_due()

    def save_if_due(self) -> None:
        if time.monotonic() - self._saved_at >= _SAVE_EVERY_S:
            self._save()

    def interrupt(self) -> None:
        if self._clips:
            self._clips.interrupt()

    def close(self) -> None:
        try:
            if self._clips:
                self._clips.close()
        finally:
            self._save()
            self._pool.shutdown()
            if self._journal:
                self._journal.close()
            self._held.close()
        for each in self._saving:
            each.result()

    def _save(self) -> None:
        while self._saving and self._saving[0].done():
            self._saving.pop(0).result()
        if self._journal and self._frames:
            self._saving.append(self._pool.submit(self._journal.save, self._frames, self._rows, self._numbered_before))
        self._frames, self._rows, self._numbered_before, self._saved_at = [], [], self._numbered, time.monotonic()

    def _write_record(self, frame: Frame, query: Query) -> None:
        plan, stream, (height, width) = self._plan, self._stream, frame.pixels.shape[:2]
        reading = {"fps": self._outputs.fps} if self._outputs.fps else {}
        record = RunRecord(plan.job, stream.name, plan.record(), 0, width, height, paths=stream.paths, reading=reading)
        live = {
            "id": secrets.token_hex(4),
            "header": self._header,
            "fps": stream.fps,
            "clock": query.record().get("clock"),
        }
        with ResultFolder(self._result, self._outputs.overwrite) as folder:
            folder.file("scene.png").write_bytes(encode_png(Display()(frame.pixels)))
            write_areas(folder, query, frame.pixels.shape)
            folder.finish(asdict(record) | {"to_scene": np.eye(3).tolist(), "query": query.record(), "live": live})

    def _origin(self, record: dict[str, Any]) -> Origin:
        is_alike = "live" in record and record["job"] == self._plan.job
        require(is_alike, f"{self._result} holds no live run of {self._plan.job}; choose another folder")
        require(not (record["paths"] or self._stream.paths), "a file cannot be resumed; start again with --overwrite")
        last, tracks, clock = [b"-1", b"", b"-1"], 0, record["live"].get("clock")
        for chapter in chapters_of(self._result)[-2:]:
            last, rows = (
                [*(line.split(b",") for line in whole_lines(chapter.frames)[-1:]), last][0],
                whole_lines(chapter.rows),
            )
            cells = [line.split(b",") for line in rows]
            tracks = max([tracks, chapter.tracks_before, *(int(each[self._header.index("track")]) for each in cells)])
            last[0] = b"%d" % max([int(last[0]), *(int(each[0]) for each in cells)])
        since = (
            (datetime.now().astimezone() - datetime.fromisoformat(clock).astimezone()).total_seconds() if clock else 0
        )
        # A clip may have begun after the last frame that was saved.
        return Origin(max([int(last[0]), *clips_of(self._result)]) + 1, max(float(last[2]) + 1, since), tracks, clock)
