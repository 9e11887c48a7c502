"""Splits one frame into background and foreground, given the model."""

from typing import NamedTuple

import cv2
import numpy as np

from sparsight._native import core
from sparsight.arrays import Array, Floats, Mask
from sparsight.segmentation.model import BackgroundModel, Lighting
from sparsight.segmentation.options import SegmentOptions
from sparsight.segmentation.paper import alternate
from sparsight.segmentation.relight import relight
from sparsight.segmentation.steady import View, steady
from sparsight.segmentation.superpixels import grow_tree
from sparsight.tree import tree_prox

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

    def frame_background(self, model: BackgroundModel) -> Array:
        return self.view.in_frame(model.levels.to_pixels(self.background, model.dtype), cv2.INTER_LINEAR)

    def frame_mask(self) -> Mask:
        # What touches the edge of the background is taken to go on beyond it.
        return self.view.in_frame(self.mask.view(np.uint8), cv2.INTER_NEAREST).view(bool)


def separate(pixels: Array, model: BackgroundModel, options: SegmentOptions) -> Separation:
    planes = model.levels.to_planes(pixels)
    view = steady(planes, model.reference, options.motion, model.usual_quality)
    if options.fit == "alternating":
        background, sparse = alternate(view, model.basis, options)
        mask = np.asarray(sparse.any(axis=0))
    else:
        background = explain(view, model, options).background
        evidence = core.weigh_evidence(view.planes, background, model.noise, options.shadows, options.outline)
        if view.seen is not None:
            evidence *= view.seen
        mask = _decide(view.planes, evidence, options)
    return Separation(view, background, _tidy(mask) if options.tidy else mask)


def explain(view: View, model: BackgroundModel, options: SegmentOptions) -> Explanation:
    lighting = model.fit_lighting(view.planes, view.seen) if options.rank else model.usual_lighting()
    background = model.lit(lighting)
    relit = relight(view, background, model) if options.relight else None
    return Explanation(background if relit is None else relit, lighting, relit is not None)


def _decide(planes: Floats, evidence: Floats, options: SegmentOptions) -> Mask:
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
