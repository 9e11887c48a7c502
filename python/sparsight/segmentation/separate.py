"""Splits one frame into background and foreground, given the model."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from sparsight._native import core
from sparsight.base.arrays import Array, Floats, Mask
from sparsight.base.levels import Picture
from sparsight.motion.view import Shake, View, steady, view_through
from sparsight.numerics.superpixels import grow_tree
from sparsight.numerics.tree import tree_prox
from sparsight.segmentation.model import WHOLE, BackgroundModel, Lighting, Part
from sparsight.segmentation.options import EvidenceOptions, LightOptions, MaskOptions, TreeOptions
from sparsight.segmentation.regions import CROWDED, Regions
from sparsight.segmentation.relight import relight
from sparsight.segmentation.shadows import HARD, remove_shadows
from sparsight.segmentation.stirring import stirred_parts

# Evidence is in units of the noise.
_SURE = 4.5  # A pixel that reaches this needs no group.
_FAINT, _BOLD = 2.6, 12.0  # The tree grows where a patch's mean reaches the first, and no pixel nearby the second.
_CAP = 8.0  # No pixel counts for more, so that a few wild ones cannot carry a group.
_PIXEL_THRESHOLD = 1.3
_QUIET = 8  # Levels of noise.
_GROUP_THRESHOLDS = np.array([0, 0.4, 0.4, 0.8], np.float32)  # By depth, times the root of the group's size.
_STEP, _COMPACTNESS = 10, 30.0  # A fixed step keeps small objects in large frames.
_REACH = 3  # Steps from a pixel, within which lies all that shapes its superpixel.
_LARGEST_HOLE = 0.01  # Of the frame.


class Separation(NamedTuple):
    """All in the background's coordinates."""

    view: View
    background: Floats
    mask: Mask
    regions: Regions | None = None  # Of the mask, with those that it has lost as clutter.
    evidence: Floats | None = None  # In units of the noise.

    def frame_mask(self) -> Mask:
        return self.view.shake.mask_in_frame(self.mask)


class Pieces(NamedTuple):
    """A frame that was separated only where it stirs."""

    view: View
    background: Callable[[Part], Floats]
    mask: Mask
    regions: list[tuple[Part, Regions]]

    def changed_and_plain(self) -> tuple[Mask, Mask]:
        """The mask with what it has lost as clutter, and with only what is an object whatever the noise."""
        changed, plain = self.mask.copy(), self.mask.copy()
        for part, regions in self.regions:
            changed[part], plain[part] = regions.changed, regions.plain_objects(trust_noise=False)
        return changed, plain


class Separator(ABC):
    """motion -> background -> evidence -> decision, for one frame."""

    reads: tuple[type, ...]
    options: MaskOptions

    def view(self, pixels: Array, model: BackgroundModel) -> View:
        return steady(Picture(pixels, model.levels), model.reference, self.options.motion, model.usual_quality)

    @abstractmethod
    def separate(self, view: View, model: BackgroundModel) -> Separation: ...

    def mask(self, view: View, model: BackgroundModel) -> Mask:
        """For a caller that needs nothing else."""
        return self.separate(view, model).mask

    def frame_background(self, model: BackgroundModel, shake: Shake, pixels: Array) -> Array:
        background = self.background(view_through(Picture(pixels, model.levels), shake), model)
        return shake.in_frame(model.levels.to_pixels(background, model.dtype), cv2.INTER_LINEAR)

    @abstractmethod
    def background(self, view: View, model: BackgroundModel) -> Floats: ...


@dataclass(frozen=True)
class ByEvidence(Separator):
    options: EvidenceOptions
    reads = (EvidenceOptions,)

    def background(self, view: View, model: BackgroundModel) -> Floats:
        return find_light(view, model, self.options).on(model.basis)

    def separate(self, view: View, model: BackgroundModel) -> Separation:
        found = self._sifted(self._changes(view, model, find_light(view, model, self.options), WHOLE), model, WHOLE)
        if found.regions and found.evidence is not None:  # Or the flow, in which leaves do move, would bring them back.
            found.evidence[found.regions.surely_background()] = 0
        return found

    def mask(self, view: View, model: BackgroundModel) -> Mask:
        return self.in_parts(view, model).mask

    def in_parts(self, view: View, model: BackgroundModel) -> Pieces:
        light, sensitivity = find_light(view, model, self.options), self.options.sensitivity
        limits = _SURE / sensitivity, _FAINT / sensitivity
        # Without the tidying, a single pixel counts.
        parts = stirred_parts(view.picture, model, light, *limits) if self.options.tidy else [WHOLE]
        changes, mask = [self._changes(view, model, light, part) for part in parts], np.zeros(model.shape, bool)
        is_crowded = sum(np.count_nonzero(each.mask) for each in changes) >= CROWDED * mask.size
        regions = []
        for part, each in zip(parts, changes, strict=True):
            sifted = each if is_crowded else self._sifted(each, model, part)
            mask[part] = sifted.mask
            regions += [(part, sifted.regions)] if sifted.regions else []
        return Pieces(view, partial(light.on, model.basis), mask, regions)

    def _changes(self, whole: View, model: BackgroundModel, light: Lighting, part: Part) -> Separation:
        options, background = self.options, light.on(model.basis, part)
        planes, noise = whole.picture.part(*part), np.ascontiguousarray(model.noise[:, *part])
        evidence = core.weigh_evidence(
            planes, background, noise, options.shadows and model.shadow != 0, options.outline
        )
        if whole.seen is not None:
            evidence *= whole.seen[part]
        evidence *= np.float32(options.sensitivity)
        mask = _decide(whole, part, evidence, noise, options)
        if options.shadows and model.shadow and model.shadow > HARD:
            changed = mask.copy()
            remove_shadows(planes, background, noise, mask, model.shadow)
            evidence[changed & ~mask] = 0
        mask = tidy(mask, math.prod(model.shape)) if options.tidy else mask
        return Separation(whole._replace(picture=Picture(planes)), background, mask, evidence=evidence)

    def _sifted(self, changes: Separation, model: BackgroundModel, part: Part) -> Separation:
        if not self.options.clutter:
            return changes
        images = changes.view.planes, changes.background, model.noise[:, *part], changes.mask
        regions = Regions(*images, frame_pixels=math.prod(model.shape))
        return changes._replace(mask=regions.possible_objects(), regions=regions)


def find_light(view: View, model: BackgroundModel, options: LightOptions) -> Lighting:
    lighting = model.fit_lighting(view.picture, view.seen) if options.rank else model.usual_lighting()
    return relight(view, model, lighting) if options.relight else lighting


def _decide(whole: View, part: Part, evidence: Floats, noise: Floats, options: TreeOptions) -> Mask:
    """What is sure by itself, and the support of the tree's proximal operator (Eq. 8) on what is faint and wide."""
    mask: Mask = evidence > _SURE
    if options.depth == 0 or not (faint := core.box_mean(np.minimum(evidence, _SURE), 15) > _FAINT).any():
        return mask
    faint &= noise[0] < _QUIET  # Leaves and waves change over whole groups too.
    faint &= cv2.dilate((evidence > _BOLD).view(np.uint8), np.ones((11, 11))) == 0
    left, top, width, height = cv2.boundingRect(faint.view(np.uint8))
    if width:
        # On the frame's own grid, so that the superpixels do not depend on how the parts were cut.
        corner = [(each.start or 0) for each in part]
        firsts = np.maximum((np.add(corner, (top, left)) // _STEP - _REACH) * _STEP, 0)
        ends = (np.add(corner, (top + height, left + width)) // _STEP + _REACH + 1) * _STEP
        colour = whole.picture.part(*map(slice, firsts, ends))
        if any(short := [-side % _STEP for side in colour.shape[1:]]):
            colour = np.pad(colour, [(0, 0), *((0, each) for each in short)], "edge")
        there, size = firsts - corner, colour.shape[1:]
        support = _support(colour, _cut(faint, there, size), _cut(evidence, there, size), options)
        mask |= _cut(support, -there, mask.shape)
    return mask


def _support(colour: Floats, wanted: Mask, evidence: Floats, options: TreeOptions) -> Mask:
    tree, support = grow_tree(colour, wanted, _STEP, _COMPACTNESS, options.depth), np.zeros(wanted.shape, bool)
    values = np.minimum(evidence.take(tree.pixels), _CAP)
    weights = _GROUP_THRESHOLDS[tree.depths] * tree.dual_sizes(options.norm)
    sparse = tree_prox(values, tree.parents, tree.owners, weights, leaf_weights=_PIXEL_THRESHOLD, norm=options.norm)
    support.ravel()[tree.pixels] = sparse > 0
    return support


def _cut(image: Array, corner: Array, shape: tuple[int, ...]) -> Array:
    """With zeros beyond the image."""
    result, (top, left) = np.zeros(shape, image.dtype), corner.tolist()
    shown = image[max(top, 0) : top + shape[0], max(left, 0) : left + shape[1]]
    result[max(-top, 0) :, max(-left, 0) :][: shown.shape[0], : shown.shape[1]] = shown
    return result


def tidy(mask: Mask, frame_pixels: int = 0) -> Mask:
    """Closes cracks, fills small holes and smooths the outline. `frame_pixels` is for a part of a frame."""
    image = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_CLOSE, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5)))
    contours, hierarchy = cv2.findContours(image, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for index in np.flatnonzero(hierarchy[0, :, 3] >= 0).tolist() if contours else ():
        if cv2.contourArea(contours[index]) < _LARGEST_HOLE * (frame_pixels or mask.size):
            cv2.fillPoly(image, [contours[index]], (1,))
    # A little under the majority, so that a person who is three pixels wide stays.
    return np.asarray(cv2.boxFilter(image, -1, (5, 5), normalize=False, borderType=cv2.BORDER_REPLICATE) > 10)
