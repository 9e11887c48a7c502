"""Tells a cut from a camera that is lost for a while."""

from collections import deque
from collections.abc import Iterable, Iterator

from sparsight.base.stage import Stage
from sparsight.motion.camera import PATIENCE
from sparsight.motion.shots import Shot

_HELD = 8  # Frames on each side that show the view to be well held.


def ends_a_view(methods: Iterable[str]) -> bool:
    """The first half of a cut, which is all that a live camera can wait for. `methods` are the latest poses'."""
    return [each == "lost" for each in methods][-_HELD - PATIENCE :] == [False] * _HELD + [True] * PATIENCE


class MarkCuts(Stage[Shot, Shot]):
    """At a cut, one view is well held, its key frame is then given up, and at once another view is well held.

    The first frame of the new view gets the method "first".
    """

    name, latency = "register", PATIENCE + _HELD

    def __init__(self) -> None:
        self._waiting: deque[Shot] = deque()
        self._lost: deque[bool] = deque(maxlen=self.latency + _HELD)

    def push(self, item: Shot) -> Iterator[Shot]:
        self._waiting.append(item)
        self._lost.append(item.pose.method == "lost")
        if len(self._waiting) == self.latency:
            shot = self._waiting.popleft()
            is_cut = list(self._lost) == [False] * _HELD + [True] * PATIENCE + [False] * _HELD
            yield shot.as_first() if is_cut else shot

    def flush(self) -> Iterator[Shot]:
        return iter(self._waiting)
