"""A result made ready to be counted again: its rows brought up to any edits or journal, and the footage found."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sparsight.counting.filtered import take_in_edits
from sparsight.counting.stored import ALL_ROWS, ROW_TABLES, require_tracks
from sparsight.io.frame_table import FRAME_HEADER, read_frame_table
from sparsight.io.frames import reopen_input
from sparsight.io.images import read_image
from sparsight.io.journal import clips_of, read_journal
from sparsight.io.results import ResultFolder, read_record
from sparsight.io.source import FrameSource
from sparsight.motion.geometry import warp


def brought_up_to_date(result: Path) -> dict[str, Any]:
    """Returns its record."""
    record = read_record(result)
    require_tracks(record, result)
    if "live" not in record:
        return take_in_edits(result, record)
    frames, rows = read_journal(result)
    table = ALL_ROWS if ALL_ROWS in record["files"] else ROW_TABLES[record["job"]]
    with ResultFolder(result, True, lambda name: True) as folder:
        for name, header, lines in (("frames.csv", FRAME_HEADER, frames), (table, record["live"]["header"], rows)):
            folder.file(name).write_bytes(b"\n".join([",".join(header).encode(), *lines, b""]))
        folder.finish(record | {"frames": len(frames), "corrections": "in part"})
    return read_record(result)


def footage_of(result: Path, record: Mapping[str, Any]) -> FrameSource | None:
    return reopen_input(record) or (stand_in(result, record) if clips_of(result) else None)


def stand_in(result: Path, record: Mapping[str, Any]) -> FrameSource:
    """For footage that is not there: a live run's clips, and elsewhere the scene."""
    from sparsight.io.clips import ClipFootage  # PyAV is slow to import.

    scene = warp(read_image(result / "scene.png"), np.array(record["to_scene"]), (record["height"], record["width"]))
    positions = [row.frame for row in read_frame_table(result)]
    return ClipFootage(result, positions, scene, record.get("live", {}).get("fps"))
