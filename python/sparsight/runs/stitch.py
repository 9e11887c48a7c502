"""Joins the tables of a recording's parts, so that a track keeps one number across a cut."""

import csv
from collections import Counter
from collections.abc import Sequence
from itertools import count
from pathlib import Path

import numpy as np

from sparsight.base.arrays import Array
from sparsight.counting.observations import read_rows, row_table
from sparsight.counting.query import Query
from sparsight.counting.stored import ALL_ROWS, SET_ASIDE
from sparsight.io.results import ResultFolder
from sparsight.runs.folder import rows_name
from sparsight.tracking.tracker import NO_TRACK

_SHARED_FRAMES = 25  # On each side of a cut. Both parts have seen these with plenty round them.
_SAME_PLACE = 2.0  # Pixels, and more for a large object.


def join_tables(folders: Sequence[Path], parts: Sequence[range], result: ResultFolder, job: str, query: Query) -> None:
    for name in ("frames.csv", *[SET_ASIDE] * (job == "detect")):
        with result.file(name).open("wb") as out:
            for folder in folders:
                header, _, body = (folder / name).read_bytes().partition(b"\n")
                out.write(body if out.tell() else header + b"\n" + body)
    fresh, numbers, before = count(1), dict[int, int](), None
    with result.file(rows_name(job, query)).open("w", encoding="utf-8", newline="") as text:
        writer = csv.writer(text, lineterminator="\n")
        for folder, own in zip(folders, parts, strict=True):
            rows = read_rows(folder / ALL_ROWS)
            same: dict[int, int] = {} if before is None else _same_tracks(before, rows, own.start)
            numbers = {NO_TRACK: NO_TRACK} | {new: numbers[old] for new, old in same.items() if old in numbers}
            table = row_table(folder / ALL_ROWS)
            if before is None:
                writer.writerow(table.header)
            column = table.header.index("track")
            for row in table.rows():
                if int(row[0]) in own:
                    track = int(row[column])
                    row[column] = str(numbers.get(track) or numbers.setdefault(track, next(fresh)))
                    writer.writerow(row)
            before = rows


def _same_tracks(before: Array, after: Array, cut: int) -> dict[int, int]:
    """For a track of the later part, the track of the earlier one that it most often lies on."""
    earlier, later = (
        rows[(np.abs(rows["frame"] - cut) <= _SHARED_FRAMES) & (rows["track"] != NO_TRACK)] for rows in (before, after)
    )
    votes = Counter[tuple[int, int]]()
    for row in later:
        near = earlier[earlier["frame"] == row["frame"]]
        near = near[np.hypot(near["x"] - row["x"], near["y"] - row["y"]) < _SAME_PLACE + row["area"] ** 0.5 / 10]
        votes.update((int(row["track"]), old) for old in near["track"].tolist())
    same: dict[int, int] = {}
    for (new, old), _ in votes.most_common():
        if new not in same and old not in same.values():
            same[new] = old
    return same
