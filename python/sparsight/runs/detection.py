"""The stages of `detect`."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sparsight.base.arrays import Array
from sparsight.base.errors import require, require_choice
from sparsight.base.frame import Frame
from sparsight.base.stage import Batches, Stage, Workshop
from sparsight.baselines.detectors import DETECTORS
from sparsight.detection.background import SubtractLowRank, SubtractMedian
from sparsight.detection.candidates import FindObjects
from sparsight.detection.linking import LinkAtOnce, LinkCandidates
from sparsight.detection.live import LearnAndFind
from sparsight.detection.options import PRESETS, DetectOptions
from sparsight.detection.paper import DecomposeCrops
from sparsight.detection.relative import CutAtShare
from sparsight.detection.results import IMAGES
from sparsight.io.source import FrameSource
from sparsight.motion.camera import FollowCamera, FollowCameraAtOnce
from sparsight.motion.canvas import CutCanvases
from sparsight.motion.cuts import MarkCuts
from sparsight.motion.options import FEWEST_FRAMES
from sparsight.motion.shots import KeepShots
from sparsight.runs.plan import Plan, Stages

_FRAMES_REUSED, _MOST_REUSED = 12, 31 * 2**20  # The second is in bytes.


@dataclass(frozen=True)
class DetectPlan(Plan[DetectOptions]):
    images: tuple[str, ...] = ()

    job, presets, methods, is_grey, working_bytes = "detect", PRESETS, DETECTORS, True, (65, 40)

    def stages(self, source: FrameSource, shop: Workshop) -> Stages:
        options, images = self.options, self.images
        if self.method:
            return [*self.method.stages(shop), CutAtShare(options, images)]
        motion: Stages = [RequireSequence(source), FollowCamera(options, shop)]
        if options.decision == "relative":
            return [
                *motion,
                KeepShots(shop, merge_repeats=False),
                Batches(options.window),
                DecomposeCrops(options, images, shop),
                CutAtShare(options, images),
            ]
        return [
            *motion,
            KeepShots(shop, merge_repeats=True),
            MarkCuts(),
            CutCanvases(options),
            SubtractMedian(options, shop),
            *[SubtractLowRank(options, shop)] * options.tensor,
            FindObjects(options, images, shop),
            LinkCandidates(options, max(options.span, options.window)),
        ]

    def equip(self, shop: Workshop, pixels: Array) -> None:
        super().equip(shop, pixels)
        # Once glibc has seen a block this large go, it keeps smaller ones for reuse. New pages add a tenth to a run.
        np.empty(min(_FRAMES_REUSED * 4 * pixels.size, _MOST_REUSED), np.uint8)

    def acting(self) -> set[str]:
        choices = set() if self.method else {"decision"} | ({"tensor"} if self.options.decision == "tracks" else set())
        return super().acting() | choices

    def __post_init__(self) -> None:
        for name in self.images:
            require_choice("each of images", name, [each for each in IMAGES if each != "background" or not self.method])


class CandidatesPlan(DetectPlan):
    """The default's stages, up to the linking."""

    def stages(self, source: FrameSource, shop: Workshop) -> Stages:
        is_default = not self.method and self.options.decision == "tracks"
        require(is_default, "only the default method has candidates; detect gives the others' detections unlinked")
        return super().stages(source, shop)[:-1]

    def describe(self) -> str:
        return "find_candidates"


class LiveDetectPlan(DetectPlan):
    """From past frames alone."""

    def stages(self, source: FrameSource, shop: Workshop) -> Stages:
        require(not self.method and self.options.decision == "tracks", "only the default method runs on a live camera")
        return [FollowCameraAtOnce(self.options, shop), LearnAndFind(self.options), LinkAtOnce(self.options)]

    def acting(self) -> set[str]:
        return super().acting() - {"tensor", "memory"}

    def describe(self) -> str:
        return "detect on a live camera"


class RequireSequence(Stage[Frame, Frame]):
    name = "read"

    def __init__(self, source: FrameSource) -> None:
        self._source, self._count = source, 0

    def push(self, item: Frame) -> Iterable[Frame]:
        self._count += 1
        return [item]

    def flush(self) -> Iterable[Frame]:
        enough = self._count >= FEWEST_FRAMES
        require(enough, f"{self._source.name} has {self._count} frames; detect needs at least {FEWEST_FRAMES}")
        return ()
