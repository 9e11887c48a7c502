"""The F-measure of `segment` on the labelled videos, and what each part of the method contributes."""

import harness

# isort: split
import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import sparsight
from situations import through_a_window
from sparsight.base.arrays import Array
from sparsight.base.threads import Workers
from sparsight.evaluation.truth import numbered_images, read_mask_truth
from sparsight.runs.segmentation import FitPlan, SegmentPlan
from wild import masks_f_measure, read_masks

SEVEN = ("highway", "office", "traffic", "canoe", "CaVignal", "IBMtest2", "Foliage")
PARTS: dict[str, dict[str, Any]] = {
    "Default": {},
    "One fixed image for the low-rank fit": {"rank": 0, "relight": False},
    "The median for the recurring start": {"first_guess": "median"},
    "No ghost removal": {"ghosts": False},
    "No relighting": {"relight": False},
    "No clutter": {"clutter": False},
    "No shadows": {"shadows": False},
    "No outline rule": {"outline": False},
    "Pixels alone for the tree": {"depth": 0},
    "No evidence carried along the flow": {"carry": False},
    "No tidying": {"tidy": False},
    "A camera that never moves": {"motion": "none"},
    "With motion refinement": {"refine_motion": True},
}
PAPER_PARTS: dict[str, dict[str, Any]] = {
    "Paper preset": {},
    "No tandem start": {"first_guess": "plain"},
    "No motion refinement": {"refine_motion": False},
    "Pixels alone": {"depth": 0},
    "Twice the printed lambda": {"sensitivity": 0.5},
}
NOT_COUNTED = 85
ZOOM_LABELS_END = 815  # Its masks are empty from here on, while the person is still in view.


def videos_of(name: str) -> list[Path]:
    if name != "seven":
        return sorted((harness.data_folder() / "wild" / name).iterdir())
    found = {path.parent.name: path.parent for path in (harness.data_folder() / "video").rglob("groundtruth")}
    return [found[each] for each in SEVEN]


def load(video: Path) -> tuple[Array, dict[int, Array]]:
    """The frames, and the labels by position."""
    is_file = (video / "video.mp4").exists()
    source = sparsight.open_frames(video / ("video.mp4" if is_file else "input"))
    frames = np.array([frame.pixels for frame in source.read(Workers(1), grey=False)])
    if is_file:
        return frames, read_masks(video)
    truth, labels = read_mask_truth(video), {}
    for at, number in enumerate(numbered_images(video / "input")):
        if number in truth.paths:
            own, region = truth.read(number)
            labels[at] = own if region is None else np.where(region, own, np.uint8(NOT_COUNTED))
    return frames, labels


def whole(options: dict[str, Any], video: Path, end: int | None = None) -> float:
    frames, labels = load(video)
    masks = [each.mask for each in sparsight.segment_stream(frames, threads=1, **options)]
    return masks_f_measure(masks, {at: each for at, each in labels.items() if at < (end or len(frames))})


def from_the_past(video: Path) -> float:
    (frames, labels), subtractor = load(video), sparsight.BackgroundSubtractor()
    return masks_f_measure([subtractor.apply(frame[..., ::-1]) for frame in frames], labels)


def windowed(video: Path) -> float:
    frames, labels = load(video)
    frames, seen = through_a_window(frames, [labels.get(at, labels[min(labels)]) for at in range(len(frames))])
    return masks_f_measure(sparsight.segment(frames, threads=1).masks, {at: seen[at] for at in labels})


def acting(kind: type[SegmentPlan], options: dict[str, Any], **more: Any) -> dict[str, Any]:
    """Those of the options that act in this half of the job."""
    names = {"preset", *kind(SegmentPlan.resolve(None, options).options, **more).acting()}
    return {name: value for name, value in options.items() if name in names}


def every_tenth(options: dict[str, Any], video: Path) -> float:
    """For a fixed camera. The model is the same as for the whole video, as none is longer than one span."""
    frames, labels = load(video)
    model, chosen = sparsight.fit_background(frames, threads=1, **acting(FitPlan, options)), sorted(labels)[::10]
    masks = sparsight.segment(frames[chosen], model=model, threads=1, **acting(SegmentPlan, options, model=model)).masks
    return masks_f_measure(masks, dict(enumerate(labels[at] for at in chosen)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", action="store_true", help="give the tables of contributions instead")
    parser.add_argument("--paper", action="store_true", help="measure the paper preset instead, on the seven videos")
    arguments = parser.parse_args()
    with ProcessPoolExecutor() as pool:

        def mean(score: Any, options: dict[str, Any], name: str) -> float:
            return float(np.mean(list(pool.map(partial(score, options), videos_of(name)))))

        def by_video(name: str, rows: dict[str, Any]) -> None:
            videos = videos_of(name)
            scores = ((row, list(pool.map(score, videos))) for row, score in rows.items())
            harness.print_table(
                [name, *(each.name for each in videos), "Mean"], ([row, *f, np.mean(f)] for row, f in scores)
            )

        if arguments.paper and arguments.parts:
            rows = (
                [name, mean(every_tenth, each | {"preset": "paper"}, "seven")] for name, each in PAPER_PARTS.items()
            )
            harness.print_table(["Mean F", "seven"], rows)
        elif arguments.paper:
            by_video("seven", {"segment --preset paper": partial(whole, {"preset": "paper"})})
        elif arguments.parts:
            sets = {"seven": every_tenth, "fixed": every_tenth, "short": whole}
            rows = ([name, *(mean(score, each, at) for at, score in sets.items())] for name, each in PARTS.items())
            harness.print_table(["Mean F", *sets], rows)
        else:
            for name in ("seven", "fixed", "short", "moving"):
                by_video(name, {"segment": partial(whole, {}), "BackgroundSubtractor": from_the_past})
            zoom = pool.submit(whole, {}, harness.data_folder() / "wild/moving/zoom", ZOOM_LABELS_END)
            row = [*pool.map(windowed, videos_of("seven")[:2]), zoom.result()]
            harness.print_table(["highway, panned and zoomed", "office, the same", "zoom, where it is labelled"], [row])


if __name__ == "__main__":
    main()
