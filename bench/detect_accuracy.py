"""Pd and false detections a frame on the labelled footage, and what each part of the default detector contributes."""

import harness

# isort: split
import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import sparsight
from footage import frames_of, grey_frames
from thermal import part_without_target, rows_of, with_shutter, with_spots, without_hits
from wild import Tally, near_others, points_in_boxes, read_table, tally

PRESETS = {"Default": {}, "Paper preset": {"preset": "paper"}}
PARTS = {
    "Default": {},
    "A plain temporal median for the tensor solver": {"tensor": False},
    "Translation alone": {"motion": "translation"},
    "No fixed pattern": {"fixed_pattern": False},
    "No stripe removal": {"stripes": False},
    "Background from the window alone": {"span": 100},
    "No sums over time": {"time_sums": False},
    "Lone objects left in the background": {"imprints": False},
    "The smallest filter alone": {"large_spots": False},
    "No discount for displaced background": {"displaced": False},
}
SETS = {
    "flying, tuned on": ("wild/flying", slice(0, None, 2)),
    "flying, the others": ("wild/flying", slice(1, None, 2)),
    "turret": ("wild/turret", slice(None)),
    "hui": ("infrared/hui", slice(None)),
    "halmstad": ("infrared/halmstad", slice(None)),
    "sky": ("infrared/sky", slice(None)),
}
# Clips with real movers that neither labels.csv nor others.csv marks, as a model judged them from crops.
UNMARKED = {
    *("airplane_053", "airplane_058", "airplane_066", "airplane_069", "bird_024", "bird_030", "bird_034"),
    *("drone_093", "drone_096", "drone_102", "drone_120", "drone_132", "uav04"),
}
PEAKS = (3, 4, 5, 6, 9, 14, 20, 30)


def clips_of(name: str) -> list[Path]:
    folder, which = SETS[name]
    return sorted(path.parent for path in (harness.data_folder() / folder).glob("*/labels.csv"))[which]


def as_recorded(options: dict[str, Any], clip: Path) -> Tally:
    return tally(sparsight.detect(frames_of(clip), threads=1, **options), clip)


def changed(change: int | str, options: dict[str, Any], clip: Path) -> Tally:
    """With added spots of a peak; or the part without the target, as it is or with a shutter."""
    frames, labels = np.array([frame.pixels for frame in grey_frames(clip)]), read_table(clip / "labels.csv")
    if isinstance(change, int):
        own, (frames, labels) = labels, with_spots(frames[:100], change, seed=int(clip.name[3:5]))
        rows = without_hits(rows_of(sparsight.detect(frames, threads=1, **options)), own)
        rows = rows[~near_others(rows, clip)]
    else:
        frames, labels = part_without_target(frames, labels), labels[:0]
        frames = with_shutter(frames) if change == "shutter" else frames
        rows = rows_of(sparsight.detect(frames, threads=1, **options))
    scores = sparsight.score_points(rows, labels, frames.shape)
    return Tally(scores.hits, scores.targets, scores.false_detections, scores.frames, False)


def pd_and_false(tallies: list[Tally]) -> tuple[float, float]:
    hits, targets, false, frames, _ = np.sum(tallies, axis=0)
    return hits / max(targets, 1), false / frames


def row_of(name: str, tallies: list[Tally]) -> list[object]:
    marked = [each for each, clip in zip(tallies, clips_of(name), strict=True) if clip.name not in UNMARKED]
    one = f"{sum(each.has_one_track for each in tallies)} of {len(tallies)}"
    return [name, *pd_and_false(tallies), pd_and_false(marked)[1], one]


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
    parser.add_argument("--parts", action="store_true", help="give the table of contributions instead")
    parser.add_argument("--plot", type=Path, help="draw Pd against the spots' peak in this file")
    arguments = parser.parse_args()
    with ProcessPoolExecutor() as pool:

        def measure(name: str, options: dict[str, Any]) -> list[Tally]:
            return list(pool.map(partial(as_recorded, options), clips_of(name)))

        def on_hui(change: int | str, options: dict[str, Any]) -> tuple[float, float]:
            return pd_and_false(list(pool.map(partial(changed, change, options), clips_of("hui"))))

        def cells(options: dict[str, Any], names: list[str]) -> list[str]:
            pairs = [*(pd_and_false(measure(name, options)) for name in names), on_hui(9, options)]
            return ["{:.3f}, {:.3f}".format(*pair) for pair in pairs]

        if arguments.parts:
            names, runs = ["hui", "halmstad", "sky"], PARTS | PRESETS
            rows = ([name, *cells(options, names)] for name, options in runs.items())
            return harness.print_table(["Pd, false a frame", *names, "spots"], rows)
        header = ["Default", "Pd", "False a frame", "The same, where all movers are marked", "Clips with one track"]
        harness.print_table(header, (row_of(name, measure(name, {})) for name in SETS))
        bats = harness.data_folder() / "wild/crowds/bats"
        share = points_in_boxes(sparsight.detect(frames_of(bats)), read_table(bats / "labels.csv"))
        print(f"Labelled bats that lie in a reported box: {share:.3f}\n")
        curves = {name: [on_hui(peak, options)[0] for peak in PEAKS] for name, options in PRESETS.items()}
        harness.print_table(["Pd at a peak of", *map(str, PEAKS)], ([name, *pd] for name, pd in curves.items()))
        harness.print_table(
            ["False a frame", "no target", "no target, shutter"],
            ([name, on_hui("empty", options)[1], on_hui("shutter", options)[1]] for name, options in PRESETS.items()),
        )
        if arguments.plot:
            plot(arguments.plot, curves)


if __name__ == "__main__":
    main()
