"""Scores a result against the truth in its published layout."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from sparsight.base.arrays import Floats, Mask
from sparsight.base.errors import require
from sparsight.base.frame import Frame
from sparsight.base.threads import Workers
from sparsight.counting.observations import read_rows as read_observed
from sparsight.counting.stored import ROW_TABLES, require_tracks
from sparsight.evaluation.against_truth import SequenceScorer
from sparsight.evaluation.identities import TrackScores
from sparsight.evaluation.masks import MaskCounts, MaskScores, count_pixels, pool_counts
from sparsight.evaluation.points import HIT_RADIUS, as_rows, require_frames, rows_by_frame
from sparsight.evaluation.target_truth import match_to_frames
from sparsight.evaluation.targets import TargetScores
from sparsight.evaluation.track_truth import find_track_truth, score_against
from sparsight.evaluation.truth import numbered_images, read_mask, read_mask_truth
from sparsight.io.frame_table import FrameRow, read_frame_table
from sparsight.io.frames import reopen_input
from sparsight.io.images import frame_numbers, read_image
from sparsight.io.results import read_record
from sparsight.io.tables import read_rows
from sparsight.review.results import DetectionResult, SegmentationResult


def evaluate(
    result: DetectionResult | SegmentationResult | str | os.PathLike[str],
    truth: str | os.PathLike[str],
    *,
    radius: float = HIT_RADIUS,
    threads: int | None = None,
) -> TargetScores | MaskScores | TrackScores:
    """Scores a result of either job.

    Args:
        result: What the job returned, or its folder.
        truth: A table of labels, MOTChallenge's gt.txt, a folder of masks, or the folder of a labelled sequence.
        radius: For `detect`: a hit is nearer than this to a label, in pixels.
        threads: By default, all cores.

    Returns:
        Every measure that the result and the truth allow.
    """
    if true_tracks := find_track_truth(Path(truth)):
        return _score_tracks(result, true_tracks)
    if isinstance(result, DetectionResult | SegmentationResult):
        sources = {row.frame: row.source for row in result.observations.frames}
        if isinstance(result, DetectionResult):
            found = as_rows(result.detections, "detections", "frame", "area")
            return _score_detections(found, result.observations.frames, vars(result.run), Path(truth), radius, None)
        by_position = dict(zip(sources, result.masks, strict=True))
        masks = {number: by_position[position] for number, position in frame_numbers(sources).items()}
        return _score_masks(masks, "the result", Path(truth), threads)
    record = read_record(Path(result))
    require(
        record["job"] in ("detect", "segment"), f"{result} is a result of {record['job']}, not of detect or segment"
    )
    if record["job"] == "detect":
        frames, found = (
            read_frame_table(Path(result)),
            read_rows(Path(result, "detections.csv"), "frame", "x", "y", "area"),
        )
        return _score_detections(found, frames, record, Path(truth), radius, Path(result))
    folder = Path(result, "masks")
    require(folder.is_dir(), f"{folder} does not exist; run segment again, with masks")
    return _score_masks(numbered_images(folder), str(folder), Path(truth), threads)


def _score_tracks(result: DetectionResult | SegmentationResult | str | os.PathLike[str], truth: Path) -> TrackScores:
    if isinstance(result, DetectionResult | SegmentationResult):
        rows, frames = result.observations.rows, result.observations.frames
    else:
        record = read_record(Path(result))
        require_tracks(record, result)
        rows, frames = read_observed(Path(result, ROW_TABLES[record["job"]])), read_frame_table(Path(result))
    return score_against(rows, range(frames[0].frame, frames[-1].frame + 1), truth)


def _score_detections(
    found: Floats, frames: Sequence[FrameRow], record: dict[str, Any], truth: Path, radius: float, result: Path | None
) -> TargetScores:
    sources = {row.frame: row.source for row in frames}
    scorer = SequenceScorer(truth, sources, radius, bool({"start", "end"} & record["reading"].keys()))
    require_frames(found, "detections", frames[-1].frame + 1)
    rows = rows_by_frame(found)
    masks, maps = (
        match_to_frames(result / name, sources) if result and (result / name).is_dir() else None
        for name in ("masks", "scores")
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


def _score_masks(masks: Mapping[int, Path | Mask], name: str, video: Path, threads: int | None) -> MaskScores:
    truth = read_mask_truth(video)

    def count(number: int) -> MaskCounts:
        require(number in masks, f"{name} has no mask for frame {number}, which is scored")
        given, (labels, region) = masks[number], truth.read(number)
        mask = read_mask(given) if isinstance(given, Path) else given
        require(
            mask.shape == labels.shape,
            f"{given if isinstance(given, Path) else name} and {truth.paths[number]} differ in size",
        )
        return count_pixels(mask, labels, region)

    with Workers(threads) as workers:
        return pool_counts(list(workers.map(count, truth.paths)))
