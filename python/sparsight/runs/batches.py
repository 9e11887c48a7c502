"""Many recordings, and the parts of long ones, on local processes or on a Dask cluster."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import cv2

from sparsight.base.errors import describe_error, require
from sparsight.counting.query import Named, is_image, named
from sparsight.io.frames import paths_of
from sparsight.io.record import RunRecord
from sparsight.io.results import ResultFolder, read_record
from sparsight.runs.orders import Order
from sparsight.runs.parts import Parts, cut_parts
from sparsight.runs.pools import DaskPool, LocalPool, Pool
from sparsight.runs.segmentation import SegmentPlan
from sparsight.runs.stream import Progress


class BatchRow(NamedTuple):
    """One row of batch.csv."""

    input: str
    folder: str
    status: str  # "done" or "failed"
    frames: int | None = None
    tracks: int | None = None
    crossings: int | None = None
    seconds: float | None = None  # Of work, summed over the workers.
    message: str = ""  # The error, or the warnings.


def run_batch(
    order: Order,
    inputs: Sequence[str | os.PathLike[str]],
    output: Path,
    scheduler: str | None,
    workers: int | None,
    progress: Progress | None,
) -> list[BatchRow]:
    require(inputs and not isinstance(inputs, str), "inputs must be a list of at least one path")
    require(scheduler is None or workers is None, "workers would do nothing with a scheduler; leave it out")
    paths_of(inputs)  # Refuses a live source, before its address is written anywhere.
    job, root, names = order.plan.job, output.absolute(), _folder_names([Path(each) for each in inputs])
    with ResultFolder(root, order.folder.overwrite or order.folder.resume) as folder:
        table = folder.table("batch.csv", BatchRow._fields)
        with closing(DaskPool(scheduler) if scheduler else LocalPool(workers)) as pool:
            failures = _run_all(
                pool, _with_absolute_paths(order), dict(zip(names, inputs, strict=True)), root, progress
            )
        rows = [_row(str(source), name, root, failures.get(name)) for source, name in zip(inputs, names, strict=True)]
        for row in rows:
            table.write(row)
        folder.finish(
            asdict(RunRecord("batch", f"{len(inputs)} recordings", {"job": job}, sum(row.frames or 0 for row in rows)))
        )
    return rows


def _run_all(
    pool: Pool, order: Order, sources: dict[str, Any], root: Path, progress: Progress | None
) -> dict[str, str]:
    """Returns the failures' messages by folder."""
    failures: dict[str, str] = {}

    def successes(tasks: list[tuple[str, Callable[[], Any]]]) -> Iterator[tuple[str, Any]]:
        for at, outcome in pool.outcomes([call for _, call in tasks]):
            if isinstance(outcome, BaseException):
                failures.setdefault(tasks[at][0], describe_error(outcome))
            else:
                yield tasks[at][0], outcome

    cuts = [(name, partial(cut_parts, order, Path(source).absolute(), root / name)) for name, source in sources.items()]
    plans = dict(successes([*cuts]))
    parts = [(name, partial(_run_part, plan, index)) for name, plan in plans.items() for index in plan.unfinished()]
    for done, _ in enumerate(successes([*parts]), 1):
        if progress:
            progress(done, len(parts))
    list(successes([(name, plan.finish) for name, plan in plans.items() if name not in failures]))
    return failures


def _run_part(plan: Parts, index: int | None) -> None:
    cv2.setNumThreads(1)  # The pool belongs to the whole process, which is a worker of ours.
    plan.run(index)


def _with_absolute_paths(order: Order) -> Order:
    """A worker on another machine has another working folder."""

    def absolute(area: Any) -> Any:
        return Path(area).absolute() if isinstance(area, str | os.PathLike) and is_image(area) else area

    query, plan = order.query, order.plan
    if isinstance(plan, SegmentPlan) and isinstance(plan.model, str | os.PathLike):
        plan = replace(plan, model=Path(plan.model).absolute())
    zones = [Named(name, absolute(area)) for name, area in named(query.zones)]
    query = replace(
        query, zones=zones, include=[*map(absolute, query.include)], exclude=[*map(absolute, query.exclude)]
    )
    return replace(order, plan=plan, query=query)


def _folder_names(paths: list[Path]) -> list[str]:
    """Each input's name, with as much of its path as tells it from the others."""
    parts = [
        path.absolute().with_suffix("").parts[1:] if path.is_file() else path.resolve().parts[1:] for path in paths
    ]
    for depth in range(1, max(map(len, parts)) + 1):
        names = ["-".join(each[-depth:]).replace("*", "").replace("?", "") or "frames" for each in parts]
        if len({name.casefold() for name in names}) == len(names):
            return names
    return [f"{number}-{name}" for number, name in enumerate(names, 1)]


def _row(source: str, name: str, root: Path, failure: str | None) -> BatchRow:
    if failure:
        return BatchRow(source, name, "failed", message=failure)
    record = read_record(root / name)
    crossings = sum(record["counts"].values()) if record.get("counts") else None
    seconds = round(sum(record["timings"].values()), 1)
    return BatchRow(
        source, name, "done", record["frames"], record.get("tracks"), crossings, seconds, "; ".join(record["warnings"])
    )
