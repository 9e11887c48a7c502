"""A whole run of `detect`, gathered in memory or written to a folder."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sparsight.detection.pipeline import detect_stream
from sparsight.detection.results import Detection, DetectionResult
from sparsight.drawing import Display, mark_tracks
from sparsight.io.frame_table import FrameTable
from sparsight.io.frames import Source
from sparsight.io.images import encode_png
from sparsight.io.masks import ImageWriter
from sparsight.io.results import ResultFolder
from sparsight.run import Progress, RunRecord
from sparsight.tracking.summary import Track, TrackSummary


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
    detections, poses, summary = [], [], TrackSummary()
    for each in stream.reporting(progress):
        detections += each.detections
        poses.append(each.pose)
        summary.add(each.frame.index, each.frame.pixels, each.pose.from_previous, each.detections)
    return DetectionResult(detections, summary.tracks(), poses, stream.run)


def detect_to_folder(
    source: Source,
    output: str | os.PathLike[str],
    *,
    masks: bool = False,
    scores: bool = False,
    video: bool = False,
    overwrite: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> RunRecord:
    """What `sparsight detect` does. It keeps nothing in memory; `options` are those of `detect`."""
    stream = detect_stream(source, images=["mask"] * masks + ["scores"] * scores, **options)
    with ResultFolder(Path(output), overwrite) as folder:
        detections = folder.table("detections.csv", Detection._fields)
        frames = FrameTable(folder)
        writer, summary = ImageWriter(folder, stream.source), TrackSummary()
        overlay, display = folder.video("overlay.mp4", stream.source.fps) if video else None, Display()
        for each in stream.reporting(progress):
            with stream.stopwatch.stage("write"):
                for detection in each.detections:
                    detections.write(detection)
                frames.write(each.frame, each.pose.method, each.pose.quality, each.pose.from_previous)
                summary.add(each.frame.index, each.frame.pixels, each.pose.from_previous, each.detections)
                if masks:
                    writer.write_mask(each.frame, each.images["mask"])
                if scores:
                    writer.write_scores(each.frame, each.images["scores"])
                if overlay:
                    overlay.write(
                        mark_tracks(display(each.frame.pixels), [(d.x, d.y, d.track) for d in each.detections])
                    )
        tracks = folder.table("tracks.csv", Track._fields)
        for track in summary.tracks():
            tracks.write(track)
        folder.file("summary.png").write_bytes(encode_png(summary.picture()))
        folder.finish(asdict(stream.run))
    return stream.run
