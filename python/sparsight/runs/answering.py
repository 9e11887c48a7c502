"""Writes the answers to a query into a result: after a run, for a recount, and for a review."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sparsight.base.errors import InputError
from sparsight.counting.answers import Answers, Total, answers_of
from sparsight.counting.census import Census
from sparsight.counting.corrections import Edit, digest, read_corrections
from sparsight.counting.crossings import Crossing
from sparsight.counting.dwell import Dwell
from sparsight.counting.events import Event
from sparsight.counting.filtered import write_kept
from sparsight.counting.gates import Zone
from sparsight.counting.observations import mot_rows
from sparsight.counting.query import Query
from sparsight.counting.stored import ALL_ROWS, AREAS, ROW_TABLES, read_observations, write_areas
from sparsight.counting.tracks import Track
from sparsight.io.images import encode_png, read_image
from sparsight.io.results import ResultFolder
from sparsight.io.source import FrameSource
from sparsight.review.overlay import Overlay, Plates, plates_of
from sparsight.review.report import Report
from sparsight.review.scene import draw_gates, draw_tracks, legible, with_axes
from sparsight.runs.outputs import Extras
from sparsight.runs.reopening import brought_up_to_date, footage_of

# The files that not every query writes.
GATE_TABLES = "crossings.csv", "counts.csv", "dwell.csv"
EXTRA_FILES = "mot.txt", "report.html", "activity.", "clips/"


def answer_run(
    folder: ResultFolder,
    record: dict[str, Any],
    query: Query,
    extras: Extras,
    source: FrameSource | None,
    plates: Plates,
) -> Answers:
    """Finishes a folder that has its rows."""
    record = record | {"query": query.record(), "title": extras.title, "files": folder.files()}
    rows = folder.current(ALL_ROWS if folder.holds(ALL_ROWS) else ROW_TABLES[record["job"]])
    seen = read_observations(rows.parent, record)
    census, edits = Census(seen, query), read_corrections(folder.path, record, seen.rows)
    answers = answers_of(census, edits)
    if (query.filters or query.clock) and not folder.holds(ALL_ROWS):
        folder.file(ALL_ROWS).write_bytes(rows.read_bytes())
    if folder.holds(ALL_ROWS):
        record["filtered"] = write_kept(rows, folder.file(ROW_TABLES[record["job"]]), answers.automatic.kept, query)
    write_areas(folder, query, seen.shape)
    if extras.video:
        Overlay(seen, answers, query).write_video(folder, plates, source.fps if source else None)
    record |= write_tables(folder, answers, query)
    footage = source if source and source.can_reread else None
    folder.finish(record | write_pictures(folder, record, census, edits, answers, extras, footage))
    return answers


def recount(result: Path, query: Query, extras: Extras) -> Answers:
    record = brought_up_to_date(result)
    footage = footage_of(result, record) if extras.report or extras.clips or extras.video else None
    if footage is None and (extras.clips or extras.video):
        raise InputError(f"clips and the overlay need the footage, which is no longer at {record['input']}")
    masks = {name: result / name for name in record["files"]} if record["job"] == "segment" else {}
    record["made_from"] = None  # With another query, it is no longer what its run would make.
    with ResultFolder(result, True, lambda name: not name.startswith((*GATE_TABLES, *EXTRA_FILES, AREAS))) as folder:
        return answer_run(folder, record, query, extras, footage, plates_of(footage, masks) if footage else iter(()))


def write_tables(folder: ResultFolder, answers: Answers, query: Query) -> dict[str, Any]:
    """Returns the totals, for run.json."""
    tables: list[tuple[str, Sequence[str], Sequence[Any]]] = [
        ("tracks", Track._fields, answers.tracks),
        ("events", Event._fields, answers.events),
    ]
    if answers.gates:
        tables += [("crossings", Crossing._fields, answers.crossings), ("counts", Total._fields, answers.totals)]
    if any(isinstance(gate, Zone) for gate in answers.gates):
        tables.append(("dwell", Dwell._fields, answers.dwell))
    for name, header, rows in tables:
        writer = folder.table(f"{name}.csv", [*header, *["clock"] * bool(query.clock)])
        for row in rows:
            writer.write([*row, *[query.clock_at(row.time_s)] * bool(query.clock)])

    def totals(each: Answers) -> dict[str, Any]:
        return {"tracks": len(each.tracks), "counts": {" ".join(key): count for key, count in each.counts.items()}}

    return totals(answers) | {"automatic": answers.uncorrected and totals(answers.uncorrected)}


def write_pictures(
    folder: ResultFolder,
    record: dict[str, Any],
    census: Census,
    edits: Sequence[Edit],
    answers: Answers,
    extras: Extras,
    footage: FrameSource | None,
) -> dict[str, Any]:
    """And the other extras. Returns what run.json should say of them."""
    scene, to_scene = legible(read_image(folder.current("scene.png")), np.array(record["to_scene"]))
    tracks = draw_tracks(scene.copy(), to_scene, answers.rows, census.seen)
    summary, to_summary = with_axes(draw_gates(tracks, to_scene, answers.gates), to_scene)
    folder.file("summary.png").write_bytes(encode_png(summary))
    if extras.mot:
        np.savetxt(folder.file("mot.txt"), mot_rows(answers.rows), "%d,%d,%.2f,%.2f,%.2f,%.2f,%.2f,-1,-1,-1")
    if extras.clips and footage:
        Overlay(census.seen, answers, census.query).write_clips(folder, footage)
    if extras.report:
        Report(record, census, edits, answers).write(folder, summary, (scene, to_scene), footage)
    return {"to_summary": to_summary.tolist(), "corrections": digest(edits)}
