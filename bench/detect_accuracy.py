"""Pd and false detections a frame on the labelled footage, and what each part of the default detector contributes."""

import harness

# isort: split
import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import sparsight
from footage import grey_frames
from sparsight.base.arrays import Array
from sparsight.evaluation.target_truth import read_labels
from thermal import part_without_target, rows_of, with_shutter, with_spots, without_hits

PRESETS = {"Default": {}, "Paper preset": {"preset": "paper"}}
PARTS = {
    "Default": {},
    "A plain temporal median for the tensor solver": {"tensor": False},
    "Translation alone": {"motion": "translation"},
    "No fixed pattern": {"fixed_pattern": False},
    "No stripe removal": {"stripes": False},
    "Background from the window alone": {"span": 100},
    "No sums over time": {"time_sums": False},
    "No imprints": {"imprints": False},
    "No filter for large spots": {"large_spots": False},
}
# The name of a column: the clips' folder, and what is done to them.
SETS = {
    "hui": ("hui", None),
    "halmstad": ("halmstad", None),
    "sky": ("sky", None),
    "spots": ("hui", 9),
    "no target": ("hui", "empty"),
    "no target, shutter": ("hui", "shutter"),
}
PEAKS = (3, 4, 5, 6, 9, 14, 20, 30)


@cache
def load(clip: Path) -> tuple[Array, Array]:
    return np.array([frame.pixels for frame in grey_frames(clip)]), read_labels(clip)


def counts(clip: Path, change: int | str | None, options: dict[str, Any]) -> list[int]:
    """Hits, targets, false detections and frames."""
    frames, labels = load(clip)
    ignored = labels[:0]
    if isinstance(change, int):
        ignored, (frames, labels) = labels, with_spots(frames[:100], change, seed=int(clip.name[3:5]))
    elif change:
        frames, labels = part_without_target(frames, labels), ignored
        frames = with_shutter(frames) if change == "shutter" else frames
    rows = without_hits(rows_of(sparsight.detect(frames, threads=1, **options)), ignored)
    scores = sparsight.score_points(rows, labels, frames.shape)
    return [scores.hits, scores.targets, scores.false_detections, scores.frames]


def plot(path: Path, curves: dict[str, list[float]]) -> None:
    from matplotlib.figure import Figure

    axes = Figure((5.5, 3.2), layout="constrained").subplots()
    for name, values in curves.items():
        axes.plot(PEAKS, values, "o-", label=name)
    axes.set(xscale="log", xlabel="Peak of the added spots, grey levels", ylabel="Pd", ylim=(-0.03, 1.03))
    axes.set_xticks(PEAKS, map(str, PEAKS), minor=False)
    axes.minorticks_off()
    axes.legend()
    axes.figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", action="store_true", help="add the table of contributions")
    parser.add_argument("--plot", type=Path, help="draw Pd against the spots' peak in this file")
    arguments = parser.parse_args()
    with ProcessPoolExecutor() as pool:

        def measure(folder: str, change: int | str | None, options: dict[str, Any]) -> tuple[float | None, float]:
            clips = sorted(path.parent for path in (harness.data_folder() / "infrared" / folder).glob("*/labels.csv"))
            each = pool.map(counts, clips, [change] * len(clips), [options] * len(clips))
            hits, targets, false, frames = np.sum(list(each), axis=0)
            return hits / targets if targets else None, false / frames

        def table(runs: dict[str, dict[str, Any]], sets: list[str]) -> None:
            def cell(name: str, options: dict[str, Any]) -> str:
                return ", ".join(f"{value:.3f}" for value in measure(*SETS[name], options) if value is not None)

            rows = ([name, *(cell(each, options) for each in sets)] for name, options in runs.items())
            harness.print_table(["Pd, false a frame", *sets], rows)

        table(PRESETS, list(SETS))
        if arguments.parts:
            table(PARTS, list(SETS)[:4])
        if arguments.plot:
            curves = {name: [measure("hui", peak, options)[0] for peak in PEAKS] for name, options in PRESETS.items()}
            harness.print_table(["Pd at a peak of", *map(str, PEAKS)], ([name, *pd] for name, pd in curves.items()))
            plot(arguments.plot, curves)


if __name__ == "__main__":
    main()
