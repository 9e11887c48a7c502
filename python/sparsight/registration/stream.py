"""Frames with their poses, as they are read."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sparsight.errors import require
from sparsight.io.frames import Source, open_frames
from sparsight.io.source import Frame
from sparsight.registration.camera import CameraTracker, Pose
from sparsight.registration.pyramid import Pyramid
from sparsight.threads import Workers


class Placed(NamedTuple):
    frame: Frame
    pose: Pose


def place_frames(frames: Iterable[Frame], tracker: CameraTracker, workers: Workers) -> Iterator[Placed]:
    for frame, pyramid in workers.map(lambda frame: (frame, Pyramid(frame.pixels)), frames):
        yield Placed(frame, tracker.locate(pyramid))


def register(
    source: Source,
    *,
    motion: str = "translation",
    reference: int | None = None,
    sift_every: int = 50,
    threads: int | None = None,
) -> list[Pose]:
    """The pose of every frame in the coordinates of the `reference` frame, by default the middle one.

    SIFT runs on every `sift_every`th frame, and on any that does not fit where the frame before lay.
    """
    tracker = CameraTracker(motion, sift_every)
    with Workers(threads) as workers:
        frames = open_frames(source).read(workers, grey=True)
        poses = [placed.pose for placed in place_frames(frames, tracker, workers)]
    reference = (len(poses) - 1) // 2 if reference is None else reference
    require(0 <= reference < len(poses), f"reference must be from 0 to {len(poses) - 1}, not {reference}")
    to_reference = np.linalg.inv(poses[reference].to_ground)
    return [replace(pose, to_ground=to_reference @ pose.to_ground) for pose in poses]
