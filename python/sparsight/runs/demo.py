"""Runs both jobs on generated footage, and leaves a picture and a short video of each result."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from sparsight.base.arrays import Array
from sparsight.detection.results import FrameDetections
from sparsight.evaluation.masks import MaskScores, count_pixels, pool_counts
from sparsight.evaluation.points import PointScores, score_points
from sparsight.io.images import encode_png
from sparsight.io.record import RunRecord
from sparsight.io.results import ResultFolder
from sparsight.review.drawing import Display, captioned, mark_tracks, tint
from sparsight.runs.detection import DetectPlan
from sparsight.runs.segmentation import SegmentPlan
from sparsight.runs.stream import Progress, ResultStream
from sparsight.scenes import Camera, PointTarget, Scene, SolidObject
from sparsight.segmentation.results import FrameSegmentation

_FRAMES, _SHAPE = 100, (240, 320)
_POINTS = Scene(
    _FRAMES,
    _SHAPE,
    Camera(pan=(0.2, -0.1), shake=0.8),
    targets=[PointTarget((70, 60), (1.6, 0.9), peak=22), PointTarget((260, 70), (-1.3, 1.1), peak=-25)],
    stuck_pixels=4,
)
_SOLIDS = Scene(
    _FRAMES,
    _SHAPE,
    Camera(shake=1.5),
    objects=[
        SolidObject((20, 60), (2.8, 0.4), size=(52, 30)),
        SolidObject((290, 200), (-2.2, -0.8), size=(26, 48), colour=(60, 120, 230)),
    ],
    colour=True,
)


class _Film:
    """Panels side by side: every frame in a video, and one as a picture."""

    def __init__(self, folder: ResultFolder, name: str) -> None:
        self._video, self._picture = folder.video(f"{name}.mp4", None), folder.file(f"{name}.png")

    def add(self, index: int, **panels: Array) -> None:
        picture = np.hstack([captioned(panel, caption) for caption, panel in panels.items()])
        self._video.write(picture)
        if index == _FRAMES // 3:
            self._picture.write_bytes(encode_png(picture))


def run_demo(output: Path, overwrite: bool, progress: Progress) -> dict[str, PointScores | MaskScores]:
    with ResultFolder(output, overwrite) as folder:
        scores: dict[str, PointScores | MaskScores] = {
            "detect": _detect(_Film(folder, "detect"), progress),
            "segment": _segment(_Film(folder, "segment"), progress),
        }
        folder.finish(asdict(RunRecord("demo", "generated scenes", {}, _FRAMES, *_SHAPE[::-1])))
    return scores


def _detect(film: _Film, progress: Progress) -> PointScores:
    display, found = Display(), []
    stream: ResultStream[FrameDetections] = ResultStream(DetectPlan.resolve(None, {}, images=("scores",)), _POINTS)
    for each in stream.reporting(progress):
        found += [(d.frame, d.x, d.y, d.area) for d in each.detections]
        film.add(
            each.frame.index,
            input=display(each.frame.pixels),
            scores=display(np.clip(16 * each.images["scores"], 0, 255).astype(np.uint8)),
            detections=mark_tracks(display(each.frame.pixels), [(d.x, d.y, d.track) for d in each.detections]),
        )
    return score_points(found, _POINTS.labels(), (_FRAMES, *_SHAPE))


def _segment(film: _Film, progress: Progress) -> MaskScores:
    counts = []
    stream: ResultStream[FrameSegmentation] = ResultStream(SegmentPlan.resolve(None, {}), _SOLIDS)
    for each in stream.reporting(progress):
        index, pixels = each.frame.index, each.frame.pixels
        counts.append(count_pixels(each.mask, _SOLIDS.mask(index)))
        film.add(index, input=pixels, background=each.background(), foreground=tint(pixels.copy(), each.mask))
    return pool_counts(counts)
