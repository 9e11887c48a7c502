"""A plan with no look-ahead, fed one frame at a time."""

from typing import Any

from sparsight.base.frame import Frame
from sparsight.base.stage import Workshop
from sparsight.io.frames import open_frames
from sparsight.runs.plan import Plan, Stages
from sparsight.tracking.present import Present


class LiveRun:
    """It can start afresh, and never gives a track's number twice."""

    def __init__(self, plan: Plan[Any], numbered: int = 0) -> None:
        self._plan, self._before, self.numbered = plan, numbered, numbered
        self._stages: Stages = []
        self._kind: object = None

    def start_afresh(self) -> None:
        self._kind = None

    def push(self, frame: Frame) -> Present[Any]:
        if self._kind != (kind := (frame.pixels.shape, frame.pixels.dtype)):
            self._stages, self._kind, self._before = self._plan.stages(open_frames([]), Workshop()), kind, self.numbered
        item: Any = frame
        for stage in self._stages:
            [item] = stage.push(item)
        rows, earlier = ([row._replace(track=row.track + self._before) for row in each] for each in item[2:4])
        open_tracks = {track + self._before for track in item.open_tracks}
        self.numbered = max([self.numbered, *open_tracks])
        return Present(frame, item.pose, rows, earlier, open_tracks)
