"""The paper's windows: a fixed length, and frames cropped to the area that all of them saw (LSTT Section 2.1)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sparsight.arrays import Floats
from sparsight.detection.options import FEWEST_FRAMES
from sparsight.registration.geometry import Box, common_box, translation, warp
from sparsight.registration.stream import Placed
from sparsight.threads import Workers, in_groups

_LEAST_COMMON_SHARE = 0.1


@dataclass(frozen=True)
class Window:
    members: list[Placed]
    wanted: range  # The members that get their result from this window; the others only lend background.

    @cached_property
    def to_middle(self) -> list[Floats]:
        ground_to_middle = np.linalg.inv(self.members[(len(self.members) - 1) // 2].pose.to_ground)
        return [ground_to_middle @ member.pose.to_ground for member in self.members]

    @cached_property
    def box(self) -> Box:
        return common_box(self.to_middle, self.members[0].frame.pixels.shape)

    def stack_to_frame(self, position: int) -> Floats:
        return np.linalg.inv(self.to_middle[position]) @ translation(self.box.left, self.box.top)

    def stack(self, workers: Workers) -> Floats:
        """The aligned frames, (frames, rows, columns)."""
        stack = np.empty((len(self.members), *self.box.shape), np.float32)

        def align(position: int) -> None:
            pixels = self.members[position].frame.pixels.astype(np.float32, copy=False)
            if stack.size:
                warp(pixels, self.stack_to_frame(position), self.box.shape, out=stack[position])

        workers.run(align, range(len(stack)))
        return stack


def cut_windows(stream: Iterable[Placed], length: int) -> Iterator[Window]:
    for members, fresh in in_groups(stream, length):
        yield from _with_common_ground(Window(members, range(len(members) - fresh, len(members))))


def _with_common_ground(window: Window) -> Iterator[Window]:
    """Halves a window in which the camera moves so far that its frames share next to nothing."""
    count, half = len(window.members), len(window.members) // 2
    if half < FEWEST_FRAMES or np.prod(window.box.shape) >= _LEAST_COMMON_SHARE * window.members[0].frame.pixels.size:
        yield window
        return
    for first, end in ((0, half), (half, count)):
        wanted = range(max(window.wanted.start, first) - first, min(window.wanted.stop, end) - first)
        if wanted:
            yield from _with_common_ground(Window(window.members[first:end], wanted))
