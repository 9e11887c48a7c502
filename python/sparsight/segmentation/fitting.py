"""What the two ways to fit a background share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from sparsight.base.arrays import Array
from sparsight.base.levels import Levels, measure_levels
from sparsight.motion.view import Shake
from sparsight.segmentation.model import BackgroundModel

Sample = Callable[[], Array]

LASTING_FRAMES = 150  # In fewer, a slow object may never leave its place.


class Fitter(ABC):
    reads: tuple[type, ...]
    follows_the_camera = False  # Then it takes samples with their `places` on a canvas.

    @abstractmethod
    def fit(self, samples: Sequence[Sample], frames: int, places: Sequence[Shake] = ()) -> BackgroundModel:
        """The samples are spread over so many `frames`."""


def levels_of(samples: Sequence[Sample]) -> Levels:
    return measure_levels([sample() for sample in samples[:: 1 + len(samples) // 8]])
