"""The options of `detect`, and its presets."""

from dataclasses import dataclass

from sparsight.errors import require

FEWEST_FRAMES = 3


@dataclass(frozen=True)
class DetectOptions:
    window: int = 100  # L: frames in one tensor.
    band: int = 10  # r: image rows in one tensor.
    motion: str = "translation"
    sift_every: int = 50
    threshold: float = 0.5  # delta of Eq. 19: a share of each frame's largest target value.

    def __post_init__(self) -> None:
        require(self.window >= FEWEST_FRAMES, f"window must be at least {FEWEST_FRAMES} frames, not {self.window}")
        require(self.band >= 1, f"band must be at least 1 row, not {self.band}")
        require(0 < self.threshold <= 1, f"threshold must be above 0 and at most 1, not {self.threshold}")


PRESETS = {"default": DetectOptions(), "paper": DetectOptions()}
