"""Scenes with many targets and known counts, for the tests and the benchmarks."""

import numpy as np

from sparsight.evaluation.points import rows_by_frame
from sparsight.scenes import PointTarget, Scene


def emergence(total, in_view, shape=(512, 640), speed=6, seed=0):
    """Targets fly in from the left at all heights and fan out. One in ten comes from the right instead."""
    random, (height, width) = np.random.default_rng(seed), shape
    length, targets = int(total / in_view * width / speed), []
    for index in range(total):
        (y, end_y), pace, way = (
            random.uniform(20, height - 20, 2),
            speed * random.uniform(0.75, 1.25),
            1 if index % 10 else -1,
        )
        first, frames = 10 + int(random.uniform(0, length)), int((width + 10) / pace)
        start, velocity = (width / 2 - way * (width / 2 + 5), y), (way * pace, (end_y - y) / frames / 3)
        targets.append(
            PointTarget(start, velocity, first, first + frames, random.uniform(25, 70), random.uniform(0.8, 1.4))
        )
    return Scene(length + int(1.4 * width / speed) + 20, shape, targets=targets, texture=8, seed=seed)


def identity_switches(scene, detections):
    """How often the track nearest to a true target, within 2 px, is another one than before."""
    rows = np.array([(d.frame, d.x, d.y, d.track) for d in detections])
    by_frame, switches = rows_by_frame(rows), 0
    for target in scene.targets:
        tracks = []
        for frame in by_frame.keys() & range(target.first, target.last + 1):
            distances = np.hypot(*(rows[by_frame[frame], 1:3] - target.position(frame)).T)
            if (distances < 2).sum() == 1 and (distances < 6).sum() == 1:
                tracks.append((frame, rows[by_frame[frame][distances.argmin()], 3]))
        switches += np.count_nonzero(np.diff([track for _, track in sorted(tracks)]))
    return switches
