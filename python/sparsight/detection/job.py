"""A whole run of `detect`, gathered in memory or written to a folder."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sparsight.detection.pipeline import detect_stream
from sparsight.detection.results import Detection, DetectionResult
from sparsight.drawing import Display, mark_tracks
from sparsight.io.frame_table import frame_row
from sparsight.io.frames import Source
from sparsight.io.masks import ImageWriter
from sparsight.io.results import ResultFolder
from sparsight.parts import run_to_folder
from sparsight.run import Progress
from sparsight.tracking.folder import Recorder, take_extras
from sparsight.tracking.observations import Observations, rows_from
from sparsight.tracking.query import take_query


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
    detections, poses, frames = [], [], []
    for each in stream.reporting(progress):
        detections += each.detections
        poses.append(each.pose)
        frames.append(frame_row(each.frame, each.pose.from_previous))
    return DetectionResult(detections, poses, stream.run, Observations(rows_from(detections), frames))


def detect_to_folder(source: Source, output: str | os.PathLike[str], **options: Any) -> dict[str, Any]:
    """What `sparsight detect` does, with its options as keywords. Returns what run.json holds."""
    return run_to_folder(write_detections, source, output, options)


def write_detections(
    source: Source,
    output: Path,
    own: range | None,
    *,
    masks: bool = False,
    scores: bool = False,
    video: bool = False,
    overwrite: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> None:
    """The whole footage, or the part of it that `own` names."""
    query, extras = take_query(options), take_extras(options)
    stream = detect_stream(source, images=["mask"] * masks + ["scores"] * scores, **options)
    with ResultFolder(output, overwrite) as folder:
        recorder = Recorder(folder, "detect", Detection._fields, query, extras, stream.source, own)
        writer, display = ImageWriter(folder, stream.source, own), Display()
        overlay = folder.video("overlay.mp4", stream.source.fps) if video else None
        for each in stream.reporting(progress):
            with stream.stopwatch.stage("write"):
                recorder.add(each.frame, each.detections, each.pose.from_previous, each.pose.method, each.pose.quality)
                if masks:
                    writer.write_mask(each.frame, recorder.within(each.images["mask"]))
                if scores:
                    writer.write_scores(each.frame, each.images["scores"])
                if overlay:
                    overlay.write(mark_tracks(display(each.frame.pixels), recorder.marks(each.detections)))
        recorder.finish(asdict(stream.run))
