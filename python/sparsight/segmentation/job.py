"""A whole run of `segment`, gathered in memory or written to a folder."""

import os
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from sparsight.arrays import Mask
from sparsight.drawing import Display, mark_tracks, tint
from sparsight.io.frame_table import frame_row
from sparsight.io.frames import Source
from sparsight.io.images import encode_png
from sparsight.io.masks import ImageWriter
from sparsight.io.results import ResultFolder
from sparsight.io.source import Frame
from sparsight.parts import run_to_folder
from sparsight.run import Progress
from sparsight.segmentation.objects import ForegroundObject, Tracked, track_objects
from sparsight.segmentation.pipeline import Model, SegmentationStream, segment_stream
from sparsight.segmentation.results import FrameSegmentation, SegmentationResult
from sparsight.tracking.folder import Extras, Recorder, take_extras
from sparsight.tracking.observations import NO_TRACK, Observations, rows_from
from sparsight.tracking.query import take_query

_STILL_CAMERA = np.eye(3)


def segment(
    source: Source,
    *,
    preset: str = "default",
    threads: int | None = None,
    model: Model | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> SegmentationResult:
    """Finds the foreground. `source` is whatever `open_frames` takes, and `options` are `SegmentOptions`.

    With a `model`, or the path of a saved one, that background is used as it is and none is fitted.
    """
    stream = segment_stream(source, preset=preset, threads=threads, model=model, **options)
    masks, objects, frames, feed = [], [], [], _Feed(stream, progress)
    for frame, mask, found in feed.tracked():
        masks.append(mask)
        objects += found
        frames.append(frame_row(frame, _STILL_CAMERA))
    seen = Observations(rows_from(objects), frames)
    return SegmentationResult(np.array(masks), feed.last.clean_background(), feed.last.model, objects, stream.run, seen)


def segment_to_folder(source: Source, output: str | os.PathLike[str], **options: Any) -> dict[str, Any]:
    """What `sparsight segment` does, with its options as keywords. Returns what run.json holds."""
    return run_to_folder(write_segments, source, output, options)


def write_segments(
    source: Source,
    output: Path,
    own: range | None,
    *,
    masks: bool = True,
    objects: bool = False,
    background: bool = False,
    video: bool = False,
    overwrite: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> None:
    """The whole footage, or the part of it that `own` names."""
    query, extras = take_query(options), take_extras(options)
    stream = segment_stream(source, **options)
    objects = objects or not masks or bool(query.record()) or extras != Extras()
    with ResultFolder(output, overwrite) as folder:
        recorder = (
            Recorder(folder, "segment", ForegroundObject._fields, query, extras, stream.source, own)
            if objects
            else None
        )
        writer, display, feed = ImageWriter(folder, stream.source, own), Display(), _Feed(stream, progress)
        overlay = folder.video("overlay.mp4", stream.source.fps) if video else None
        for frame, mask, found in feed.tracked() if recorder else (Tracked(*pair, []) for pair in feed):
            with stream.stopwatch.stage("write"):
                if recorder:
                    recorder.add(frame, found, _STILL_CAMERA, "none", 0.0)
                    mask = recorder.within(mask)
                if masks:
                    writer.write_mask(frame, mask)
                if overlay:
                    marks = recorder.marks(each for each in found if each.track != NO_TRACK) if recorder else []
                    overlay.write(mark_tracks(tint(display(frame.pixels), mask), marks))
        if background:
            _write_background(feed.last, folder)
        (recorder or folder).finish(asdict(stream.run))


class _Feed:
    """A stream's frames and masks. Only the last result is kept whole, for its background."""

    last: FrameSegmentation

    def __init__(self, stream: SegmentationStream, progress: Progress | None) -> None:
        self._stream, self._progress = stream, progress

    def __iter__(self) -> Iterator[tuple[Frame, Mask]]:
        for each in self._stream.reporting(self._progress):
            self.last = each
            yield each.frame, each.mask

    def tracked(self) -> Iterator[Tracked]:
        return self._stream.stopwatch.timed("track", track_objects(self, self._stream.options.max_speed))


def _write_background(last: FrameSegmentation, folder: ResultFolder) -> None:
    if last.model:
        last.model.save(folder.file("background.npz"))
    image = last.clean_background()
    if image.dtype.kind == "f":
        import tifffile

        tifffile.imwrite(folder.file("background.tif"), image)
    else:
        folder.file("background.png").write_bytes(encode_png(image))
