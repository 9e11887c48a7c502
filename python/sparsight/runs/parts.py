"""A long recording as parts that are analysed on their own and then joined.

The cuts depend on the recording alone. So a resumed run, and a run on many machines, give what a plain run gives.
"""

import json
import os
import shutil
from collections import Counter
from dataclasses import asdict, dataclass, replace
from hashlib import sha256
from itertools import pairwise
from pathlib import Path

import numpy as np

from sparsight.base.errors import require
from sparsight.base.options import changes
from sparsight.base.version import __version__
from sparsight.counting.query import named
from sparsight.io.frames import Source, files_of, open_frames, paths_of
from sparsight.io.replacing import settle
from sparsight.io.results import RECORD, ResultFolder, claimed, read_record
from sparsight.io.source import FrameSource
from sparsight.review.overlay import plates_of
from sparsight.review.results import FolderResult
from sparsight.runs.answering import answer_run
from sparsight.runs.orders import Order
from sparsight.runs.stitch import join_tables
from sparsight.runs.stream import Progress

_LEAD = 300  # Frames that a part also reads on each side.
_PARTS = ".sparsight-parts"


@dataclass(frozen=True)
class Parts:
    order: Order
    source: Source
    output: Path
    parts: list[range]  # Empty if the footage is taken whole.
    is_done: bool = False

    def unfinished(self) -> list[int | None]:
        if self.is_done:
            return []
        if not self.parts:
            return [None]
        return [index for index in range(len(self.parts)) if not (self._folder(index) / RECORD).exists()]

    def run(self, index: int | None, progress: Progress | None = None) -> None:
        if index is None:
            return self.order.write(self.source, self.output, None, progress)
        own, first, end, plan = self.parts[index], self.parts[0].start, self.parts[-1].stop, self.order.plan
        start = max(own.start - _LEAD, first)
        reading = replace(plan.reading, start=f"{start}f", end=f"{min(own.stop + _LEAD, end)}f")
        shutil.rmtree(self._folder(index), ignore_errors=True)
        report = progress and (
            lambda done, _: progress(min(max(start + done, own.start), own.stop) - first, end - first)
        )
        replace(self.order, plan=replace(plan, reading=reading)).write(self.source, self._folder(index), own, report)

    def finish(self) -> None:
        if self.parts:
            self._join()
        shutil.rmtree(self.output / _PARTS, ignore_errors=True)

    def _folder(self, index: int) -> Path:
        return self.output / _PARTS / f"{index:04d}"

    def _join(self) -> None:
        folders, order = [self._folder(index) for index in range(len(self.parts))], self.order
        records, timings = [read_record(folder) for folder in folders], Counter[str]()
        for each in records:
            timings.update(each["timings"])
        reading = changes(order.plan.reading)
        record = records[0] | {
            "frames": sum(each["own_frames"] for each in records),
            "timings": timings,
            "reading": reading,
        }
        del record["own_frames"]
        record["warnings"] = list(dict.fromkeys(warning for each in records for warning in each["warnings"]))
        with ResultFolder(self.output, order.folder.overwrite) as result:
            # Of files with one name, the scene is the first part's and the background the last part's.
            files = {name: folder for folder, each in zip(folders, records, strict=True) for name in each["files"]}
            for name, folder in files.items():
                if not name.endswith(".csv") and (order.outputs.masks or not name.startswith("masks/")):
                    shutil.copyfile((folders[0] if name == "scene.png" else folder) / name, result.file(name))
            footage = open_frames(self.source, **reading)
            if not order.header:
                return result.finish(record)
            join_tables(folders, self.parts, result, order.plan.job, order.query)
            masks = {name: folder / name for name, folder in files.items()} if order.tints else {}
            answer_run(result, record, order.query, order.outputs, footage, plates_of(footage, masks))


def cut_parts(order: Order, source: Source, output: Path) -> Parts:
    """With `resume`, what an interrupted run finished is kept: some of its parts, or all of it."""
    paths, description = paths_of(source), _description(order, source)
    settle(output)
    if order.folder.resume and (output / RECORD).exists():
        if paths and read_record(output).get("made_from") == description:
            return Parts(order, paths, output, [], is_done=True)
        require(
            order.folder.overwrite or (output / _PARTS).exists(),
            f"the result in {output} had other input or options; choose another folder, or pass --overwrite",
        )
    note = output / _PARTS / "plan.json"
    is_resumed = order.folder.resume and note.exists()
    # A run that began with --overwrite has that leave still.
    order = replace(
        order, made_from=description, folder=replace(order.folder, overwrite=order.folder.overwrite or is_resumed)
    )
    ResultFolder(output, order.folder.overwrite).earlier_files()  # Refuses an earlier result before any work is done.
    parts = _cut(open_frames(paths, **changes(order.plan.reading)), order.folder.part) if paths else []
    if is_resumed:
        require(
            note.read_text() == description,
            f"the unfinished run in {output} had other input or options; "
            "use those, or start again with --overwrite in place of --resume",
        )
    elif note.exists():
        require(
            order.folder.overwrite,
            f"{output} holds an unfinished run; go on with --resume, or start again with --overwrite",
        )
        shutil.rmtree(note.parent)
    if parts:
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(description)
    return Parts(order, paths or source, output, parts)


def _description(order: Order, source: Source) -> str:
    """A checksum of all that the result depends on. Each file stands for itself by its size and its time."""
    plan, query = order.plan, order.query
    areas = [*(each.shape for each in named(query.zones)), *query.include, *query.exclude, getattr(plan, "model", None)]
    files = [file for path in paths_of(source) for file in files_of(Path(path))]
    files += [Path(each) for each in areas if isinstance(each, str | os.PathLike) and os.path.isfile(each)]  # noqa: PTH113
    settings = plan.record() | {"threads": None, "memory": None} | asdict(plan.reading) | asdict(order.outputs)
    whole = sha256(
        json.dumps([__version__, plan.job, order.folder.part, settings, query.record()], default=str).encode()
    )
    for file in files:
        whole.update(repr((str(file.absolute()), (status := file.stat()).st_size, status.st_mtime_ns)).encode())
    for mask in (each for each in areas if isinstance(each, np.ndarray)):
        whole.update(mask.tobytes())
    return whole.hexdigest()[:16]


def run_to_folder(
    order: Order, source: Source, output: str | os.PathLike[str], progress: Progress | None
) -> FolderResult:
    with claimed(path := Path(output).absolute()):
        parts = cut_parts(order, source, path)
        try:
            for index in parts.unfinished():
                parts.run(index, progress)
        except BaseException:
            # With nothing to go on from, a mistake in an option should not leave a run to resume.
            if parts.parts and len(parts.unfinished()) == len(parts.parts):
                shutil.rmtree(path / _PARTS)
            raise
        parts.finish()
    return FolderResult(path)


def _cut(source: FrameSource, length: int) -> list[range]:
    if source.count is not None and source.count < 1.5 * length:
        return []
    positions: list[int] = []

    def note(position: int, _: float | None) -> bool:
        positions.append(position)
        return False

    list(source.pending_among(note, True))
    count = round(len(positions) / length)
    cuts = [positions[0] + len(positions) * index // count for index in range(count + 1)] if count > 1 else []
    return [range(*pair) for pair in pairwise(cuts)]
