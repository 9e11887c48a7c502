"""DECOLOR, LSD and DP-GMM on the frames that their definitions were checked on, and beside their NumPy versions."""

import harness

# isort: split
from collections.abc import Callable

import cv2
import numpy as np

import sparsight
from reference import subtractors
from sparsight.evaluation.masks import count_pixels, pool_counts
from sparsight.evaluation.truth import read_mask_truth

VIDEOS = "highway", "office", "traffic", "canoe"
PAST = {"highway": range(400, 700), "canoe": range(600, 1190)}


def frames_of(name: str, numbers: range | None) -> tuple[np.ndarray, dict[int, tuple[np.ndarray, np.ndarray | None]]]:
    """With the truth by position. By default 40 frames over the scored range; otherwise every fifth is scored."""
    [folder] = harness.data_folder().glob(f"video/cdnet/*/{name}")
    truth = read_mask_truth(folder)
    chosen = list(numbers or np.linspace(min(truth.paths), max(truth.paths), 40).round().astype(int))
    frames = [each.pixels for each in sparsight.open_frames(folder / "input") if each.index + 1 in chosen]
    scored = [(at, number) for at, number in enumerate(chosen) if number in truth.paths and not (numbers and at % 5)]
    return np.array(frames), {at: truth.read(number) for at, number in scored}


def masks_of(method: str, frames: np.ndarray, **parameters: object) -> list[np.ndarray]:
    return [each.mask for each in sparsight.segment_stream(frames, method=method, parameters=parameters, threads=1)]


def row_of(method: str, plain: Callable[[np.ndarray], object]) -> list[object]:
    cells: list[object] = []
    for name in VIDEOS:
        if method == "dpgmm" and name not in PAST:
            cells.append("")
            continue
        frames, truth = frames_of(name, PAST[name] if method == "dpgmm" else None)
        masks = masks_of(method, frames, **({"light": False} if method == "dpgmm" else {}))
        cells.append(pool_counts([count_pixels(masks[at], *each) for at, each in truth.items()]).f_measure)
    frames = frames_of("highway", PAST["highway"][:60] if method == "dpgmm" else None)[0]
    seconds = harness.best_times({"ours": lambda: masks_of(method, frames), "plain": lambda: plain(frames)}, 2)
    return [method, *cells, f"{1e3 * seconds['ours'] / len(frames):.1f}", f"{seconds['plain'] / seconds['ours']:.1f}"]


def shrunk(frames: np.ndarray, by: int) -> np.ndarray:
    greys = (cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY).astype(float) for frame in frames)
    return np.array([cv2.resize(grey, None, fx=1 / by, fy=1 / by, interpolation=cv2.INTER_AREA) for grey in greys])


if __name__ == "__main__":
    versions = {
        "decolor": lambda frames: subtractors.decolor(shrunk(frames, 2)),
        "lsd": lambda frames: subtractors.lsd(shrunk(frames, 4)),
        "dpgmm": lambda frames: list(subtractors.dpgmm(frames)),
    }
    harness.print_table(
        ["F", *VIDEOS, "ms a frame", "Times as fast as NumPy"], (row_of(*each) for each in versions.items())
    )
