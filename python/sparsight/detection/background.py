"""A window's background on its canvas: the temporal median, plus what the tensor solver finds to be of low rank."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import cv2
import numpy as np

from sparsight._native import core
from sparsight.base.arrays import Array, Floats
from sparsight.base.pixels import quantum_of, sample_values
from sparsight.base.stage import Stage, Workshop
from sparsight.base.store import Stack
from sparsight.detection.lone import without_lingerers, without_lone_objects
from sparsight.detection.noise import NEAR, WIDE, plausible, reach_of
from sparsight.detection.options import LoneOptions, TensorOptions
from sparsight.detection.scales import filter_background, wide_median
from sparsight.motion.canvas import Canvas, Placement
from sparsight.motion.geometry import resample, warp
from sparsight.motion.overlay import find_overlay
from sparsight.motion.sensor import MAD_TO_SIGMA, Pattern, find_pattern
from sparsight.numerics.bands import for_each_band
from sparsight.numerics.over_time import temporal_median, temporal_quantiles
from sparsight.numerics.tensor import psvt

_LEAST_SAMPLES = 3
_EXTREMES = 0.05, 0.95  # The shares of the samples at which the ground may still show under a target.
_EDGE = 0.5  # The outermost pixels of a sensor are unlike the others, and cannot be interpolated well.
_FINEST_QUANTUM = 1e-4  # Of the range, for data with no steps of its own.
_LEAST_SIGMA = 0.5  # Quanta.
_SPOT_SIGMAS = 5
_SWAY = 1.5  # How far the smoothed remainder may pass the structure that sways.
_THRESHOLD = 0.7  # Of the largest singular value that noise alone would have.
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Remainder(NamedTuple):
    """Frames less their background, in quanta, on the canvas."""

    canvas: Canvas
    values: Stack  # (frames, rows, columns), 0 where nothing is known.
    seen: Stack  # The same, as 0 or 1 in bytes.
    base: Floats  # The median that was taken off.
    held_out: Floats  # The lone objects that it lacks, and that the values therefore hold.
    aligner: _Aligner
    sigma: float  # The usual noise.
    has_stripes: bool  # They are taken out.

    def of_another(self, placement: Placement) -> Remainder:
        """A later frame, less the same background."""
        values, seen = self.aligner.less(self.base, placement)
        if self.has_stripes:
            _unstripe(values, seen, self.sigma)
        canvas = self.canvas._replace(members=[placement], is_still=self.canvas.is_still and placement.is_unmoved)
        return self._replace(canvas=canvas, values=values[None], seen=seen[None])


class _Aligner:
    """Brings frames to the canvas, in quanta and about zero, so that type, gain and offset make no difference."""

    def __init__(self, canvas: Canvas) -> None:
        self.canvas = canvas
        values = sample_values([each.shot.load().pixels for each in canvas.samples[:: 1 + len(canvas.samples) // 8]])
        self._level = float(np.partition(values, len(values) // 2)[len(values) // 2])
        self.quantum = max(quantum_of(values), _FINEST_QUANTUM * float(np.ptp(np.percentile(values, [0.1, 99.9]))))
        self.pattern: Pattern | None = None
        self._drawn = None if canvas.is_still else find_overlay(canvas)

    def in_quanta(self, pixels: Array) -> Floats:
        image: Floats = core.to_planes(pixels, 1, 1 / self.quantum, self._level)[0]
        return image

    def align(self, placement: Placement, base: Floats | None) -> Floats:
        frame, to_frame = placement.shot.load(), placement.to_frame
        image = self.in_quanta(frame.pixels)
        if not (self.canvas.is_still and placement.is_unmoved):
            if self.pattern:
                self.pattern.remove_from(image)
            if self._drawn is not None:
                image[self._drawn] = np.nan
            image = resample(image, to_frame, self.canvas.shape, _EDGE)
        if frame.missing is not None:
            image[warp(frame.missing.view(np.uint8), to_frame, image.shape, interpolation=cv2.INTER_NEAREST) > 0] = (
                np.nan
            )
        if base is not None:
            core.match_light(image, base)
        return image

    def less(self, base: Floats, placement: Placement) -> tuple[Floats, Array]:
        """The remainder, and what of it was seen."""
        image = self.align(placement, base)
        return image, core.subtract_base(image, base)


def _unstripe(image: Floats, seen: Array, sigma: float) -> Floats:
    core.remove_stripes(image, seen, 2 * sigma)
    return image


class SubtractMedian(Stage[Canvas, Remainder]):
    name, reads = "align", (LoneOptions,)

    def __init__(self, options: LoneOptions, shop: Workshop) -> None:
        self._options, self._shop = options, shop

    def push(self, item: Canvas) -> Iterable[Remainder]:
        aligner, shop, shape = _Aligner(item), self._shop, (len(item.members), *item.shape)
        median = self._median(aligner)
        base = without_lone_objects(median) if self._options.imprints else median
        values, seen = shop.store.stack(shape), shop.store.stack(shape, np.uint8)

        def subtract(t: int) -> None:
            values[t], seen[t] = aligner.less(base, item.members[t])

        def unstripe(t: int) -> None:
            values[t] = _unstripe(values[t], seen[t], sigma)

        shop.workers.run(subtract, range(len(values)))
        step = 3 + item.shape[0] // 500
        sizes = np.abs(
            np.concatenate([values[t][::step, ::step][seen[t][::step, ::step] > 0] for t in range(0, shape[0], 4)])
        )
        sigma = max(1.25 * float(sizes.clip(0, 4 * sizes.mean()).mean()) if sizes.size else 0, _LEAST_SIGMA)
        shop.workers.run(unstripe, range(len(values) * self._options.stripes))
        return [
            Remainder(item, values, seen, base, np.nan_to_num(median - base), aligner, sigma, self._options.stripes)
        ]

    def _median(self, aligner: _Aligner) -> Floats:
        canvas, shop = aligner.canvas, self._shop
        stack = shop.store.stack((len(canvas.samples), *canvas.shape))

        def quantiles_of(image: Callable[[int], Floats], least: int, *shares: float) -> Floats:
            return temporal_quantiles(shop.fill(stack, image), [0.5, *shares], least, shop.workers)

        def relit(t: int) -> Floats:
            core.match_light(image := stack[t], rough)
            return np.asarray(image)

        def on_sensor(t: int) -> Floats:
            image = aligner.in_quanta(canvas.samples[t].shot.load().pixels)
            expected = resample(base, np.linalg.inv(canvas.samples[t].to_frame), image.shape, 0)
            core.match_light(image, expected)
            return np.asarray(image - expected)

        [rough] = quantiles_of(lambda t: aligner.align(canvas.samples[t], None), 1)
        base, *extremes = quantiles_of(relit, _LEAST_SAMPLES, *_EXTREMES)
        if self._options.fixed_pattern and not canvas.is_still:
            remainders = shop.fill(shop.store.stack((len(stack), *canvas.samples[0].shot.shape)), on_sensor)
            pattern = aligner.pattern = find_pattern(remainders, shop.workers)
            if self._options.imprints:  # A target that the camera holds in place would be part of it.
                aligner.pattern = pattern._replace(offsets=without_lone_objects(pattern.offsets))
            base, *extremes = quantiles_of(lambda t: aligner.align(canvas.samples[t], base), _LEAST_SAMPLES, *_EXTREMES)
        for extreme in extremes * self._options.imprints:
            base = without_lingerers(base, extreme)
        return np.asarray(base)


class SubtractLowRank(Stage[Remainder, Remainder]):
    """Takes out what changes in step along a band: misalignment, blur, flicker, swaying, and key frames."""

    name, reads = "decompose", (TensorOptions,)

    def __init__(self, options: TensorOptions, shop: Workshop) -> None:
        self._band, self._shop = options.band, shop

    def push(self, item: Remainder) -> Iterable[Remainder]:
        values, sigma, shop = item.values, item.sigma, self._shop
        few = values[:: 1 + len(values) // 24]
        sizes = cv2.medianBlur(temporal_median(few, 1, shop.workers, magnitudes=True), 5)
        structure = filter_background(item.base)[0]
        limit = _SPOT_SIGMAS * np.maximum(MAD_TO_SIGMA * plausible(sizes, structure, 1), sigma)
        smoothed = temporal_median(
            shop.fill(shop.store.stack(few.shape), lambda t: core.smoothed_size(few[t])), 1, shop.workers
        )
        spot_limit = _spot_limit(smoothed, structure, sigma)

        def spots_of(t: int) -> Array:
            return cv2.dilate((core.smoothed_size(values[t]) > spot_limit).view(np.uint8), _NEIGHBOURS)

        # A slow target is of low rank too. So whatever is plainly a spot is kept from the solver, as if missing.
        spots = shop.fill(shop.store.stack(values.shape, np.uint8), spots_of)

        def solve(x: Floats, rows: slice, own: slice) -> None:
            whole, band = slice(rows.start - own.start, rows.stop), x.transpose(1, 2, 0)
            tamed = np.minimum(band, limit[whole])
            np.copyto(np.maximum(tamed, -limit[whole], out=tamed), 0, where=spots[:, whole].view(bool))
            threshold = _THRESHOLD * sigma * x.shape[2] ** 0.5 * (x.shape[0] ** 0.5 + x.shape[1] ** 0.5)
            # The solver's first step alone: further ones would drive the noise and faint targets into the low rank.
            band = band[:, own]
            band -= psvt(tamed.transpose(2, 0, 1), threshold, threads=1)[..., own].transpose(1, 2, 0)
            if not (seen := item.seen[:, rows].view(bool)).all():
                np.copyto(band, 0, where=~seen)
            values[:, rows] = band

        for_each_band(values, self._band, shop.workers, solve)
        return [item]


def _spot_limit(sizes: Floats, structure: Floats, sigma: float) -> Array:
    """From the usual `sizes` of the smoothed remainder. A large object raises those over a wide area."""
    measured = _SPOT_SIGMAS * MAD_TO_SIGMA * wide_median(np.fmax(sizes, sigma / _SPOT_SIGMAS), NEAR)
    limit = plausible(measured, structure, _SWAY)
    return limit.clip(max=(2 * wide_median(limit, NEAR * WIDE)).clip(_SWAY * reach_of(structure)))
