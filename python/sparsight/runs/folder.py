"""Writes a job's rows as they come."""

from collections.abc import Iterable, Sequence
from typing import Any

from sparsight.base.arrays import Mask
from sparsight.base.errors import require
from sparsight.base.frame import Frame
from sparsight.counting.query import Query
from sparsight.counting.stored import ALL_ROWS, ROW_TABLES
from sparsight.io.frame_table import FRAME_HEADER, frame_cells
from sparsight.io.images import encode_png
from sparsight.io.results import ResultFolder
from sparsight.io.source import FrameSource
from sparsight.motion.estimator import Pose
from sparsight.review.overlay import Plates
from sparsight.review.scene import Mosaic
from sparsight.runs.answering import answer_run
from sparsight.runs.outputs import Extras


def rows_name(job: str, query: Query) -> str:
    """Where all the rows go. If the query changes the job's table, they are kept beside it for a recount."""
    return ALL_ROWS if query.filters or query.clock else ROW_TABLES[job]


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
        self._tables = (folder.table(name, header), folder.table("frames.csv", FRAME_HEADER)) if header else None
        self._mosaic, self._own_frames = Mosaic(), 0
        self._region: Mask | None = None

    def add(self, frame: Frame, rows: Iterable[Sequence[object]], pose: Pose) -> None:
        self._own_frames += frame.index in (self._own or ())
        if not self._tables:
            return
        if self._region is None:
            self._query.check(frame.pixels.shape, frame.time_s is not None)
            self._region = self._query.region(frame.pixels.shape)
        for row in rows:
            self._tables[0].write(row)
        if not self._own or frame.index in self._own:
            self._tables[1].write(frame_cells(frame, pose.method, pose.quality, pose.from_previous))
            self._mosaic.add(frame.pixels, pose.from_previous)

    def within(self, mask: Mask) -> Mask:
        is_limited = self._query.include or self._query.exclude
        return mask & self._region if self._region is not None and is_limited else mask

    def finish(self, record: dict[str, Any], plates: Plates) -> None:
        self._folder.close_files()
        if self._tables:
            scene, to_scene = self._mosaic.picture()
            self._folder.file("scene.png").write_bytes(encode_png(scene))
            record = record | {"to_scene": to_scene.tolist()}
        if self._own or not self._tables:
            return self._folder.finish(record | ({"own_frames": self._own_frames} if self._own else {}))
        answer_run(self._folder, record, self._query, self._extras, self._source, plates)
