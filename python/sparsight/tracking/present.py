"""What a job knows of its tracks at once, from a frame and those before it."""

from typing import NamedTuple

from sparsight.base.frame import Frame
from sparsight.motion.estimator import Pose


class Present[Row](NamedTuple):
    frame: Frame
    pose: Pose
    rows: list[Row]  # Those in tracks.
    earlier: list[Row]  # The past of the tracks that are new in this frame, in order of time.
    open_tracks: set[int]  # In view or not, they may still go on.
