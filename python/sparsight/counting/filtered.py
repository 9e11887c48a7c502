"""The job's table where a query filters it: written from unfiltered.csv, and read back if a user has edited it."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from hashlib import file_digest
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from sparsight.base.arrays import Mask
from sparsight.counting.observations import read_rows, row_table
from sparsight.counting.query import Query
from sparsight.counting.roster import Roster
from sparsight.counting.stored import ALL_ROWS, ROW_TABLES, read_observations, read_query
from sparsight.io.results import ResultFolder, read_record
from sparsight.io.tables import Table


def write_kept(all_rows: Path, target: Path, kept: Mask, query: Query) -> str:
    """Returns its checksum."""
    table, rows = row_table(all_rows), _chosen(all_rows, kept)
    if query.clock:
        time = table.header.index("time_s")
        rows = ([*row, query.clock_at(float(row[time])) or ""] if row[time] else row for row in rows)
    _write(target, table.header + ["clock"] * bool(query.clock), rows)
    return _checksum(target)


def take_in_edits(result: Path, record: dict[str, Any]) -> dict[str, Any]:
    """The edited table takes the place of the rows that it showed. Returns the record."""
    shown, all_rows = result / ROW_TABLES[record["job"]], result / ALL_ROWS
    if ALL_ROWS not in record["files"] or not shown.exists() or _checksum(shown) == record.get("filtered"):
        return record
    was_kept = Roster.of(read_observations(result, record), read_query(result, record)).kept
    header = row_table(all_rows).header
    edited = _in_columns(row_table(shown), header)
    read_rows(shown)  # Names any fault where the user made it.
    with ResultFolder(result, True, lambda name: True) as folder:
        _write(folder.file(ALL_ROWS), header, _chosen(all_rows, ~was_kept), edited)
        folder.finish(record | {"filtered": _checksum(shown), "corrections": "in part"})
    return read_record(result)


def _in_columns(table: Table, header: Sequence[str]) -> Iterator[list[str]]:
    for row in table.rows():
        cells = dict(zip(table.header, row, strict=True))
        yield [cells.get(name, "") for name in header]


def _chosen(path: Path, chosen: Mask) -> Iterator[list[str]]:
    """`chosen` is in order of frame, and the file may not be."""
    frames = read_rows(path, as_listed=True)["frame"]
    return compress(row_table(path).rows(), chosen[np.argsort(np.argsort(frames, kind="stable"))].tolist())


def _write(path: Path, header: Sequence[str], *parts: Iterable[Sequence[str]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        for rows in ([header], *parts):
            writer.writerows(rows)


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()[:16]
