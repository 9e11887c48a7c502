"""A long recording as parts that are analysed on their own and then joined.

The cuts depend on the recording alone. So a resumed run, and a run on many machines, give what a plain run gives.
"""

import json
import os
import shutil
from collections import Counter
from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from pathlib import Path

from sparsight.base.errors import require
from sparsight.base.options import changes
from sparsight.base.version import __version__
from sparsight.io.frames import Source, open_frames, paths_of
from sparsight.io.results import RECORD, ResultFolder, read_record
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

    def unfinished(self) -> list[int | None]:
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
        record = records[0] | {"frames": sum(map(len, self.parts)), "timings": timings, "reading": reading}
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
    """With `resume`, the parts that an interrupted run finished are kept."""
    plan, paths = order.plan, paths_of(source)
    ResultFolder(output, order.folder.overwrite)  # Refuses an earlier result before any work is done.
    # What is salvaged has gaps that only a whole read finds.
    is_cut = paths and not plan.reading.salvage
    parts = _cut(open_frames(paths, **changes(plan.reading)), order.folder.part) if is_cut else []
    settings = plan.record() | {"threads": None, "memory": None} | asdict(plan.reading) | asdict(order.outputs)
    stamps = [
        (status.st_size, status.st_mtime_ns) for status in (Path(path).stat() for path in paths if Path(path).is_file())
    ]
    description = json.dumps([__version__, plan.job, paths, stamps, parts, settings, order.query.record()], default=str)
    note = output / _PARTS / "plan.json"
    if note.exists() and order.folder.resume:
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


def run_to_folder(
    order: Order, source: Source, output: str | os.PathLike[str], progress: Progress | None
) -> FolderResult:
    parts = cut_parts(order, source, Path(output).absolute())
    try:
        for index in parts.unfinished():
            parts.run(index, progress)
    except BaseException:
        # With nothing to go on from, a mistake in an option should not leave a run to resume.
        if parts.parts and len(parts.unfinished()) == len(parts.parts):
            shutil.rmtree(parts.output / _PARTS)
        raise
    parts.finish()
    return FolderResult(parts.output)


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
