"""A whole run of `segment`, gathered in memory or written to a folder."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from sparsight.drawing import Display, tint
from sparsight.io.frames import Source
from sparsight.io.images import encode_png
from sparsight.io.masks import ImageWriter
from sparsight.io.results import ResultFolder
from sparsight.run import Progress, RunRecord
from sparsight.segmentation.pipeline import Model, segment_stream
from sparsight.segmentation.results import ForegroundObject, FrameSegmentation, SegmentationResult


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
    masks = []
    for each in stream.reporting(progress):
        masks.append(each.mask)
    return SegmentationResult(np.array(masks), each.clean_background(), each.model, stream.run)


def segment_to_folder(
    source: Source,
    output: str | os.PathLike[str],
    *,
    masks: bool = True,
    objects: bool = False,
    background: bool = False,
    video: bool = False,
    overwrite: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> RunRecord:
    """What `sparsight segment` does. It keeps nothing in memory; `options` are those of `segment`."""
    stream = segment_stream(source, **options)
    with ResultFolder(Path(output), overwrite) as folder:
        mask_writer = ImageWriter(folder, stream.source) if masks else None
        table = folder.table("objects.csv", ForegroundObject._fields) if objects else None
        overlay, display = folder.video("overlay.mp4", stream.source.fps) if video else None, Display()
        for each in stream.reporting(progress):
            with stream.stopwatch.stage("write"):
                if mask_writer:
                    mask_writer.write_mask(each.frame, each.mask)
                if table:
                    for found in each.objects():
                        table.write(found)
                if overlay:
                    overlay.write(tint(display(each.frame.pixels), each.mask))
        if background:
            _write_background(each, folder)
        folder.finish(asdict(stream.run))
    return stream.run


def _write_background(last: FrameSegmentation, folder: ResultFolder) -> None:
    if last.model:
        last.model.save(folder.file("background.npz"))
    image = last.clean_background()
    if image.dtype.kind == "f":
        import tifffile

        tifffile.imwrite(folder.file("background.tif"), image)
    else:
        folder.file("background.png").write_bytes(encode_png(image))
