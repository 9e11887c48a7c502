"""What the commands show."""

import json
import math
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sparsight.evaluation.identities import TrackScores
    from sparsight.evaluation.masks import MaskScores
    from sparsight.evaluation.points import PointScores
    from sparsight.runs.stream import Progress


@contextmanager
def progress_bar(unit: str = "frames") -> Iterator[Progress]:
    """On stderr, and only if that is a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich import console, progress

    columns = progress.BarColumn(), progress.MofNCompleteColumn(), unit, progress.TimeRemainingColumn()
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def print_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(f"sparsight: warning: {warning}", file=sys.stderr)


def print_json(scores: PointScores | MaskScores | TrackScores) -> None:
    """JSON has no infinity, so that becomes the string "Infinity"."""
    print(json.dumps({name: "Infinity" if value == math.inf else value for name, value in asdict(scores).items()}))


def print_run(record: Mapping[str, Any], output: Path) -> None:
    print_warnings(record["warnings"])
    print(f"{record['frames']} frames in {sum(record['timings'].values()):.1f} s; the result is in {output}")
    print_counts(record)


def print_counts(record: Mapping[str, Any]) -> None:
    if "tracks" not in record:
        return
    automatic = record.get("automatic")
    totals = [("tracks", record["tracks"]), *record["counts"].items()]
    before = [automatic["tracks"], *automatic["counts"].values()] if automatic else None
    for at, (name, count) in enumerate(totals):
        print(f"{name}: {count}" + (f" corrected, {before[at]} automatic" if before else ""))


def _share(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.4f}"


def print_scores(scores: PointScores | MaskScores | TrackScores) -> None:
    from sparsight.evaluation.identities import TrackScores
    from sparsight.evaluation.masks import MaskScores

    if isinstance(scores, TrackScores):
        shares = scores.hota, scores.detection, scores.association, scores.idf1, scores.mota
        for name, share in zip(("HOTA", "DetA", "AssA", "IDF1", "MOTA"), shares, strict=True):
            print(f"{name:15}{_share(share)}")
        print(f"Errors         {scores.misses} misses, {scores.false_boxes} false boxes, {scores.switches} switches")
        print(f"Tracks         {scores.tracks}, for {scores.true_tracks} true ones")
        return
    if isinstance(scores, MaskScores):
        for name in ("F-measure", "Recall", "Precision", "Specificity", "FPR", "FNR", "PWC", "Jaccard"):
            print(f"{name:15}{_share(getattr(scores, name.lower().replace('-', '_')))}")
        print(f"Scored         {scores.frames} frames: {scores.positives} positives, {scores.negatives} negatives")
        return
    print(f"Pd             {_share(scores.pd)} ({scores.hits} of {scores.targets} targets)")
    print(f"Fa             {scores.fa:.3g}")
    print(f"False a frame  {scores.false_per_frame:.3f} ({scores.false_detections} in {scores.frames} frames)")
    from sparsight.evaluation.formats import COLUMNS, number

    for key, name in list(COLUMNS["detect"].items())[3:]:
        if (value := getattr(scores, key, None)) is not None:
            print(f"{name:15}{number(value)}")
    print_warnings(getattr(scores, "warnings", ()))
