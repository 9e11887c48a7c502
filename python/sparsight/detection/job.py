"""A whole run of `detect`, gathered in memory or written to a folder."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sparsight.detection.pipeline import detect_stream
from sparsight.detection.results import Detection, DetectionResult
from sparsight.drawing import Display, mark_points
from sparsight.io.frames import Source
from sparsight.io.masks import MaskWriter
from sparsight.io.results import ResultFolder
from sparsight.registration.table import POSE_COLUMNS, pose_row
from sparsight.run import Progress, RunRecord


def detect(
    source: Source,
    *,
    preset: str = "default",
    threads: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> DetectionResult:
    """Finds small moving targets. `source` is whatever `open_frames` takes, and `options` are `DetectOptions`."""
    stream = detect_stream(source, preset=preset, threads=threads, **options)
    result = DetectionResult([], [], stream.run)
    for each in stream.reporting(progress):
        result.detections.extend(each.detections)
        result.poses.append(each.pose)
    return result


def detect_to_folder(
    source: Source,
    output: str | os.PathLike[str],
    *,
    masks: bool = False,
    video: bool = False,
    overwrite: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> RunRecord:
    """What `sparsight detect` does. It keeps nothing in memory; `options` are those of `detect`."""
    stream = detect_stream(source, **options)
    with ResultFolder(Path(output), overwrite) as folder:
        detections = folder.table("detections.csv", Detection._fields)
        poses = folder.table("registration.csv", POSE_COLUMNS)
        mask_writer = MaskWriter(folder, stream.source) if masks else None
        overlay, display = folder.video("overlay.mp4", stream.source.fps) if video else None, Display()
        for each in stream.reporting(progress):
            with stream.stopwatch.stage("write"):
                for detection in each.detections:
                    detections.write(detection)
                poses.write(pose_row(each.frame.index, each.pose))
                if mask_writer:
                    mask_writer.write(each.frame, each.mask())
                if overlay:
                    overlay.write(mark_points(display(each.frame.pixels), [(d.x, d.y) for d in each.detections]))
        folder.finish(asdict(stream.run))
    return stream.run
