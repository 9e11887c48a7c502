"""A whole run's result, in memory or in a folder."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from sparsight.base.arrays import Array, Mask
from sparsight.base.errors import require, require_choice
from sparsight.base.keywords import keywords_of, shows
from sparsight.base.lazy import lazy
from sparsight.base.options import given_for, pick
from sparsight.counting.answers import Answers, answer
from sparsight.counting.events import Event
from sparsight.counting.observations import Observations
from sparsight.counting.query import Query, QueryKeywords
from sparsight.counting.tracks import Track
from sparsight.detection.results import Detection, SetAside
from sparsight.io.images import read_image
from sparsight.io.record import RunRecord
from sparsight.io.results import read_record
from sparsight.motion.estimator import Pose
from sparsight.review.drawing import Display
from sparsight.review.notebook import Shown, import_pandas
from sparsight.review.scene import Mosaic, draw_tracks, legible, without_axes
from sparsight.segmentation.model import BackgroundModel
from sparsight.segmentation.results import ForegroundObject

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, repr=False)
class _InMemory(Shown):
    run: RunRecord
    poses: list[Pose]
    observations: Observations
    _mosaic: Mosaic

    @lazy
    def tracks(self) -> list[Track]:
        return self.count().tracks

    @shows(keywords_of(Query))
    def count(self, query: Query | None = None, **keywords: Unpack[QueryKeywords]) -> Answers:
        """How many, which way and when.

        Args:
            query: The keywords as one object.

        Returns:
            The tracks that pass the filters, with their crossings, totals and events.
        """
        return answer(self.observations, pick(Query, keywords, query))

    def picture(self) -> Array:
        return draw_tracks(*legible(*self._mosaic.picture()), self.observations.rows, self.observations)

    def _to_picture(self) -> Array:
        return legible(*self._mosaic.picture())[1]

    def _table(self, table: str, own: Mapping[str, tuple[Sequence[Any], tuple[str, ...]]]) -> DataFrame:
        require_choice("table", table, (*own, "tracks", "events"))
        rows, header = own.get(table) or (
            (self.tracks, Track._fields) if table == "tracks" else (self.count().events, Event._fields)
        )
        frame: DataFrame = import_pandas().DataFrame(rows, columns=header)
        return frame


@dataclass(frozen=True, repr=False)
class DetectionResult(_InMemory):
    """What `detect` returns. In a notebook it shows itself as a picture and a summary.

    Attributes:
        detections: The rows, in order of frame.
        set_aside: What was strong and yet not taken for a target, with the reason.
        tracks: One row for each track.
        poses: One for each frame.
        observations: The rows as a structured array, and the frames' times and sizes.
        run: The options, timings and warnings.
    """

    detections: list[Detection]
    set_aside: list[SetAside]

    def to_dataframe(self, table: str = "detections") -> "DataFrame":  # noqa: UP037 - inspect.signature would evaluate it.
        """The `table` of "detections", "set_aside", "tracks" or "events", for pandas, with columns even if empty."""
        aside = self.set_aside, SetAside._fields
        return self._table(table, {"detections": (self.detections, Detection._fields), "set_aside": aside})

    def _totals(self) -> dict[str, int]:
        return {"detections": len(self.detections), "tracks": len(self.tracks)}


@dataclass(frozen=True, repr=False)
class SegmentationResult(_InMemory):
    """What `segment` returns. In a notebook it shows its busiest frame and a summary.

    Attributes:
        masks: (T, H, W), true in the foreground.
        background: The clean background; that of the last frames, if the footage is longer than one span.
        model: Its model. None for a comparison method.
        objects: The rows, in order of frame.
        tracks: One row for each track.
        poses: One for each frame.
        observations: The rows as a structured array, and the frames' times and sizes.
        run: The options, timings and warnings.
    """

    masks: Mask
    background: Array
    model: BackgroundModel | None
    objects: list[ForegroundObject]

    def to_dataframe(self, table: str = "objects") -> "DataFrame":  # noqa: UP037 - inspect.signature would evaluate it.
        """The `table` of "objects", "tracks" or "events", for pandas. An empty one keeps its columns."""
        return self._table(table, {"objects": (self.objects, ForegroundObject._fields)})

    def _totals(self) -> dict[str, int]:
        return {"objects": len(self.objects), "tracks": len(self.tracks)}


class FolderResult(Shown, Mapping[str, Any]):
    """A finished result in a folder. It serves as that folder's path, and as a mapping of what run.json holds.

    Args:
        path: The folder.

    Attributes:
        run: The options, timings and warnings.
        frames: How many were analysed.
        tracks: How many pass the filters. None if the run wrote masks alone.
        counts: The crossings, by names such as "line 1 right".
        warnings: What the user should know.
        files: All that the result holds, relative to its folder.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._record = read_record(self.path)
        self.run = RunRecord(**given_for(RunRecord, self._record))
        self.frames, self.warnings = self.run.frames, self.run.warnings
        self.tracks: int | None = self._record.get("tracks")
        self.counts: dict[str, int] = self._record.get("counts", {})
        self.files: list[str] = self._record["files"]

    def __fspath__(self) -> str:
        return str(self.path)

    def __getitem__(self, key: str) -> Any:
        return self._record[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._record)

    def __len__(self) -> int:
        return len(self._record)

    def to_dataframe(self, table: str | None = None) -> "DataFrame":  # noqa: UP037 - inspect.signature would evaluate it.
        """One of its tables for pandas, such as "tracks" or "crossings". By default the `table` of the job's rows."""
        name = table or ("detections" if self.run.job == "detect" else "objects")
        require(f"{name}.csv" in self.files, f"{self.path} holds no {name}.csv")
        frame: DataFrame = import_pandas().read_csv(self.path / f"{name}.csv")
        return frame

    def picture(self) -> Array:
        """A result without tracks shows its middle mask."""
        masks = [name for name in self.files if name.startswith("masks/")]
        if "to_scene" not in self:
            return Display()(read_image(self.path / masks[len(masks) // 2]))
        return self._summary()[0]

    def _to_picture(self) -> Array | None:
        return self._summary()[1] if "to_scene" in self else None

    def _summary(self) -> tuple[Array, Array]:
        summary = read_image(self.path / "summary.png")
        if "to_summary" in self:
            return without_axes(summary, np.array(self["to_summary"]))
        return summary, np.array(self["to_scene"])  # As 0.1.0 stored it.

    def _totals(self) -> dict[str, int]:
        return {} if self.tracks is None else {"tracks": self.tracks, **self.counts}
