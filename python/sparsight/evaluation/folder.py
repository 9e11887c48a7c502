"""Scores a result folder."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sparsight.errors import require
from sparsight.evaluation.against_truth import SequenceScorer
from sparsight.evaluation.masks import MaskCounts, MaskScores, count_pixels, pool_counts
from sparsight.evaluation.points import HIT_RADIUS, require_frames, rows_by_frame
from sparsight.evaluation.targets import TargetScores
from sparsight.io.frame_table import read_frame_table
from sparsight.io.frames import reopen_input
from sparsight.io.images import read_image
from sparsight.io.results import read_record
from sparsight.io.source import Frame
from sparsight.io.tables import read_rows
from sparsight.io.target_truth import match_to_frames
from sparsight.io.truth import numbered_images, read_mask, read_mask_truth
from sparsight.threads import Workers


def evaluate(
    result: str | os.PathLike[str],
    truth: str | os.PathLike[str],
    *,
    radius: float = HIT_RADIUS,
    threads: int | None = None,
) -> TargetScores | MaskScores:
    """Scores a `detect` result against labels or masks, or a `segment` result against a video's folder."""
    record = read_record(Path(result))
    require(
        record["job"] in ("detect", "segment"), f"{result} is a result of {record['job']}, not of detect or segment"
    )
    if record["job"] == "detect":
        return _score_detections(Path(result), record, Path(truth), radius)
    return _score_masks(Path(result) / "masks", Path(truth), threads)


def _score_detections(result: Path, record: dict[str, Any], truth: Path, radius: float) -> TargetScores:
    frames, is_partial = read_frame_table(result), bool({"start", "end"} & record["reading"].keys())
    sources = {row.frame: row.source for row in frames}
    scorer, found = (
        SequenceScorer(truth, sources, radius, is_partial),
        read_rows(result / "detections.csv", "frame", "x", "y", "area"),
    )
    require_frames(found, "detections", frames[-1].frame + 1)
    rows = rows_by_frame(found)
    masks, maps = (
        match_to_frames(result / name, sources) if (result / name).is_dir() else None for name in ("masks", "scores")
    )
    inputs = _inputs(record, scorer.scorer.warnings) if maps else None
    for row in frames:
        for name, paths in (("mask", masks), ("score map", maps)):
            require(paths is None or row.frame in paths, f"{result} has no {name} for frame {row.frame}")
        mask = read_mask(masks[row.frame]) == 255 if masks else None
        scores, pixels = read_image(maps[row.frame]) if maps else None, next(inputs).pixels if inputs else None
        scorer.add(row.frame, (row.height, row.width), found[rows.get(row.frame, []), 1:], mask, scores, pixels)
    return scorer.scorer.scores()


def _inputs(record: dict[str, Any], warnings: list[str]) -> Iterator[Frame] | None:
    source = reopen_input(record)
    if source is None:
        warnings.append(f"SCR, SCRG and BSF need the frames, which are no longer at {record['input']}")
        return None
    source.sizes_may_differ = True
    return source.read(Workers(1), grey=True)


def _score_masks(folder: Path, video: Path, threads: int | None) -> MaskScores:
    require(folder.is_dir(), f"{folder} does not exist; run segment again, with masks")
    truth, masks = read_mask_truth(video), numbered_images(folder)

    def count(number: int) -> MaskCounts:
        require(number in masks, f"{folder} has no mask for frame {number}, which is scored")
        mask, (labels, region) = read_mask(masks[number]), truth.read(number)
        require(mask.shape == labels.shape, f"{masks[number]} and {truth.paths[number]} differ in size")
        return count_pixels(mask, labels, region)

    with Workers(threads) as workers:
        return pool_counts(list(workers.map(count, truth.paths)))
