"""The options of `segment`, and its presets. docs/segment.md says what each does."""

from dataclasses import dataclass

from sparsight.errors import require, require_choice
from sparsight.memory import USUAL_GB
from sparsight.registration.camera import MOTIONS
from sparsight.segmentation.superpixels import DEPTH

_STARTS = {"robust": ("recurring", "median"), "alternating": ("tandem", "plain")}
_HIGHEST_RANK = 10


@dataclass(frozen=True)
class SegmentOptions:
    method: str = "dspss"  # Or a comparison method, which takes `max_speed` alone of these.
    memory: float = USUAL_GB
    sensitivity: float = 1.0
    max_speed: float = 30.0  # Pixels a frame, for linking objects.
    span: int = 3000  # The frames that one background is drawn from.
    fit: str = "robust"  # "robust" treats the foreground as missing; "alternating" is the paper's Eqs. 7 and 8.
    first_guess: str = "recurring"
    rank: int = 3  # 0 is one fixed image.
    motion: str = "affine"
    refine_motion: bool = False
    depth: int = DEPTH  # 0 is pixels alone.
    norm: str = "l2"
    tidy: bool = True
    # These four serve the robust fit only.
    ghosts: bool = True
    shadows: bool = True
    relight: bool = True
    outline: bool = True

    def __post_init__(self) -> None:
        require(0 < self.memory < 1e6, f"memory must be a positive number of gigabytes, not {self.memory}")
        require(0 < self.sensitivity <= 100, f"sensitivity must be above 0 and at most 100, not {self.sensitivity}")
        require(0 < self.max_speed <= 1000, f"max_speed must be above 0 and at most 1000, not {self.max_speed}")
        require(self.span >= 3, f"span must be at least 3 frames, not {self.span}")
        require_choice("fit", self.fit, _STARTS)
        require_choice(f"first_guess, for the {self.fit} fit,", self.first_guess, _STARTS[self.fit])
        require_choice("rank", self.rank, range(self.fit == "alternating", _HIGHEST_RANK + 1))
        require_choice("motion", self.motion, ("none", *MOTIONS))
        require_choice("depth", self.depth, range(DEPTH + 1))
        require_choice("norm", self.norm, ("l2", "max"))


PRESETS = {
    "default": SegmentOptions(),
    "paper": SegmentOptions(fit="alternating", first_guess="tandem", rank=1, refine_motion=True, tidy=False),
}
