"""What takes part in a comparison: a method by name, a callable, or another tool's folder of results."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sparsight.base.arrays import Array
from sparsight.base.errors import InputError, require, require_choice
from sparsight.base.frame import Frame
from sparsight.base.options import parse_assignments
from sparsight.base.pixels import to_grey
from sparsight.base.threads import Workers
from sparsight.baselines.detectors import DETECTORS
from sparsight.baselines.subtractors import SUBTRACTORS
from sparsight.detection.options import CutOptions
from sparsight.detection.relative import CutAtShare, TargetImage
from sparsight.detection.results import FrameDetections
from sparsight.evaluation.comparison import Clock, Output
from sparsight.evaluation.datasets import Sequence
from sparsight.evaluation.points import require_frames, rows_by_frame
from sparsight.evaluation.target_truth import match_to_frames
from sparsight.evaluation.truth import child, read_mask
from sparsight.io.excerpts import Excerpt
from sparsight.io.images import read_image
from sparsight.io.source import FrameSource
from sparsight.io.tables import Table
from sparsight.runs.detection import DetectPlan
from sparsight.runs.segmentation import SegmentPlan
from sparsight.runs.stream import ResultStream

Entry = str | os.PathLike[str] | Callable[[list[Array]], Iterable[ArrayLike]]
PRESET_NAMES = ("default", "paper")
NAMES = {"detect": (*PRESET_NAMES, *DETECTORS), "segment": (*PRESET_NAMES, *SUBTRACTORS)}
_IMAGES = "scores", "mask"


def takes(entry: Entry, sequence: Sequence) -> bool:
    if not isinstance(entry, str):
        return True
    name = entry.split(":")[0]
    require_choice("each method", name, dict.fromkeys(NAMES["detect"] + NAMES["segment"]))
    is_single_frame = name in DETECTORS and DETECTORS[name].unit == 1
    return name in NAMES[sequence.job] and (is_single_frame or not sequence.are_unrelated)


def run_entry(
    entry: Entry, sequence: Sequence, sources: Mapping[int, str], threads: int | None, wanted: set[int], clock: Clock
) -> Iterator[Output]:
    """The results for the wanted positions."""
    source = sequence.open()
    source.sizes_may_differ = sequence.are_unrelated
    if isinstance(entry, str):
        outputs = _run_named(entry, sequence, source, wanted, threads, clock)
    elif callable(entry):
        outputs = _run_callable(entry, sequence, source, clock)
    else:
        outputs = _read_folder(Path(entry), sequence, source, sources, wanted)
    return (output for output in outputs if output.position in wanted)


def _run_named(
    entry: str, sequence: Sequence, source: FrameSource, wanted: set[int], threads: int | None, clock: Clock
) -> Iterator[Output]:
    name, *assignments = entry.split(":")
    options: dict[str, Any] = {"preset" if name in PRESET_NAMES else "method": name, "threads": threads}
    options["parameters"] = parse_assignments(assignments)
    stream: ResultStream[Any]
    if sequence.job == "segment":
        stream = ResultStream(SegmentPlan.resolve(None, options), source)
        yield from (Output(each.frame.index, each.frame.pixels, each.mask) for each in stream)
    else:
        plan = DetectPlan.resolve(None, options, images=_IMAGES)
        unit = plan.method.unit if plan.method else None
        units = {position // unit for position in wanted} if unit else set()
        source = Excerpt(source, wanted=lambda position, _: position // unit in units) if unit else source
        stream = ResultStream(plan, source)
        yield from map(_detected, stream)
    clock.seconds, clock.frames = sum(stream.run.timings.values()) - stream.run.timings["read"], stream.run.frames


def _run_callable(
    function: Callable[[list[Array]], Iterable[ArrayLike]], sequence: Sequence, source: FrameSource, clock: Clock
) -> Iterator[Output]:
    frames = list(source.read(Workers(1), grey=sequence.job == "detect"))
    start = time.perf_counter()
    maps = [np.asarray(each) for each in function([frame.pixels.copy() for frame in frames])]
    clock.seconds, clock.frames = time.perf_counter() - start, len(frames)
    require(
        len(maps) == len(frames), f"{function} gave {len(maps)} results for the {len(frames)} frames of {sequence.name}"
    )
    for frame, values in zip(frames, maps, strict=True):
        yield _from_map(sequence.job, frame, values, f"{function}'s result for frame {frame.index} of {sequence.name}")


def _read_folder(
    root: Path, sequence: Sequence, source: FrameSource, sources: Mapping[int, str], wanted: set[int]
) -> Iterator[Output]:
    folder = root / sequence.name if (root / sequence.name).is_dir() else root
    require(folder.is_dir(), f"{folder} is not a folder")
    if sequence.job == "detect" and (table := child(folder, "detections.csv")):
        yield from _read_points(table, source, len(sources))
        return
    paths = match_to_frames(folder, sources, [".npy"])
    for frame in source.read(Workers(1), grey=sequence.job == "detect"):
        if frame.index not in wanted:
            continue
        path = paths.get(frame.index)
        if path is None:
            raise InputError(f"{folder} has no result for frame {frame.index} ({frame.source}) of {sequence.name}")
        if path.suffix.lower() == ".npy":
            values = np.load(path)
        else:
            values = to_grey(read_image(path)) if sequence.job == "detect" else read_mask(path)
        yield _from_map(sequence.job, frame, values, str(path))


def _read_points(path: Path, source: FrameSource, count: int) -> Iterator[Output]:
    columns = Table(path, ["frame", "x", "y"]).columns(["area"])
    rows = np.nan_to_num(np.column_stack(list(columns.values())), nan=1)
    require_frames(rows, f"rows of {path}", count)
    rows_of = rows_by_frame(rows)
    for frame in source.read(Workers(1), grey=True):
        own = rows[rows_of.get(frame.index, []), 1:]
        side = np.sqrt(own[:, 2:])
        yield _from_boxes(frame, np.hstack([own[:, :2] + 0.5 - side / 2, side, side]))


def _from_boxes(frame: Frame, boxes: Array) -> Output:
    mask = np.zeros(frame.pixels.shape[:2], bool)
    for left, top, right, bottom in np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]).round().clip(0).astype(int):
        mask[top : max(bottom, top + 1), left : max(right, left + 1)] = True
    rows = [
        (left + (width - 1) / 2, top + (height - 1) / 2, round(width * height))
        for left, top, width, height in boxes.tolist()
    ]
    return Output(frame.index, frame.pixels, mask, None, rows)


def _from_map(job: str, frame: Frame, values: Array, name: str) -> Output:
    shape = frame.pixels.shape[:2]
    # No frame is so narrow, so these are points or boxes.
    if job == "detect" and (not values.size or values.shape[1:] in ((2,), (4,))) and np.isfinite(values).all():
        rows = values.reshape(len(values), -1).astype(float) if values.size else np.zeros((0, 4))
        return _from_boxes(frame, rows if rows.shape[1] == 4 else np.hstack([rows, np.ones_like(rows)]))
    require(values.shape == shape, f"{name} has shape {values.shape}, but its frame {shape}")
    require(np.isfinite(values).all(), f"{name} holds NaN or infinite values")
    if job == "detect":
        [result] = CutAtShare(CutOptions(), _IMAGES).push(TargetImage(frame, values.astype(np.float32)))
        return _detected(result)
    # Masks of 0 and 255 may mark shadows in between. Anything else is read as a probability.
    return Output(frame.index, frame.pixels, values == 255 if values.max() > 1 else values > 0.5)


def _detected(each: FrameDetections) -> Output:
    rows = [(d.x, d.y, d.area) for d in each.detections]
    return Output(each.frame.index, each.frame.pixels, each.images["mask"], each.images["scores"], rows)
