"""Splits one frame into background and foreground, given the model."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from sparsight._native import core
from sparsight.base.arrays import Array, Floats, Mask
from sparsight.base.frame import Frame
from sparsight.base.stage import ParallelStage, Workshop
from sparsight.motion.view import Poses, Shake, View, steady, view_through
from sparsight.numerics.superpixels import grow_tree
from sparsight.numerics.tree import tree_prox
from sparsight.segmentation.model import BackgroundModel, Lighting
from sparsight.segmentation.options import EvidenceOptions, LightOptions, MaskOptions, TreeOptions
from sparsight.segmentation.relight import relight
from sparsight.segmentation.results import FrameSegmentation
from sparsight.segmentation.sampling import Modelled

# Evidence is in units of the noise.
_SEED = 4.5  # A superpixel is discarded unless one of its pixels reaches this.
_CAP = 8.0  # No pixel counts for more, so that a few wild ones cannot carry a group.
_PIXEL_THRESHOLD = 2.0
_GROUP_THRESHOLDS = np.array([0, 0.5, 0.5, 1.2], np.float32)  # By depth, times the root of the group's size.
_STEP, _COMPACTNESS = 10.0, 30.0  # A fixed step keeps small objects in large frames.
_LARGEST_HOLE = 0.01  # Of the frame.


class Explanation(NamedTuple):
    background: Floats  # In this frame's light.
    lighting: Lighting
    is_relit: bool


class Separation(NamedTuple):
    """All in the background's coordinates."""

    view: View
    background: Floats
    mask: Mask

    def frame_mask(self) -> Mask:
        # What touches the edge of the background is taken to go on beyond it.
        return self.view.shake.in_frame(self.mask.view(np.uint8), cv2.INTER_NEAREST).view(bool)


class Separator(ABC):
    """motion -> background -> evidence -> decision, for one frame."""

    reads: tuple[type, ...]
    options: MaskOptions

    def separate(self, pixels: Array, model: BackgroundModel) -> Separation:
        view = steady(model.levels.to_planes(pixels), model.reference, self.options.motion, model.usual_quality)
        background = self.background(view, model)
        mask = self.foreground(view, background, model)
        return Separation(view, background, _tidy(mask) if self.options.tidy else mask)

    def frame_background(self, model: BackgroundModel, shake: Shake, pixels: Array) -> Array:
        background = self.background(view_through(model.levels.to_planes(pixels), shake), model)
        return shake.in_frame(model.levels.to_pixels(background, model.dtype), cv2.INTER_LINEAR)

    @abstractmethod
    def background(self, view: View, model: BackgroundModel) -> Floats: ...

    @abstractmethod
    def foreground(self, view: View, background: Floats, model: BackgroundModel) -> Mask: ...


@dataclass(frozen=True)
class ByEvidence(Separator):
    options: EvidenceOptions
    reads = (EvidenceOptions,)

    def background(self, view: View, model: BackgroundModel) -> Floats:
        return explain(view, model, self.options).background

    def foreground(self, view: View, background: Floats, model: BackgroundModel) -> Mask:
        evidence = core.weigh_evidence(view.planes, background, model.noise, self.options.shadows, self.options.outline)
        if view.seen is not None:
            evidence *= view.seen
        return _decide(view.planes, evidence, self.options)


class Separate(ParallelStage[Modelled, tuple[Frame, BackgroundModel, Mask, Shake], FrameSegmentation]):
    name = "separate"

    def __init__(self, separator: Separator, shop: Workshop) -> None:
        super().__init__(shop.workers)
        self._separator, self.reads, self._poses = separator, separator.reads, Poses(separator.options.motion)

    def work(self, item: Modelled) -> tuple[Frame, BackgroundModel, Mask, Shake]:
        separation = self._separator.separate(item[0].pixels, item[1])
        return *item, separation.frame_mask(), separation.view.shake

    def deliver(self, work: tuple[Frame, BackgroundModel, Mask, Shake]) -> Iterable[FrameSegmentation]:
        frame, model, mask, shake = work
        background = partial(self._separator.frame_background, model, shake)
        return [FrameSegmentation(frame, mask, self._poses.next(shake, model.reference), model, background)]


def explain(view: View, model: BackgroundModel, options: LightOptions) -> Explanation:
    lighting = model.fit_lighting(view.planes, view.seen) if options.rank else model.usual_lighting()
    background = model.lit(lighting)
    relit = relight(view, background, model) if options.relight else None
    return Explanation(background if relit is None else relit, lighting, relit is not None)


def _decide(planes: Floats, evidence: Floats, options: TreeOptions) -> Mask:
    """The support of the tree's proximal operator (Eq. 8)."""
    seeds: Mask = evidence > _SEED / options.sensitivity
    if options.depth == 0:
        return seeds
    tree = grow_tree(planes, seeds, _STEP, _COMPACTNESS, options.depth)
    mask = np.zeros(evidence.shape, bool)
    if len(tree.pixels):
        values = np.minimum(evidence.ravel().take(tree.pixels) * options.sensitivity, _CAP)
        weights = _GROUP_THRESHOLDS[tree.depths] * tree.dual_sizes(options.norm)
        sparse = tree_prox(values, tree.parents, tree.owners, weights, leaf_weights=_PIXEL_THRESHOLD, norm=options.norm)
        mask.ravel()[tree.pixels] = sparse > 0
    return mask


def _tidy(mask: Mask) -> Mask:
    """Closes cracks, fills small holes and smooths the outline."""
    image = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_CLOSE, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5)))
    contours, hierarchy = cv2.findContours(image, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for index in np.flatnonzero(hierarchy[0, :, 3] >= 0).tolist() if contours else ():
        if cv2.contourArea(contours[index]) < _LARGEST_HOLE * mask.size:
            cv2.fillPoly(image, [contours[index]], (1,))
    # The median of a mask is the majority, which a box filter finds several times as fast.
    return np.asarray(cv2.boxFilter(image, -1, (5, 5), normalize=False, borderType=cv2.BORDER_REPLICATE) > 12)
