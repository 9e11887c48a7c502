"""A window's background on its canvas: the temporal median, plus what the tensor solver finds to be of low rank."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import cv2
import numpy as np

from sparsight._native import core
from sparsight.base.arrays import HALF, Array, Floats
from sparsight.base.levels import Levels
from sparsight.base.pixels import quantum_of, sample_values
from sparsight.base.stage import Stage, Workshop
from sparsight.base.store import Stack
from sparsight.detection.lone import without_lingerers, without_lone_objects
from sparsight.detection.noise import plausible
from sparsight.detection.options import LoneOptions, TensorOptions
from sparsight.detection.scales import filter_background
from sparsight.detection.spots import SPOT_SIGMAS, PlainSpots
from sparsight.motion.canvas import Canvas, Placement
from sparsight.motion.geometry import resample, warp
from sparsight.motion.overlay import find_overlay
from sparsight.motion.sensor import MAD_TO_SIGMA, Pattern, find_pattern
from sparsight.numerics.bands import for_each_band
from sparsight.numerics.over_time import temporal_median, temporal_quantiles

_LEAST_SAMPLES, _FEW = 3, 16
_EXTREMES = 0.05, 0.95  # The shares of the samples at which the ground may still show under a target.
_EDGE = 0.5  # The outermost pixels of a sensor are unlike the others, and cannot be interpolated well.
_FINEST_QUANTUM = 1e-4  # Of the range, for data with no steps of its own.
_LEAST_SIGMA = 0.5  # Quanta.
_STRIPE_SIGMAS = 2
_NOISE_STRIDE = 4  # Frames.


class Remainder(NamedTuple):
    """Frames less their background, in quanta, on the canvas."""

    canvas: Canvas
    values: Stack  # (frames, rows, columns) as HALF, NaN where nothing is known.
    base: Floats  # The median that was taken off.
    held_out: Floats  # The lone objects that it lacks, and that the values therefore hold.
    aligner: _Aligner
    sigma: float  # The usual noise.
    stripe_limit: float  # The most that a pixel counts for in its row's and column's stripe.

    def of_another(self, placement: Placement) -> Remainder:
        """A later frame, less the same background."""
        values = core.subtract_base(self.aligner.align(placement, self.base), self.base, self.stripe_limit)
        canvas = self.canvas._replace(members=[placement], is_still=self.canvas.is_still and placement.is_unmoved)
        return self._replace(canvas=canvas, values=values[None])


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
        image: Floats = Levels(1, 1 / self.quantum, self._level).to_planes(pixels)[0]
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


def _usual_noise(remainders: Stack) -> float:
    step = 3 + remainders.shape[1] // 500
    sizes = np.abs([core.widened(remainders[t][::step, ::step], False) for t in range(len(remainders))])
    sizes = sizes[np.isfinite(sizes)]
    return max(1.25 * float(sizes.clip(0, 4 * sizes.mean()).mean()) if sizes.size else 0, _LEAST_SIGMA)


class SubtractMedian(Stage[Canvas, Remainder]):
    name, reads = "align", (LoneOptions,)

    def __init__(self, options: LoneOptions, shop: Workshop) -> None:
        self._options, self._shop = options, shop
        self._last: tuple[list[int], Floats, Floats] | None = None

    def push(self, item: Canvas) -> Iterable[Remainder]:
        aligner, shop, shape = _Aligner(item), self._shop, (len(item.members), *item.shape)
        # Near either end of the footage, a still camera's windows draw on the same samples.
        drawn_on = [each.shot.blanks[0].index for each in item.samples] if item.is_still else []
        if not (drawn_on and self._last and self._last[0] == drawn_on):
            median = self._median(aligner)
            base = without_lone_objects(median) if self._options.imprints else median
            self._last = drawn_on, base, np.nan_to_num(median - base)
        _, base, held_out = self._last
        values = shop.store.stack(shape, HALF)

        def remainder(t: int, stripe_limit: float) -> Array:
            return core.subtract_base(aligner.align(item.members[t], base), base, stripe_limit)

        def unstriped(t: int) -> Array:
            if t % _NOISE_STRIDE:
                return remainder(t, limit)
            return core.subtract_base(core.widened(values[t], False), np.zeros(item.shape, np.float32), limit)

        sigma = _usual_noise(shop.fill(values[::_NOISE_STRIDE], lambda at: remainder(_NOISE_STRIDE * at, 0)))
        limit = _STRIPE_SIGMAS * sigma * self._options.stripes
        shop.fill(values, unstriped)
        return [Remainder(item, values, base, held_out, aligner, sigma, limit)]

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

        shop.fill(stack, lambda t: aligner.align(canvas.samples[t], None))
        # It only sets the samples' light, for which a few will do if they all show the same ground.
        rough = temporal_median(stack[:: 1 + len(stack) // _FEW * canvas.is_still], 1, shop.workers)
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
        sizes = cv2.medianBlur(np.nan_to_num(temporal_median(few, 1, shop.workers, magnitudes=True)), 5)
        structures = filter_background(item.base)
        limit = SPOT_SIGMAS * np.maximum(MAD_TO_SIGMA * plausible(sizes, structures[0], 1), sigma)
        plain = PlainSpots(few, structures, sigma, shop)
        spots = shop.fill(shop.store.stack(values.shape, np.uint8), lambda t: plain.marks(values[t]))

        def solve(x: Array, rows: slice, own: slice) -> None:
            whole, band = slice(rows.start - own.start, rows.stop), x.transpose(1, 2, 0)
            core.subtract_low_rank(band, spots[:, whole], limit[whole], sigma)
            values[:, rows] = band[:, own]

        for_each_band(values, self._band, shop.workers, solve)
        return [item]
