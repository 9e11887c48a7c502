"""The options of `segment`, by the stage that reads them, and its presets."""

from dataclasses import dataclass

from sparsight.base.errors import require_choice
from sparsight.base.options import MemoryOptions, Options, option
from sparsight.motion.options import MOTIONS
from sparsight.numerics.superpixels import DEPTH
from sparsight.tracking.options import TrackOptions

_STARTS = {"robust": ("recurring", "median"), "alternating": ("tandem", "plain")}


@dataclass(frozen=True, kw_only=True)
class ViewOptions(Options):
    motion: str = option("affine", "How the camera shakes.", choices=("none", *MOTIONS))


@dataclass(frozen=True, kw_only=True)
class TreeOptions(ViewOptions):
    sensitivity: float = option(1.0, "2 finds objects of half the contrast.", most=100)
    depth: int = option(DEPTH, "Levels of superpixels. 0 is pixels alone.", choices=range(DEPTH + 1), flag=None)
    norm: str = option("l2", "Of the tree's groups.", choices=("l2", "max"))


@dataclass(frozen=True, kw_only=True)
class MaskOptions(TreeOptions):
    tidy: bool = option(True, "Close cracks, fill small holes and smooth the outline.", flag=None)


@dataclass(frozen=True, kw_only=True)
class RankOptions(ViewOptions):
    rank: int = option(3, "Basis images in the background. 0 is one fixed image.", choices=range(11))


@dataclass(frozen=True, kw_only=True)
class LightOptions(RankOptions):
    relight: bool = option(True, "Follow a light that the basis has not seen.", flag=None)


@dataclass(frozen=True, kw_only=True)
class ClutterOptions(Options):
    clutter: bool = option(True, "Take leaves, water, clouds and patches of light for background.", flag=None)


@dataclass(frozen=True, kw_only=True)
class EvidenceOptions(LightOptions, MaskOptions, ClutterOptions):
    shadows: bool = option(True, "Take soft shadows for background.")
    outline: bool = option(True, "Discount the blur round an outline.", flag=None)


@dataclass(frozen=True, kw_only=True)
class FlowOptions(MaskOptions):
    carry: bool = option(True, "In brief footage, carry faint evidence from frame to frame along the flow.", flag=None)


@dataclass(frozen=True, kw_only=True)
class GhostOptions(Options):
    ghosts: bool = option(True, "Keep an object that stood still for long out of the background.", flag=None)


@dataclass(frozen=True, kw_only=True)
class FitOptions(RankOptions):
    first_guess: str = option("recurring", "Or median; for the alternating fit, tandem or plain.", flag=None)
    refine_motion: bool = option(False, "Align the samples again in each round of the fit.", flag=None)


@dataclass(frozen=True, kw_only=True)
class RobustFitOptions(FitOptions, LightOptions, GhostOptions, ClutterOptions):
    pass


@dataclass(frozen=True, kw_only=True)
class AlternatingFitOptions(FitOptions, TreeOptions):
    pass


@dataclass(frozen=True, kw_only=True)
class SpanOptions(Options):
    span: int = option(3000, "The frames that one background is drawn from.", least=3)


@dataclass(frozen=True, kw_only=True)
class SegmentOptions(
    MemoryOptions, SpanOptions, TrackOptions, RobustFitOptions, AlternatingFitOptions, EvidenceOptions, FlowOptions
):
    """The options of `segment` as one object. Those that differ from the defaults change the preset."""

    method: str = option("dspss", "Or a comparison method: pcp, godec, mog2 or knn.")
    fit: str = option(
        "robust", "Robust takes the foreground as missing; alternating is the paper's.", choices=_STARTS, flag=None
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice(f"first_guess, for the {self.fit} fit,", self.first_guess, _STARTS[self.fit])
        require_choice(f"rank, for the {self.fit} fit,", self.rank, range(self.fit == "alternating", 11))

    def idle(self) -> set[str]:
        return {"norm"} if self.depth == 0 else set()


PRESETS = {
    "default": SegmentOptions(),
    "paper": SegmentOptions(fit="alternating", first_guess="tandem", rank=1, refine_motion=True, tidy=False),
}
