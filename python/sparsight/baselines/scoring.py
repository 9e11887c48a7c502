"""What a comparison detector is: images on a scale of 0 to 255 in, one score map for each out."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from sparsight.base.arrays import Floats
from sparsight.base.frame import Frame
from sparsight.base.levels import Levels, measure_levels
from sparsight.base.options import require_positive
from sparsight.base.stage import Batches, Group, ParallelStage, Stage, Workshop
from sparsight.detection.relative import TargetImage

Scaled = tuple[Frame, Floats]

_FRAMES_FOR_LEVELS = 8


class ScoreMethod(ABC):
    def __post_init__(self) -> None:
        require_positive(self)

    @property
    def unit(self) -> int | None:
        """How many frames it takes at a time, if it needs no others."""
        return None

    def gather(self) -> Stage[Scaled, Group[Scaled]]:
        return Batches(self.unit or 1)

    @abstractmethod
    def scores(self, images: list[Floats], wanted: range) -> Iterable[Floats]: ...

    def stages(self, shop: Workshop) -> list[Stage[Any, Any]]:
        return [_Scale(), self.gather(), _Score(self, shop)]


class SingleFrameMethod(ScoreMethod):
    @property
    def unit(self) -> int:
        return 1

    @abstractmethod
    def score(self, image: Floats) -> Floats: ...

    def scores(self, images: list[Floats], wanted: range) -> Iterable[Floats]:
        return map(self.score, images)


class Neighbours[Item](Stage[Item, Group[Item]]):
    """Each item with those round it. There are fewer at the ends."""

    name = "gather"

    def __init__(self, before: int, after: int) -> None:
        self._past: deque[Item] = deque(maxlen=before)
        self._coming: deque[Item] = deque()
        self.latency = after

    def push(self, item: Item) -> Iterator[Group[Item]]:
        self._coming.append(item)
        return self.flush(self.latency)

    def flush(self, left: int = 0) -> Iterator[Group[Item]]:
        while len(self._coming) > left:
            yield Group([*self._past, *self._coming], range(len(self._past), len(self._past) + 1))
            self._past.append(self._coming.popleft())


class _Scale(Stage[Frame, Scaled]):
    name, latency = "score", _FRAMES_FOR_LEVELS - 1

    def __init__(self) -> None:
        self._held: deque[Frame] = deque()
        self._levels: Levels | None = None

    def push(self, item: Frame) -> Iterable[Scaled]:
        self._held.append(item)
        return self.flush() if self._levels or len(self._held) == _FRAMES_FOR_LEVELS else ()

    def flush(self) -> Iterator[Scaled]:
        while self._held:
            self._levels = self._levels or measure_levels([frame.pixels for frame in self._held])
            yield (frame := self._held.popleft()), self._levels.to_planes(frame.pixels)[0]


class _Score(ParallelStage[Group[Scaled], list[TargetImage], TargetImage]):
    name = "score"

    def __init__(self, method: ScoreMethod, shop: Workshop) -> None:
        super().__init__(shop.workers)
        self._method = method

    def work(self, item: Group[Scaled]) -> list[TargetImage]:
        maps = self._method.scores([image for _, image in item.members], item.wanted)
        return [TargetImage(item.members[at][0], scores) for at, scores in zip(item.wanted, maps, strict=True)]

    def deliver(self, work: list[TargetImage]) -> list[TargetImage]:
        return work
