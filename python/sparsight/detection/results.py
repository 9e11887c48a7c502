"""What `detect` gives for each frame."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from sparsight.base.arrays import Array
from sparsight.base.frame import Frame
from sparsight.motion.estimator import Pose
from sparsight.tracking.tracker import NO_TRACK

IMAGES = ("scores", "target", "background", "mask")


class Detection(NamedTuple):
    """One row of detections.csv.

    Attributes:
        frame: The 0-based position in the input.
        source: The name of the frame's file.
        x: The column in the original frame, as a 0-based pixel centre.
        y: The row.
        score: In units of the noise, for the default method.
        area: The pixels above half its peak.
        track: From 1, or -1 for none.
        bridged: Placed between two sightings of its track, and not itself seen. Its score is 0.
        polarity: 1 for a bright target, and -1 for a dark one.
        time_s: The frame's time.
        left: The first column of its box.
        top: The first row.
        width: Of the box.
        height: The same.
        confidence: Its track's so far, from 0 to 1. The default reports from 0.5 up. None for a row in no track.
    """

    frame: int
    source: str
    x: float
    y: float
    score: float
    area: int
    track: int = NO_TRACK
    bridged: bool = False
    polarity: int = 1
    time_s: float | None = None
    left: int = 0
    top: int = 0
    width: int = 0
    height: int = 0
    confidence: float | None = None


class SetAside(NamedTuple):
    """One row of set_aside.csv: something strong that was followed, and not taken for a target.

    Attributes:
        first_frame: The first that it was seen in.
        last_frame: The last.
        x: Its column in the first.
        y: Its row.
        score: Its highest.
        reason: What explains it better.
    """

    first_frame: int
    last_frame: int
    x: float
    y: float
    score: float
    reason: str


@dataclass(frozen=True)
class FrameDetections:
    """One frame's result.

    Attributes:
        frame: The frame itself, in grey.
        pose: Where it lies.
        detections: Its rows.
        images: Those that were asked for, by name, in the frame's own coordinates.
        set_aside: What was set aside and ends in this frame.
    """

    frame: Frame
    pose: Pose = field(repr=False)
    detections: list[Detection]
    images: Mapping[str, Array] = field(repr=False)
    set_aside: list[SetAside] = field(default_factory=list)
