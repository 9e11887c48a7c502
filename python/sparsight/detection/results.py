"""What `detect` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sparsight.arrays import Array
from sparsight.io.source import Frame
from sparsight.registration.camera import Pose
from sparsight.run import RunRecord
from sparsight.tracking.answers import Answers, answer
from sparsight.tracking.observations import NO_TRACK, Observations
from sparsight.tracking.query import Query
from sparsight.tracking.tracks import Track

IMAGES = ("scores", "target", "background", "mask")


class Detection(NamedTuple):
    """One row of detections.csv."""

    frame: int
    source: str
    x: float  # Column and row of the original frame, as 0-based pixel centres.
    y: float
    score: float
    area: int  # Pixels.
    track: int = NO_TRACK
    bridged: bool = False  # Placed between two sightings of its track, and not itself seen. Its score is 0.
    polarity: int = 1  # -1 for a dark target.
    time_s: float | None = None


@dataclass(frozen=True)
class FrameDetections:
    frame: Frame
    pose: Pose
    detections: list[Detection]
    images: Mapping[str, Array]  # Those of IMAGES that were asked for, in the frame's own coordinates.


@dataclass(frozen=True)
class DetectionResult:
    detections: list[Detection]
    poses: list[Pose]  # One for each frame.
    run: RunRecord
    _observations: Observations = field(repr=False)

    @property
    def tracks(self) -> list[Track]:
        return self.count().tracks

    def count(self, **query: Any) -> Answers:
        """Tracks, crossings, totals and events. The keywords are the fields of `Query`."""
        return answer(self._observations, Query(**query))
