"""The stages of `segment`."""

import os
from dataclasses import dataclass
from functools import partial
from typing import Any

from sparsight.base.errors import require
from sparsight.base.lazy import lazy
from sparsight.base.options import changes, names_of
from sparsight.base.stage import Workshop
from sparsight.baselines.subtractors import SUBTRACTORS
from sparsight.io.frames import Source, open_frames
from sparsight.io.source import FrameSource
from sparsight.runs.plan import Plan, Stages
from sparsight.segmentation.drifting import SeparateByFlow
from sparsight.segmentation.fitting import Fitter
from sparsight.segmentation.live import LearnAndSeparate
from sparsight.segmentation.masking import Separate
from sparsight.segmentation.model import BackgroundModel
from sparsight.segmentation.objects import TrackAtOnce, TrackObjects
from sparsight.segmentation.options import PRESETS, SegmentOptions
from sparsight.segmentation.paper import AlternatingFit, ByAlternation
from sparsight.segmentation.robust import RobustFit
from sparsight.segmentation.sampling import (
    FrozenBackground,
    HeldBackground,
    ScoutedBackground,
    fit_whole,
)
from sparsight.segmentation.separate import ByEvidence

Model = BackgroundModel | str | os.PathLike[str]


@dataclass(frozen=True)
class SegmentPlan(Plan[SegmentOptions]):
    model: Model | None = None
    tracks: bool = False
    gives_backgrounds: bool = False  # Of any frame, and not only the last.

    job, presets, methods, is_grey, working_bytes = "segment", PRESETS, SUBTRACTORS, False, (30, 24)

    def stages(self, source: FrameSource, shop: Workshop) -> Stages:
        options = self.options
        objects: Stages = [TrackObjects(options, shop)] if self.tracks else []
        if self.method:
            return [self.method.stage(shop, self.gives_backgrounds), *objects]
        sampled = ScoutedBackground if source.can_reread else HeldBackground
        is_robust = options.fit == "robust"
        has_flow = is_robust and not self.frozen
        return [
            FrozenBackground(self.frozen, source) if self.frozen else sampled(options, self.fitter(shop), source, shop),
            Separate(ByEvidence(options) if is_robust else ByAlternation(options), shop, has_flow and options.carry),
            *[SeparateByFlow(options, shop)] * has_flow,
            *objects,
        ]

    def fitter(self, shop: Workshop) -> Fitter:
        return RobustFit(self.options, shop) if self.options.fit == "robust" else AlternatingFit(self.options, shop)

    @lazy
    def frozen(self) -> BackgroundModel | None:
        return BackgroundModel.load(self.model) if isinstance(self.model, str | os.PathLike) else self.model

    def acting(self) -> set[str]:
        require(not (self.model and self.method), f"{self.options.method} cannot use a saved background")
        # The fit must be named with its first guess. Without a fit, a rank only says whether the light is followed.
        choices = set() if self.method else {"fit", "first_guess"} if self.options.fit != "robust" else {"fit"}
        return (super().acting() | choices) - ({"rank"} if self.model and self.options.rank else set())

    def describe(self) -> str:
        return (
            super().describe() + " and a saved background" * bool(self.model) + ", without objects" * (not self.tracks)
        )

    def record(self) -> dict[str, Any]:
        return super().record() | {"model": self.model and ("given" if self.model is self.frozen else str(self.model))}


class FitPlan(SegmentPlan):
    """One background from samples over all the footage."""

    def fit(self, footage: Source) -> BackgroundModel:
        source, shop = open_frames(footage, **changes(self.reading)), Workshop()
        with shop.workers:
            return fit_whole(self.fitter(shop), source, shop, partial(self.equip, shop))

    def acting(self) -> set[str]:
        return names_of(*self.fitter(Workshop()).reads) | {"fit", "memory"}

    def describe(self) -> str:
        return "fit_background"


class LivePlan(SegmentPlan):
    """From past frames alone."""

    def stage(self) -> LearnAndSeparate:
        return LearnAndSeparate(self.options, self.frozen)

    def acting(self) -> set[str]:
        return names_of(*LearnAndSeparate.reads) - ({"rank"} if self.options.rank else set())

    def describe(self) -> str:
        return "BackgroundSubtractor"


class LiveSegmentPlan(LivePlan):
    """With tracks."""

    def stages(self, source: FrameSource, shop: Workshop) -> Stages:
        require(not self.method and self.options.fit == "robust", "only the default method runs on a live camera")
        return [self.stage(), TrackAtOnce(self.options)]

    def acting(self) -> set[str]:
        return super().acting() | names_of(*TrackAtOnce.reads)

    def describe(self) -> str:
        return "segment on a live camera"
