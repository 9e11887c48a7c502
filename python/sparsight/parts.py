"""A long recording as parts that are analysed on their own and then joined.

The cuts depend on the recording alone. So a resumed run, and a run on many machines, give what a plain run gives.
"""

import json
import os
import shutil
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from sparsight.errors import require
from sparsight.io.frames import READING_OPTIONS, Source, open_frames, paths_of
from sparsight.io.results import RECORD, ResultFolder, read_record
from sparsight.run import Progress
from sparsight.tracking.folder import take_extras, write_answers
from sparsight.tracking.query import take_query
from sparsight.tracking.stitch import join_tables
from sparsight.version import __version__

Job = Callable[..., None]
"""Called with the source, the folder, the range of frames that it owns (None for all), and the options."""

PART_FRAMES = 9000
_LEAD = 300  # Frames that a part also reads on each side.
_PARTS = ".sparsight-parts"
_BESIDE_THE_RESULT = ("threads", "overwrite")


@dataclass(frozen=True)
class Plan:
    job: Job
    source: Source
    output: Path
    options: dict[str, Any]
    parts: list[range]  # Empty if the footage is taken whole.

    def unfinished(self) -> list[int | None]:
        if not self.parts:
            return [None]
        return [index for index in range(len(self.parts)) if not (self._folder(index) / RECORD).exists()]

    def run(self, index: int | None, progress: Progress | None = None) -> None:
        if index is None:
            return self.job(self.source, self.output, None, progress=progress, **self.options)
        own, first, end = self.parts[index], self.parts[0].start, self.parts[-1].stop
        start = max(own.start - _LEAD, first)
        reading = {"start": f"{start}f", "end": f"{min(own.stop + _LEAD, end)}f", "overwrite": True}
        shutil.rmtree(self._folder(index), ignore_errors=True)
        report = progress and (
            lambda done, _: progress(min(max(start + done, own.start), own.stop) - first, end - first)
        )
        return self.job(self.source, self._folder(index), own, progress=report, **self.options | reading)

    def finish(self) -> dict[str, Any]:
        if self.parts:
            self._join()
        shutil.rmtree(self.output / _PARTS, ignore_errors=True)
        return read_record(self.output)

    def _folder(self, index: int) -> Path:
        return self.output / _PARTS / f"{index:04d}"

    def _join(self) -> None:
        folders, options = [self._folder(index) for index in range(len(self.parts))], self.options.copy()
        records, timings = [read_record(folder) for folder in folders], Counter[str]()
        for each in records:
            timings.update(each["timings"])
        record: dict[str, Any] = records[0] | {
            "frames": sum(map(len, self.parts)),
            "timings": timings,
            "reading": _reading(options),
        }
        record["warnings"] = list(dict.fromkeys(warning for each in records for warning in each["warnings"]))
        with ResultFolder(self.output, options.get("overwrite", False)) as result:
            # Of files with one name, the scene is the first part's and the background the last part's.
            files = {name: folder for folder, each in zip(folders, records, strict=True) for name in each["files"]}
            for name, folder in files.items():
                if not name.endswith(".csv"):
                    shutil.copyfile((folders[0] if name == "scene.png" else folder) / name, result.file(name))
            if "to_scene" not in record:
                return result.finish(record)
            query = take_query(options)
            join_tables(folders, self.parts, result, record["job"], query)
            write_answers(result, record, query, take_extras(options), open_frames(self.source, **_reading(options)))


def plan_run(job: Job, source: Source, output: str | os.PathLike[str], options: dict[str, Any]) -> Plan:
    """With `resume` among the options, the parts that an interrupted run finished are kept."""
    options, output, paths = options.copy(), Path(output).absolute(), paths_of(source)
    resume, length = options.pop("resume", False), options.pop("part", None) or PART_FRAMES
    require(length >= 100, f"part must be at least 100 frames, not {length}")
    ResultFolder(output, options.get("overwrite", False))  # Refuses an earlier result before any work is done.
    # An overlay must be drawn in one go, and what is salvaged has gaps that only a whole read finds.
    parts = _cut(paths, options, length) if paths and not options.get("video") and not options.get("salvage") else []
    settings = {name: value for name, value in options.items() if name not in _BESIDE_THE_RESULT}
    stamps = [
        (status.st_size, status.st_mtime_ns) for status in (Path(path).stat() for path in paths if Path(path).is_file())
    ]
    description = json.dumps([__version__, job.__name__, paths, stamps, parts, settings], default=str, sort_keys=True)
    note = output / _PARTS / "plan.json"
    if note.exists() and resume:
        require(
            note.read_text() == description,
            f"the unfinished run in {output} had other input or options; "
            "use those, or start again with --overwrite in place of --resume",
        )
    elif note.exists():
        require(
            options.get("overwrite"),
            f"{output} holds an unfinished run; go on with --resume, or start again with --overwrite",
        )
        shutil.rmtree(note.parent)
    if parts:
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(description)
    return Plan(job, paths or source, output, options, parts)


def run_to_folder(job: Job, source: Source, output: str | os.PathLike[str], options: dict[str, Any]) -> dict[str, Any]:
    progress = options.pop("progress", None)
    plan = plan_run(job, source, output, options)
    try:
        for index in plan.unfinished():
            plan.run(index, progress)
    except BaseException:
        # With nothing to go on from, a mistake in an option should not leave a run to resume.
        if plan.parts and len(plan.unfinished()) == len(plan.parts):
            shutil.rmtree(plan.output / _PARTS)
        raise
    return plan.finish()


def _reading(options: dict[str, Any]) -> dict[str, Any]:
    return {name: options[name] for name in READING_OPTIONS if options.get(name) is not None}


def _cut(paths: list[str], options: dict[str, Any], length: int) -> list[range]:
    source = open_frames(paths, **_reading(options))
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
