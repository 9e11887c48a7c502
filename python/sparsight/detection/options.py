"""The options of `detect`, and its presets. docs/detect.md says what each does."""

from dataclasses import dataclass

from sparsight.errors import require, require_choice
from sparsight.memory import USUAL_GB

FEWEST_FRAMES = 3


@dataclass(frozen=True)
class DetectOptions:
    method: str = "lstt"  # Or a comparison method, which takes `threshold` alone of these.
    memory: float = USUAL_GB
    decision: str = "tracks"  # Or "relative": the paper's crop, Algorithm 1 and Eq. 19.
    window: int = 100  # L: the most frames in one tensor.
    band: int = 10  # r: image rows in one tensor.
    motion: str = "auto"
    sift_every: int = 200
    threshold: float = 0.5  # For the relative decision: a share of each frame's largest target value.
    weight: float = 1.0  # For the relative decision: lambda, as a multiple of Eq. 25's.
    # The rest serve the decision by tracks.
    sensitivity: float = 1.0
    polarity: str = "both"
    max_speed: float = 10.0  # Pixels a frame over the ground.
    span: int = 300  # The most frames that a window's background is drawn from.
    tensor: bool = True
    fixed_pattern: bool = True
    stripes: bool = True
    time_sums: bool = True
    imprints: bool = True
    large_spots: bool = True

    def __post_init__(self) -> None:
        require(0 < self.memory < 1e6, f"memory must be a positive number of gigabytes, not {self.memory}")
        require_choice("decision", self.decision, ("tracks", "relative"))
        require(self.window >= FEWEST_FRAMES, f"window must be at least {FEWEST_FRAMES} frames, not {self.window}")
        require(self.band >= 1, f"band must be at least 1 row, not {self.band}")
        require(0 < self.threshold <= 1, f"threshold must be above 0 and at most 1, not {self.threshold}")
        require(0 < self.weight <= 1000, f"weight must be above 0 and at most 1000, not {self.weight}")
        require(0 < self.sensitivity <= 100, f"sensitivity must be above 0 and at most 100, not {self.sensitivity}")
        require_choice("polarity", self.polarity, ("both", "bright", "dark"))
        require(0 < self.max_speed <= 1000, f"max_speed must be above 0 and at most 1000, not {self.max_speed}")
        require(self.span >= FEWEST_FRAMES, f"span must be at least {FEWEST_FRAMES} frames, not {self.span}")


PRESETS = {
    "default": DetectOptions(),
    "paper": DetectOptions(decision="relative", motion="translation", sift_every=50),
}
