"""Times the public functions, methods and commands on generated footage of many shapes, on one thread."""

import harness

# isort: split
import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

import numpy as np

import sparsight
from sparsight.base.arrays import Array
from sparsight.base.pixels import to_grey
from sparsight.io.images import encode_png
from sparsight.scenes import Camera, PointTarget, Scene, SolidObject

# Frames, height, width, colour, and the factor that makes 16 bits of 8.
SHAPES = {
    "30 of 128x128": (30, 128, 128, False, 1),
    "256x256": (100, 256, 256, False, 1),
    "101 of 331x257": (101, 257, 331, False, 1),
    "640x512, 16-bit": (100, 512, 640, False, 50),
    "1920x1080, colour": (100, 1080, 1920, True, 1),
    "10,000 of 128x128": (10_000, 128, 128, False, 1),
}
Timed = tuple[Callable[[], object], int]  # A call, and the frames that it takes.


class Footage:
    """Point targets under a camera that drifts, and solid objects under a still one, in memory and in folders."""

    def __init__(self, folder: Path, frames: int, height: int, width: int, colour: bool, gain: int) -> None:
        self.folder, self.frames, self.pixels, self._gain = folder, frames, height * width, gain
        speed, starts = width / 200, [(first, row) for first in range(0, frames, 200) for row in (0.3, 0.7)]
        paths = [((width / 8, height * row), (speed, 0), first, first + 170) for first, row in starts]
        solids = [SolidObject(*path, size=(width / 8, height / 8)) for path in paths]
        common = {"frames": frames, "shape": (height, width), "colour": colour, "seed": width}
        self._points = Scene(**common, camera=Camera(shake=1), targets=[PointTarget(*path) for path in paths])
        self._solids = Scene(**common, objects=solids)

    def _render(self, scene: Scene) -> Array:
        return np.array([frame * np.uint16(self._gain) if self._gain > 1 else frame for frame in scene])

    @cached_property
    def points(self) -> Array:
        return self._render(self._points)

    @cached_property
    def solids(self) -> Array:
        return self._render(self._solids)

    @cached_property
    def masks(self) -> list[Array]:
        return [self._solids.mask(frame) for frame in range(self.frames)]

    @cached_property
    def stack(self) -> Array:
        """Grey levels, (frames, rows, columns)."""
        return np.array([to_grey(frame) for frame in self.solids[:100]], np.float32) / self._gain

    def _write(self, name: str, images: Array | list[Array]) -> Path:
        (self.folder / name).mkdir(parents=True)
        for index, image in enumerate(images):
            (self.folder / name / f"{index:05d}.png").write_bytes(encode_png(image))
        return (self.folder / name).parent

    @cached_property
    def detect_clip(self) -> Path:
        clip = self._write("points/frames", self.points)
        np.savetxt(clip / "labels.csv", self._points.labels(), delimiter=",", header="frame,x,y", comments="")
        return clip

    @cached_property
    def segment_clip(self) -> Path:
        self._write("solids/groundtruth", [mask * np.uint8(255) for mask in self.masks])
        return self._write("solids/input", self.solids)

    def command(self, *arguments: object) -> Timed:
        line = [sys.executable, "-m", "sparsight", *map(str, arguments)]
        return partial(subprocess.run, line, check=True, capture_output=True), self.frames

    def job(self, name: str, *options: str) -> Timed:
        frames = self.detect_clip / "frames" if name == "detect" else self.segment_clip / "input"
        return self.command(name, frames, "-o", self.folder / name, "--overwrite", "--threads", 1, *options)

    def result(self, name: str, *options: str) -> Path:
        self.job(name, *options)[0]()
        return self.folder / name


def on_frames(function: Callable[..., object], kind: str, most: int | None = None, **options: object) -> Callable:
    def prepare(footage: Footage) -> Timed:
        frames = getattr(footage, kind)[:most]
        return partial(function, frames, threads=1, **options), len(frames)

    return prepare


def on_band(function: Callable[[Array], object]) -> Callable:
    """Ten rows of each frame, as the detector cuts them."""

    def prepare(footage: Footage) -> Timed:
        band = footage.stack[:, 30:40].transpose(2, 0, 1)
        return partial(function, band), band.size / footage.pixels

    return prepare


def on_image(function: Callable[[Array], object]) -> Callable:
    return lambda footage: (partial(function, footage.solids[0]), 1)


def subtract(frames: Array, threads: int) -> None:
    subtractor = sparsight.BackgroundSubtractor()
    for frame in frames:
        subtractor.apply(frame)


def prox(footage: Footage, norm: str) -> Timed:
    tree = sparsight.superpixel_tree(footage.solids[0])
    values = np.random.default_rng(0).normal(0, 3, len(tree.pixels))
    return partial(sparsight.tree_prox, values, tree.parents, tree.owners, leaf_weights=1, norm=norm), 1


def compare(footage: Footage, clip: Path, method: str) -> Timed:
    output = footage.folder / "compare"
    return footage.command("compare", clip, "-o", output, "--methods", method, "--threads", 1, "--overwrite")


CASES: dict[str, Callable[[Footage], Timed]] = {
    "sparsight detect": lambda f: f.job("detect"),
    "sparsight segment": lambda f: f.job("segment"),
    "sparsight evaluate, score maps": lambda f: f.command("evaluate", f.result("detect", "--scores"), f.detect_clip),
    "sparsight evaluate, masks": lambda f: f.command("evaluate", f.result("segment"), f.segment_clip),
    "sparsight count --report": lambda f: f.command("count", f.result("detect"), "--line", "60,0,60,99", "--report"),
    "sparsight compare, tophat": lambda f: compare(f, f.detect_clip, "tophat"),
    "sparsight compare, mog2": lambda f: compare(f, f.segment_clip, "mog2"),
    "detect": on_frames(sparsight.detect, "points"),
    "detect, paper": on_frames(sparsight.detect, "points", 1000, preset="paper"),
    **{
        f"detect, {method}": on_frames(sparsight.detect, "points", most, method=method)
        for methods, most in (("tophat lcm mpcm tcf stlcf", 1000), ("pstnn ipi", 1), ("mslstipt", 6))
        for method in methods.split()
    },
    "segment": on_frames(sparsight.segment, "solids"),
    "segment, paper": on_frames(sparsight.segment, "solids", 30, preset="paper"),
    **{
        f"segment, {name}": on_frames(sparsight.segment, "solids", 200, method=name)
        for name in ("pcp", "godec", "mog2", "knn")
    },
    "BackgroundSubtractor": on_frames(subtract, "solids", 1000),
    "fit_background": on_frames(sparsight.fit_background, "solids", 100),
    "register": on_frames(sparsight.register, "points", 30),
    "open_frames": lambda f: (partial(list, sparsight.open_frames(f.detect_clip / "frames")), f.frames),
    "score_masks": lambda f: (partial(sparsight.score_masks, f.masks, f.masks), f.frames),
    "matrix_rpca": on_frames(lambda x, threads: sparsight.matrix_rpca(x.reshape(len(x), -1).T, threads=1), "stack", 30),
    "tensor_rpca": on_band(partial(sparsight.tensor_rpca, threads=1)),
    "tensor_rpca, paper": on_band(partial(sparsight.tensor_rpca, preset="paper", threads=1)),
    "psvt": on_band(partial(sparsight.psvt, threshold=500, threads=1)),
    "t_svd": on_band(partial(sparsight.t_svd, threads=1)),
    "partial_tubal_nuclear_norm": on_band(partial(sparsight.partial_tubal_nuclear_norm, threads=1)),
    "t_product": on_band(lambda x: sparsight.t_product(sparsight.t_transpose(x), x, threads=1)),
    "tube_transform": on_band(partial(sparsight.tube_transform, threads=1)),
    "slic": on_image(sparsight.slic),
    "superpixel_tree": on_image(sparsight.superpixel_tree),
    "tree_prox, l2": partial(prox, norm="l2"),
    "tree_prox, max": partial(prox, norm="max"),
    "warp": on_image(lambda image: sparsight.warp(image, np.array([[1, 0.01, 2], [0, 1, 3], [0, 0, 1]]), image.shape)),
}


def nanoseconds(footage: Footage, case: str) -> str:
    call, frames = CASES[case](footage)
    seconds = harness.best_times({case: call}, 1)[case]
    if seconds < 0.5:
        seconds = harness.best_times({case: call}, 1 if seconds > 0.1 else 3)[case]
    value = 1e9 * seconds / frames / footage.pixels
    return f"{value:.2g}" if value < 10 else f"{value:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=list(CASES), metavar="ROW", choices=CASES)
    parser.add_argument("--skip", nargs="+", default=[], metavar="ROW", choices=CASES)
    parser.add_argument("--shapes", nargs="+", type=int, default=range(len(SHAPES)), help="the columns, from 0")
    arguments = parser.parse_args()
    names = [list(SHAPES)[index] for index in arguments.shapes]
    harness.print_machine()
    with tempfile.TemporaryDirectory() as scratch:
        inputs = [Footage(Path(scratch) / str(index), *SHAPES[name]) for index, name in enumerate(names)]
        cases = (case for case in arguments.only if case not in arguments.skip)
        rows = ([case, *(nanoseconds(footage, case) for footage in inputs)] for case in cases)
        harness.print_table(["ns a pixel", *names], rows)


if __name__ == "__main__":
    main()
