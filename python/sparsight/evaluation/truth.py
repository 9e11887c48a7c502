"""Ground truth for masks, laid out as the data sets publish it."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sparsight.base.arrays import Array, Mask
from sparsight.base.errors import InputError, require
from sparsight.base.pixels import to_grey
from sparsight.io.images import image_files, last_number, read_image

_TRUTH_FOLDERS = ("groundtruth", "gt", "masks")


@dataclass(frozen=True)
class MaskTruth:
    paths: dict[int, Path]  # The scored frames, by number.
    region: Mask | None

    def read(self, number: int) -> tuple[Array, Mask | None]:
        """A frame's labels, and the region in which they count."""
        labels = read_mask(self.paths[number])
        if self.region is None:
            return labels, None
        # CDnet's `traffic` has a region wider than its frames, and the official scorer reads its top left.
        region = self.region[: labels.shape[0], : labels.shape[1]]
        require(region.shape == labels.shape, f"the ROI image is smaller than {self.paths[number]}")
        return labels, region


def read_mask(path: Path) -> Array:
    """In CDnet's grey levels. A mask of 0 and 1, of 0 and 65535, or of black and colours is read as 0 and 255."""
    image = read_image(path)
    if image.ndim == 3 and (image[..., 1:] != image[..., :2]).any():
        return np.asarray(image.any(axis=2) * np.uint8(255))
    image = to_grey(image)
    top = image.max()
    return (image == top) * np.uint8(255) if top in (1, 65535) else image


def child(folder: Path, *names: str) -> Path | None:
    """The first of these that the folder holds, in any letter case."""
    held = {path.name.casefold(): path for path in folder.iterdir()}
    return next((held[name] for name in names if name in held), None)


def is_truth_name(path: Path) -> bool:
    """i2R keeps its masks among the frames."""
    return path.name.casefold().startswith("gt_")


def numbered_images(folder: Path) -> dict[int, Path]:
    """By the last number in each name."""
    numbered: dict[int, Path] = {}
    paths = image_files(folder.iterdir())
    for path in list(filter(is_truth_name, paths)) or paths:
        number = last_number(path.name)
        if number is not None and numbered.setdefault(number, path) != path:
            raise InputError(f"{numbered[number]} and {path.name} are both frame {number}; remove one")
    return numbered


def read_mask_truth(video: Path) -> MaskTruth:
    """From a video's folder, with its ROI.bmp and temporalROI.txt if it has them, or from a bare folder of masks."""
    require(video.is_dir(), f"{video} is not a folder; give the video's folder, which holds groundtruth/")
    folder = child(video, *_TRUTH_FOLDERS) or video
    video = video.parent if video.name.casefold() in _TRUTH_FOLDERS else video
    paths = numbered_images(folder)
    if limits := child(video, "temporalroi.txt"):
        numbers = [int(text) for text in re.findall(rb"[0-9]+", limits.read_bytes())]
        require(len(numbers) == 2, f"{limits} must hold two numbers: the first and the last scored frame")
        paths = {number: path for number, path in paths.items() if numbers[0] <= number <= numbers[1]}
        # Some published ranges end one past the last frame.
        absent = next((number for number in range(numbers[0], numbers[1]) if number not in paths), None)
        require(absent is None, f"{folder} has no mask for frame {absent}, which {limits.name} says is scored")
    require(paths, f"{folder} holds no numbered masks")
    region = child(video, "roi.bmp", "roi.png")
    return MaskTruth(paths, read_mask(region) > 0 if region else None)
