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
from sparsight.segmentation.groups import FAINT, SURE, decide
from sparsight.segmentation.model import WHOLE, BackgroundModel, Lighting, Part
from sparsight.segmentation.options import EvidenceOptions, LightOptions, MaskOptions
from sparsight.segmentation.regions import CROWDED, Regions
from sparsight.segmentation.relight import relight
from sparsight.segmentation.shadows import HARD, remove_shadows
from sparsight.segmentation.stirring import stirred_parts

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
        limits = SURE / sensitivity, FAINT / sensitivity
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
        mask = decide(whole, part, evidence, noise, options)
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


def tidy(mask: Mask, frame_pixels: int = 0) -> Mask:
    """Closes cracks, fills small holes and smooths the outline. `frame_pixels` is for a part of a frame."""
    image = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_CLOSE, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5)))
    contours, hierarchy = cv2.findContours(image, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for index in np.flatnonzero(hierarchy[0, :, 3] >= 0).tolist() if contours else ():
        if cv2.contourArea(contours[index]) < _LARGEST_HOLE * (frame_pixels or mask.size):
            cv2.fillPoly(image, [contours[index]], (1,))
    # A little under the majority, so that a person who is three pixels wide stays.
    return np.asarray(cv2.boxFilter(image, -1, (5, 5), normalize=False, borderType=cv2.BORDER_REPLICATE) > 10)
