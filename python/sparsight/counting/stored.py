"""A finished result's rows and query, read back from its folder."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sparsight.base.errors import require
from sparsight.base.options import pick
from sparsight.counting.observations import Observations, read_rows
from sparsight.counting.query import Named, Query, area_mask, is_image, named
from sparsight.io.frame_table import read_frame_table
from sparsight.io.images import encode_png
from sparsight.io.results import ResultFolder

ROW_TABLES = {"detect": "detections.csv", "segment": "objects.csv"}
ALL_ROWS, SET_ASIDE, AREAS = "unfiltered.csv", "set_aside.csv", "areas/"


def require_tracks(record: Mapping[str, Any], result: object) -> None:
    require("to_scene" in record, f"{result} holds no tracks; run detect, or segment with --objects")


def read_observations(result: Path, record: Mapping[str, Any]) -> Observations:
    """With the rows that the filters leave out."""
    require_tracks(record, result)
    name = ALL_ROWS if ALL_ROWS in record["files"] else ROW_TABLES[record["job"]]
    seen = Observations(read_rows(result / name), read_frame_table(result))
    strays = np.setdiff1d(seen.rows["frame"], seen.numbers)
    require(not len(strays), f"{result / name} has a row in frame {strays[:1].sum()}, which frames.csv does not list")
    return seen


def write_areas(folder: ResultFolder, query: Query, shape: tuple[int, ...]) -> None:
    """Those that are images, so that the query can be put again from the folder alone."""
    for areas in _areas(query).values():
        for file, (_, area) in areas.items():
            if is_image(area):
                folder.file(file).write_bytes(encode_png(area_mask(area, shape) * np.uint8(255)))


def read_query(result: Path, record: Mapping[str, Any]) -> Query:
    query = pick(Query, record.get("query", {}))
    zones, include, exclude = (
        [Named(name, result / file if file in record["files"] else area) for file, (name, area) in areas.items()]
        for areas in _areas(query).values()
    )
    return replace(
        query, zones=zones, include=[each.shape for each in include], exclude=[each.shape for each in exclude]
    )


def _areas(query: Query) -> dict[str, dict[str, Named]]:
    """By kind, and by the file that would keep each."""
    kinds = {"zone": named(query.zones)} | {
        kind: [Named(None, area) for area in areas]
        for kind, areas in (("include", query.include), ("exclude", query.exclude))
    }
    return {kind: {f"{AREAS}{kind}{at}.png": each for at, each in enumerate(areas, 1)} for kind, areas in kinds.items()}
