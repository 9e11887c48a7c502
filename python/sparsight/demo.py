"""Runs Sparsight on generated footage, and leaves a picture and a short video of the result."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from sparsight.detection.pipeline import detect_stream
from sparsight.drawing import Display, captioned, mark_points
from sparsight.evaluation.points import PointScores, score_points
from sparsight.io.images import encode_png
from sparsight.io.results import ResultFolder
from sparsight.run import Progress
from sparsight.scenes import Camera, PointTarget, Scene

_SCENE = Scene(
    shape=(240, 320),
    camera=Camera(pan=(0.2, -0.1), shake=0.8),
    targets=[PointTarget((70, 60), (1.6, 0.9), peak=45), PointTarget((260, 70), (-1.3, 1.1), peak=42)],
)


def run_demo(output: Path, overwrite: bool, progress: Progress) -> PointScores:
    stream, display, found = detect_stream(_SCENE), Display(), []
    with ResultFolder(output, overwrite) as folder:
        video = folder.video("detect.mp4", None)
        for each in stream:
            found += [(d.frame, d.x, d.y, d.area) for d in each.detections]
            points = [(d.x, d.y) for d in each.detections]
            panels = {
                "input": display(each.frame.pixels),
                "targets": display(np.clip(6 * each.target(), 0, 255).astype(np.uint8)),
                "detections": mark_points(display(each.frame.pixels), points),
            }
            picture = np.hstack([captioned(panel, caption) for caption, panel in panels.items()])
            video.write(picture)
            if each.frame.index == _SCENE.frames // 3:
                folder.file("detect.png").write_bytes(encode_png(picture))
            progress(stream.run.frames, _SCENE.frames)
        folder.finish(asdict(stream.run) | {"job": "demo"})
    return score_points(found, _SCENE.labels(), (_SCENE.frames, *_SCENE.shape))
