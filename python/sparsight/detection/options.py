"""The options of `detect`, by the stage that reads them, and its presets."""

from dataclasses import dataclass

from sparsight.base.options import MemoryOptions, Options, option
from sparsight.motion.options import CameraOptions, CanvasOptions, WindowOptions
from sparsight.tracking.options import TrackOptions


@dataclass(frozen=True, kw_only=True)
class SensorOptions(Options):
    fixed_pattern: bool = option(True, "Take out the sensor's fixed pattern and stuck pixels.", flag=None)
    stripes: bool = option(True, "Take out column and row stripes.", flag=None)


@dataclass(frozen=True, kw_only=True)
class TensorOptions(Options):
    band: int = option(10, "Image rows in one tensor.", least=1)


@dataclass(frozen=True, kw_only=True)
class LoneOptions(SensorOptions):
    imprints: bool = option(True, "Hold lone objects out of the background, to follow what hovers or rests.", flag=None)


@dataclass(frozen=True, kw_only=True)
class FrameSpotOptions(Options):
    polarity: str = option("both", "Which targets to report.", choices=("both", "bright", "dark"))
    large_spots: bool = option(True, "Also look for objects of more than a few pixels.", flag=None)
    displaced: bool = option(True, "Discount what a shift or a relighting of the background explains.", flag=None)


@dataclass(frozen=True, kw_only=True)
class SpotOptions(FrameSpotOptions):
    time_sums: bool = option(True, "Also sum fifteen frames along velocities, for faint targets.", flag=None)


@dataclass(frozen=True, kw_only=True)
class LinkOptions(TrackOptions):
    sensitivity: float = option(1.0, "2 finds targets of half the score, and more clutter.", most=100)


@dataclass(frozen=True, kw_only=True)
class PaperOptions(TensorOptions, WindowOptions):
    weight: float = option(1.0, "For the paper preset: lambda, as a multiple of Eq. 25's.", most=1000, flag=None)


@dataclass(frozen=True, kw_only=True)
class CutOptions(Options):
    threshold: float = option(0.5, "For the paper preset and other methods: a share of each frame's maximum.", most=1)


@dataclass(frozen=True, kw_only=True)
class DetectOptions(
    MemoryOptions, CutOptions, PaperOptions, CameraOptions, CanvasOptions, LoneOptions, LinkOptions, SpotOptions
):
    """The options of `detect` as one object. Those that differ from the defaults change the preset."""

    method: str = option("lstt", "Or a comparison method: tophat, lcm, mpcm, ipi, pstnn, tcf, stlcf or mslstipt.")
    decision: str = option(
        "tracks", "Relative is the paper's crop, Algorithm 1 and Eq. 19.", choices=("tracks", "relative"), flag=None
    )
    tensor: bool = option(True, "Add the tensor solver's low-rank part to the median background.", flag=None)


PRESETS = {
    "default": DetectOptions(),
    "paper": DetectOptions(decision="relative", motion="translation", sift_every=50),
}
