"""Splits one frame into background and foreground, given the model."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from sparsight._native import core
from sparsight.base.arrays import Array, Floats, Mask
from sparsight.motion.view import Shake, View, steady, view_through
from sparsight.numerics.superpixels import grow_tree
from sparsight.numerics.tree import tree_prox
from sparsight.segmentation.model import BackgroundModel, Lighting
from sparsight.segmentation.options import EvidenceOptions, LightOptions, MaskOptions, TreeOptions
from sparsight.segmentation.regions import Regions
from sparsight.segmentation.relight import relight
from sparsight.segmentation.shadows import HARD, remove_shadows

# Evidence is in units of the noise.
_SURE = 4.5  # A pixel that reaches this needs no group.
_FAINT, _BOLD = 2.6, 12.0  # The tree grows where a patch's mean reaches the first, and no pixel nearby the second.
_CAP = 8.0  # No pixel counts for more, so that a few wild ones cannot carry a group.
_PIXEL_THRESHOLD = 1.3
_QUIET = 8  # Levels of noise.
_GROUP_THRESHOLDS = np.array([0, 0.4, 0.4, 0.8], np.float32)  # By depth, times the root of the group's size.
_STEP, _COMPACTNESS = 10.0, 30.0  # A fixed step keeps small objects in large frames.
_LARGEST_HOLE = 0.01  # Of the frame.


class Explanation(NamedTuple):
    background: Floats  # In this frame's light.
    lighting: Lighting


class Separation(NamedTuple):
    """All in the background's coordinates."""

    view: View
    background: Floats
    mask: Mask
    regions: Regions | None = None  # Of the mask, with those that it has lost as clutter.
    evidence: Floats | None = None  # In units of the noise.

    def frame_mask(self) -> Mask:
        return self.view.shake.mask_in_frame(self.mask)


class Separator(ABC):
    """motion -> background -> evidence -> decision, for one frame."""

    reads: tuple[type, ...]
    options: MaskOptions

    def view(self, pixels: Array, model: BackgroundModel) -> View:
        return steady(model.levels.to_planes(pixels), model.reference, self.options.motion, model.usual_quality)

    def separate(self, view: View, model: BackgroundModel) -> Separation:
        separation = self.foreground(view, self.background(view, model), model)
        return self.sifted(separation._replace(mask=tidy(separation.mask)) if self.options.tidy else separation, model)

    def sifted(self, separation: Separation, model: BackgroundModel) -> Separation:
        return separation

    def frame_background(self, model: BackgroundModel, shake: Shake, pixels: Array) -> Array:
        background = self.background(view_through(model.levels.to_planes(pixels), shake), model)
        return shake.in_frame(model.levels.to_pixels(background, model.dtype), cv2.INTER_LINEAR)

    @abstractmethod
    def background(self, view: View, model: BackgroundModel) -> Floats: ...

    @abstractmethod
    def foreground(self, view: View, background: Floats, model: BackgroundModel) -> Separation: ...


@dataclass(frozen=True)
class ByEvidence(Separator):
    options: EvidenceOptions
    reads = (EvidenceOptions,)

    def background(self, view: View, model: BackgroundModel) -> Floats:
        return explain(view, model, self.options).background

    def sifted(self, separation: Separation, model: BackgroundModel) -> Separation:
        if not self.options.clutter:
            return separation
        regions = Regions(separation.view.planes, separation.background, model.noise, separation.mask)
        return separation._replace(mask=regions.possible_objects(), regions=regions)

    def foreground(self, view: View, background: Floats, model: BackgroundModel) -> Separation:
        options, noise = self.options, model.noise
        evidence = core.weigh_evidence(
            view.planes, background, noise, options.shadows and model.shadow != 0, options.outline
        )
        if view.seen is not None:
            evidence *= view.seen
        evidence *= np.float32(options.sensitivity)
        mask = _decide(view.planes, evidence, noise, options)
        if options.shadows and model.shadow and model.shadow > HARD:
            changed = mask.copy()
            remove_shadows(view.planes, background, noise, mask, model.shadow)
            evidence[changed & ~mask] = 0
        return Separation(view, background, mask, evidence=evidence)


def explain(view: View, model: BackgroundModel, options: LightOptions) -> Explanation:
    lighting = model.fit_lighting(view.planes, view.seen) if options.rank else model.usual_lighting()
    background = model.lit(lighting)
    if options.relight:
        background = relight(view, background, model)
    return Explanation(background, lighting)


def _decide(planes: Floats, evidence: Floats, noise: Floats, options: TreeOptions) -> Mask:
    """What is sure by itself, and the support of the tree's proximal operator (Eq. 8) on what is faint and wide."""
    mask: Mask = evidence > _SURE
    if options.depth == 0 or not (faint := cv2.blur(np.minimum(evidence, _SURE), (15, 15)) > _FAINT).any():
        return mask
    faint &= noise[0] < _QUIET  # Leaves and waves change over whole groups too.
    faint &= cv2.dilate((evidence > _BOLD).view(np.uint8), np.ones((11, 11))) == 0
    if faint.any():
        tree = grow_tree(planes, faint, _STEP, _COMPACTNESS, options.depth)
        values = np.minimum(evidence.ravel().take(tree.pixels), _CAP)
        weights = _GROUP_THRESHOLDS[tree.depths] * tree.dual_sizes(options.norm)
        sparse = tree_prox(values, tree.parents, tree.owners, weights, leaf_weights=_PIXEL_THRESHOLD, norm=options.norm)
        mask.ravel()[tree.pixels] |= sparse > 0
    return mask


def tidy(mask: Mask) -> Mask:
    """Closes cracks, fills small holes and smooths the outline."""
    image = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_CLOSE, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5)))
    contours, hierarchy = cv2.findContours(image, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for index in np.flatnonzero(hierarchy[0, :, 3] >= 0).tolist() if contours else ():
        if cv2.contourArea(contours[index]) < _LARGEST_HOLE * mask.size:
            cv2.fillPoly(image, [contours[index]], (1,))
    # A little under the majority, so that a person who is three pixels wide stays.
    return np.asarray(cv2.boxFilter(image, -1, (5, 5), normalize=False, borderType=cv2.BORDER_REPLICATE) > 10)
