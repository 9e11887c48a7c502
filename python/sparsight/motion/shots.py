"""The distinct frames of the footage, put by until they are needed."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from sparsight.base.frame import Frame
from sparsight.base.pixels import are_same
from sparsight.base.stage import Stage, Workshop
from sparsight.motion.camera import Placed
from sparsight.motion.estimator import Pose

_LONGEST_FREEZE = 50  # Repeats, after which one counts as a frame of its own, so that the stream keeps moving.


@dataclass(frozen=True)
class Shot:
    """A frame, and the exact repeats that follow it. A repeat holds no new evidence, so it shares the result."""

    load: Callable[[], Frame]
    pose: Pose
    blanks: list[Frame] = field(default_factory=list)  # The frame and its repeats, with pixels that take no room.

    @classmethod
    def of(cls, frame: Frame, pose: Pose) -> Shot:
        return cls(lambda: frame, pose, [frame])

    def as_first(self) -> Shot:
        """Of a new view."""
        return replace(self, pose=replace(self.pose, method="first"))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.blanks[0].pixels.shape

    def without_pixels(self) -> Shot:
        return replace(self, load=partial(replace, self.blanks[0]))

    def frames(self) -> Iterator[Placed]:
        whole, repeated = self.load(), replace(self.pose, from_previous=np.eye(3))
        yield Placed(whole, self.pose)
        for blank in self.blanks[1:]:
            yield Placed(replace(blank, pixels=whole.pixels, missing=whole.missing), repeated)


class KeepShots(Stage[Placed, Shot]):
    name = "gather"

    def __init__(self, shop: Workshop, *, merge_repeats: bool) -> None:
        self._store, self._most_repeats = shop.store, _LONGEST_FREEZE * merge_repeats
        self._last: tuple[Shot, Frame] | None = None
        self.latency = 1

    def push(self, item: Placed) -> Iterator[Shot]:
        frame, pixels = item.frame, item.frame.pixels
        last = self._last
        if not (last and len(last[0].blanks) <= self._most_repeats and are_same(pixels, last[1].pixels)):
            yield from self.flush()
            last = self._last = Shot(self._store.keep(frame, pixels.nbytes), item.pose), frame
        last[0].blanks.append(frame.blank())

    def flush(self) -> Iterable[Shot]:
        return [self._last[0]] if self._last else ()
