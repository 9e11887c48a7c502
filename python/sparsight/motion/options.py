"""The options of following a camera."""

from dataclasses import dataclass

from sparsight.base.options import Options, option

FEWEST_FRAMES = 3
MOTIONS = ("translation", "affine", "homography")


@dataclass(frozen=True, kw_only=True)
class MotionOptions(Options):
    motion: str = option(
        "auto",
        "How the camera moves. Auto takes a homography where it clearly fits better.",
        choices=("auto", *MOTIONS),
    )


@dataclass(frozen=True, kw_only=True)
class CameraOptions(MotionOptions):
    sift_every: int = option(200, "Every Nth frame is matched by SIFT.", least=1)


@dataclass(frozen=True, kw_only=True)
class WindowOptions(Options):
    window: int = option(100, "The most frames in one tensor.", least=FEWEST_FRAMES)


@dataclass(frozen=True, kw_only=True)
class SpanOptions(Options):
    span: int = option(300, "The most frames that a background is drawn from.", least=FEWEST_FRAMES)


@dataclass(frozen=True, kw_only=True)
class CanvasOptions(SpanOptions, WindowOptions):
    pass
