"""Ground truth for small targets: a table of points, the Hui set's text files, or a folder of masks."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sparsight.base.arrays import Floats
from sparsight.base.errors import InputError, require
from sparsight.evaluation.truth import child
from sparsight.io.images import frame_numbers, image_files, last_number
from sparsight.io.tables import Table, read_rows

_HUI_FRAME = re.compile(rb"frame\s*:\s*([0-9]+)(.*)", re.IGNORECASE)
_HUI_OBJECT = re.compile(rb"object\s*:\s*[0-9]+\s+(-?[0-9.]+)\s+(-?[0-9.]+)", re.IGNORECASE)
_HUI_OFFSET = 0.5  # The published positions lie this far from pixel centres.


@dataclass(frozen=True)
class TargetTruth:
    points: Floats | None  # Rows of frame, x, y.
    masks: dict[int, Path] | None  # By the frame's position.
    sizes: Floats | None = None  # The width and height of a box round each point.
    others: Floats | None = None  # Rows of frame, x, y: real movers that are not labelled.


def find_labels(sequence: Path) -> Path | None:
    """A sequence's labels.csv, or its Hui file: inside it, beside it, or in a folder of labels beside it."""
    if table := child(sequence, "labels.csv"):
        return table
    beside = [path for path in sequence.parent.iterdir() if path.is_dir() and "label" in path.name.casefold()]
    texts = (child(folder, f"{sequence.name.casefold()}.txt") for folder in (sequence, sequence.parent, *beside))
    return next((path for path in texts if path and _is_hui(path)), None)


def read_labels(path: Path) -> Floats:
    """Rows of frame, x, y from a file, or from the one that belongs to a sequence's folder."""
    file = find_labels(path) if path.is_dir() else path
    if file is None or not file.exists():
        raise InputError(
            f"{path} {'holds no labels' if path.exists() else 'does not exist'}; give a table of frame, x, y"
        )
    return _read_hui(file) if _is_hui(file) else read_rows(file, "frame", "x", "y")


def read_target_truth(path: Path, sources: Mapping[int, str], is_partial: bool) -> TargetTruth:
    """`sources` names the file of each frame, by which masks find their frames."""
    labels, masks = (find_labels(path), child(path, "masks", "groundtruth", "gt")) if path.is_dir() else (path, None)
    if labels is None:
        return TargetTruth(None, match_to_frames(masks or path, sources, is_partial=is_partial))
    points, others = read_labels(labels), child(labels.parent, "others.csv")
    return TargetTruth(
        points,
        match_to_frames(masks, sources, is_partial=is_partial) if masks else None,
        None if _is_hui(labels) else _read_sizes(labels),
        read_rows(others, "frame", "x", "y") if others and labels.name.casefold() == "labels.csv" else None,
    )


def _read_sizes(path: Path) -> Floats | None:
    table = Table(path, ["frame", "x", "y"])
    if not {"width", "height"} <= set(table.header):
        return None
    columns = table.columns(["width", "height"])
    return np.column_stack([np.nan_to_num(columns[name]) for name in ("width", "height")])


def match_to_frames(
    folder: Path, sources: Mapping[int, str], suffixes: Sequence[str] = (), is_partial: bool = False
) -> dict[int, Path]:
    """The folder's images by the position of their frames: by name where all agree, and else by number."""
    paths = image_files(folder.iterdir(), suffixes)
    require(paths, f"{folder} holds no images")
    stems = {Path(source).stem.casefold(): position for position, source in sources.items()}
    # SIRST adds this to the names of its masks.
    positions = [stems.get(path.stem.casefold().removesuffix("_pixels0")) for path in paths]
    if len(stems) < len(sources) or None in positions:
        numbers: Mapping[Any, int] = frame_numbers(sources)
        positions = [numbers.get(last_number(path.name)) for path in paths]
    matched: dict[int, Path] = {}
    for position, path in zip(positions, paths, strict=True):
        if position is None:
            require(is_partial, f"{path} belongs to no frame of the input")
            continue
        require(matched.setdefault(position, path) == path, f"{matched[position]} and {path.name} are for one frame")
    return matched


def _is_hui(path: Path) -> bool:
    with path.open("rb") as file:
        return _HUI_FRAME.search(file.read(4096)) is not None


def _read_hui(path: Path) -> Floats:
    rows = []
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        if frame := _HUI_FRAME.search(line):
            objects, count = _HUI_OBJECT.findall(frame[2]), (frame[2].split() or [b"0"])[0]
            require(count == b"%d" % len(objects), f"{path}, line {number}: the count does not match the objects")
            try:
                rows += [(int(frame[1]), float(x) - _HUI_OFFSET, float(y) - _HUI_OFFSET) for x, y in objects]
            except ValueError:
                raise InputError(f"{path}, line {number}: a position is not a number") from None
    return np.array(rows, float).reshape(-1, 3)
