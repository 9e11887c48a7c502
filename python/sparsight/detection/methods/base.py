"""What a comparison method is: images on a scale of 0 to 255 in, one score map for each out."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator

from sparsight.arrays import Floats
from sparsight.methods import require_positive
from sparsight.threads import Workers


class ScoreMethod(ABC):
    def __post_init__(self) -> None:
        require_positive(self)

    @property
    def unit(self) -> int | None:
        """How many frames it takes at a time, if it needs no others."""
        return None

    @abstractmethod
    def scores(self, images: Iterable[Floats], workers: Workers) -> Iterator[Floats]: ...


class SingleFrameMethod(ScoreMethod):
    @property
    def unit(self) -> int:
        return 1

    @abstractmethod
    def score(self, image: Floats) -> Floats: ...

    def scores(self, images: Iterable[Floats], workers: Workers) -> Iterator[Floats]:
        return workers.map(self.score, images)
