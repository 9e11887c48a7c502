"""A few shots from a live camera's past, spread over time, and a canvas that holds them in its present view."""

from typing import NamedTuple

import numpy as np

from sparsight.base.arrays import Floats
from sparsight.motion.canvas import SAMPLE_TRAVEL, STILL_PIXELS, Canvas, Placement
from sparsight.motion.geometry import largest_shift
from sparsight.motion.shots import Shot

_MOST, _FEWEST = 24, 6
_NEW_GROUND = 0.01  # Of the frame's shorter side.


class _Sample(NamedTuple):
    age: int
    shot: Shot
    to_ground: Floats


class PastShots:
    def __init__(self, span: int) -> None:
        self.age, self._span = 0, span
        self._samples: list[_Sample] = []
        self._to_ground: Floats = np.eye(3)

    def add(self, shot: Shot) -> None:
        samples, self.age = self._samples, self.age + 1
        if samples:
            self._to_ground = self._to_ground @ np.linalg.inv(shot.pose.from_previous)
        samples.append(_Sample(self.age, shot, self._to_ground))
        while len(samples) > _FEWEST and (
            samples[0].age <= self.age - self._span
            or self._shift(samples[0].to_ground) > SAMPLE_TRAVEL * min(shot.shape)
        ):
            del samples[0]
        if len(samples) > _MOST:
            del samples[min(range(1, _MOST), key=lambda at: samples[at + 1].age - samples[at - 1].age)]

    def canvas(self) -> tuple[Canvas, Floats]:
        """With the transform from it to the ground."""
        placed = [_placed(each.shot, each.to_ground, self._to_ground) for each in self._samples]
        (height, width), is_still = placed[0].shot.shape, all(each.is_unmoved for each in placed)
        return Canvas((height, width), placed, placed, is_still), self._to_ground

    def place(self, shot: Shot, to_ground: Floats) -> Placement:
        """The latest shot, on a canvas that lies so."""
        return _placed(shot, self._to_ground, to_ground)

    def has_left(self, to_ground: Floats) -> bool:
        return self._shift(to_ground) > _NEW_GROUND * min(self._samples[-1].shot.shape)

    def _shift(self, to_ground: Floats) -> float:
        return largest_shift(np.linalg.inv(self._to_ground) @ to_ground, self._samples[-1].shot.shape)


def _placed(shot: Shot, to_ground: Floats, canvas_to_ground: Floats) -> Placement:
    to_frame = np.linalg.inv(to_ground) @ canvas_to_ground
    return Placement(
        shot, np.eye(3) if largest_shift(to_frame, shot.shape) < STILL_PIXELS else to_frame / to_frame[2, 2]
    )
