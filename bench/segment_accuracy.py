"""The F-measure of `segment` on the labelled videos, and what each part of the method contributes."""

import harness

# isort: split
import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

import sparsight
from situations import SITUATIONS
from sparsight.evaluation.masks import count_pixels, pool_counts
from sparsight.evaluation.truth import numbered_images, read_mask_truth
from sparsight.io.images import read_image
from sparsight.runs.segmentation import FitPlan, SegmentPlan

NAMES = ("highway", "office", "traffic", "canoe", "CaVignal", "IBMtest2", "Foliage")
PARTS: dict[str, dict[str, Any]] = {
    "Default": {},
    "A plain median for the whole fit": {"rank": 0, "first_guess": "median", "ghosts": False, "relight": False},
    "One fixed image for the low-rank fit": {"rank": 0, "relight": False},
    "Rank 1": {"rank": 1},
    "Pixels alone for the tree": {"depth": 0},
    "No tidying": {"tidy": False},
    "No tidying, pixels alone": {"tidy": False, "depth": 0},
    "No alignment": {"motion": "none"},
    "With motion refinement": {"refine_motion": True},
    "The median for the recurring start": {"first_guess": "median"},
    "No ghost removal": {"ghosts": False},
    "No shadow discount": {"shadows": False},
    "No relighting": {"relight": False},
    "No outline rule": {"outline": False},
    "Paper preset": {"preset": "paper"},
    "Paper, no tandem start": {"preset": "paper", "first_guess": "plain"},
    "Paper, no motion refinement": {"preset": "paper", "refine_motion": False},
    "Paper, pixels alone": {"preset": "paper", "depth": 0},
    "Paper, printed lambda": {"preset": "paper", "sensitivity": 2},
}


def whole_video(video: Path, options: dict[str, Any]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        sparsight.segment_to_folder(video / "input", folder, threads=1, **options)
        return sparsight.evaluate(folder, video, threads=1).f_measure


def from_the_past(video: Path, options: dict[str, Any]) -> float:
    truth, subtractor, counts = read_mask_truth(video), sparsight.BackgroundSubtractor(**options), []
    for number, path in numbered_images(video / "input").items():
        mask = subtractor.apply(read_image(path)[..., ::-1])
        if number in truth.paths:
            counts.append(count_pixels(mask, *truth.read(number)))
    return pool_counts(counts).f_measure


def acting(kind: type[SegmentPlan], options: dict[str, Any], **more: Any) -> dict[str, Any]:
    """Those of the options that act in this half of the job."""
    names = {"preset", *kind(SegmentPlan.resolve(None, options).options, **more).acting()}
    return {name: value for name, value in options.items() if name in names}


def every_tenth(video: Path, options: dict[str, Any]) -> float:
    """The same model as for the whole video, as none is longer than one span."""
    truth, frames = read_mask_truth(video), numbered_images(video / "input")
    numbers, model = (
        list(truth.paths)[::10],
        sparsight.fit_background(video / "input", threads=1, **acting(FitPlan, options)),
    )
    chosen, frozen = [read_image(frames[n]) for n in numbers], acting(SegmentPlan, options, model=model)
    masks = sparsight.segment(chosen, model=model, threads=1, **frozen).masks
    return pool_counts([count_pixels(mask, *truth.read(n)) for mask, n in zip(masks, numbers, strict=True)]).f_measure


def generated(name: str, options: dict[str, Any]) -> float:
    scene, frames = SITUATIONS[name]()
    masks = sparsight.segment(frames, threads=1, **options).masks
    return sparsight.score_masks(masks, map(scene.mask, range(scene.frames))).f_measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", action="store_true", help="the table of contributions, on every tenth scored frame")
    parts = parser.parse_args().parts
    found = {path.parent.name: path.parent for path in (harness.data_folder() / "video").rglob("groundtruth")}
    videos = [found[name] for name in NAMES]
    with ProcessPoolExecutor() as pool:

        def row(name: str, score: Any, options: dict[str, Any]) -> list[object]:
            scores = list(pool.map(score, videos, [options] * len(videos)))
            extra = [np.mean(list(pool.map(generated, SITUATIONS, [options] * len(SITUATIONS))))] if parts else []
            return [name, *scores, np.mean(scores[:6]), np.mean(scores), *extra]

        runs = [("segment", whole_video, {}), ("BackgroundSubtractor", from_the_past, {})]
        runs += [("segment --preset paper", whole_video, {"preset": "paper"})]
        if parts:
            runs = [(name, every_tenth, options) for name, options in PARTS.items()]
        harness.print_table(["", *NAMES, "Six", "Seven", *["Generated"] * parts], (row(*run) for run in runs))


if __name__ == "__main__":
    main()
