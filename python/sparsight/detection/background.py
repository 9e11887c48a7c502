"""A window's background on its canvas: the temporal median, plus what the tensor solver finds to be of low rank."""

from typing import NamedTuple

import cv2
import numpy as np

from sparsight._native import core
from sparsight.arrays import Array, Floats
from sparsight.detection.bands import band_tensor, for_each_band
from sparsight.detection.canvas import Canvas, Placement
from sparsight.detection.sensor import MAD_TO_SIGMA, Pattern, find_pattern
from sparsight.detection.setting import Setting
from sparsight.io.pixels import quantum_of, sample_values
from sparsight.over_time import temporal_median
from sparsight.registration.geometry import resample, warp
from sparsight.rpca import tensor_rpca

_LEAST_SAMPLES = 3
_EDGE = 0.5  # The outermost pixels of a sensor are unlike the others, and cannot be interpolated well.
_FINEST_QUANTUM = 1e-4  # Of the range, for data with no steps of its own.
_LEAST_SIGMA = 0.5  # Quanta.
_SPOT_SIGMAS, _CLIP_SIGMAS = 5, 5
_THRESHOLD = 0.7  # Of the largest singular value that noise alone would have.
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Remainder(NamedTuple):
    """Frames less their background, in quanta, on the canvas."""

    values: Floats  # (frames, rows, columns), 0 where nothing is known.
    seen: Array  # The same, as 0 or 1 in bytes.
    base: Floats  # The median that was taken off.
    quantum: float
    pattern: Pattern | None


class _Aligner:
    """Brings frames to the canvas, in quanta and about zero, so that type, gain and offset make no difference."""

    def __init__(self, canvas: Canvas, pattern: Pattern | None) -> None:
        self.canvas = canvas
        values = sample_values([each.shot.frame.pixels for each in canvas.samples])
        self._level = float(np.partition(values, len(values) // 2)[len(values) // 2])
        self.quantum = max(quantum_of(values), _FINEST_QUANTUM * float(np.ptp(np.percentile(values, [0.1, 99.9]))))
        self.pattern = pattern

    def on_sensor(self, placement: Placement) -> Floats:
        image: Floats = core.to_planes(placement.shot.frame.pixels, 1, 1 / self.quantum, self._level)[0]
        return image

    def align(self, placement: Placement, base: Floats | None, out: Floats) -> None:
        image = self.on_sensor(placement)
        if self.canvas.is_still:
            out[...] = image
        else:
            if self.pattern:
                self.pattern.remove_from(image)
            resample(image, placement.to_frame, out.shape, _EDGE, out)
        if (missing := placement.shot.frame.missing) is not None:
            out[warp(missing.view(np.uint8), placement.to_frame, out.shape, interpolation=cv2.INTER_NEAREST) > 0] = (
                np.nan
            )
        if base is not None:
            core.match_light(out, base)


def subtract_background(canvas: Canvas, pattern: Pattern | None, setting: Setting) -> Remainder:
    """The sensor's pattern is found unless it is given."""
    aligner = _Aligner(canvas, pattern)
    with setting.stopwatch.stage("align"):
        base = _median_base(aligner, setting)
        values = setting.stack("values", (len(canvas.members), *canvas.shape))
        seen = setting.stack("seen", values.shape, np.uint8)

        def subtract(position: int) -> None:
            image = values[position]
            aligner.align(canvas.members[position], base, image)
            image -= base
            np.equal(image, image, out=seen[position].view(bool))
            cv2.patchNaNs(image, 0)

        setting.workers.run(subtract, range(len(values)))
        sizes = np.abs(values[::4, ::3, ::3][seen[::4, ::3, ::3] > 0])
        sigma = max(1.25 * float(sizes.clip(0, 4 * sizes.mean()).mean()) if sizes.size else 0, _LEAST_SIGMA)
        if setting.options.stripes:
            setting.workers.run(lambda t: core.remove_stripes(values[t], seen[t], 2 * sigma), range(len(values)))
    if setting.options.tensor:
        with setting.stopwatch.stage("decompose"):
            _subtract_low_rank(values, seen, sigma, setting)
    return Remainder(values, seen, base, aligner.quantum, aligner.pattern)


def _median_base(aligner: _Aligner, setting: Setting) -> Floats:
    samples, workers, each = aligner.canvas.samples, setting.workers, setting.workers.run
    stack, indices = setting.stack("values", (len(samples), *aligner.canvas.shape)), range(len(samples))
    each(lambda t: aligner.align(samples[t], None, stack[t]), indices)
    base = temporal_median(stack, 1, workers)
    each(lambda t: core.match_light(stack[t], base), indices)
    base = temporal_median(stack, _LEAST_SAMPLES, workers)
    if aligner.pattern or aligner.canvas.is_still or not setting.options.fixed_pattern:
        return base

    remainders = setting.stack("spare", (len(samples), *samples[0].shot.frame.pixels.shape))

    def subtract_on_sensor(index: int) -> None:
        image = aligner.on_sensor(samples[index])
        expected = resample(base, np.linalg.inv(samples[index].to_frame), image.shape, 0)
        core.match_light(image, expected)
        np.subtract(image, expected, out=remainders[index])

    each(subtract_on_sensor, indices)
    aligner.pattern = find_pattern(remainders, workers)
    each(lambda t: aligner.align(samples[t], base, stack[t]), indices)
    return temporal_median(stack, _LEAST_SAMPLES, workers)


def _subtract_low_rank(values: Floats, seen: Array, sigma: float, setting: Setting) -> None:
    """Takes out what changes in step along a band: misalignment, blur, flicker, swaying, and key frames."""
    few, workers = values[:: 1 + len(values) // 24], setting.workers
    sizes = cv2.medianBlur(temporal_median(few, 1, workers, magnitudes=True), 5)
    limit = _CLIP_SIGMAS * np.maximum(MAD_TO_SIGMA * sizes, sigma)
    tamed, lowest = setting.stack("spare", values.shape), -limit
    setting.workers.run(lambda t: _smoothed(few[t], tamed[t]), range(len(few)))
    smooth = temporal_median(tamed[: len(few)], 1, workers, magnitudes=True)
    spot_limit = _SPOT_SIGMAS * MAD_TO_SIGMA * wide_median(np.maximum(smooth, sigma / 5))

    def tame(position: int) -> None:
        # A slow target is of low rank too. So whatever is plainly a spot is kept from the solver, as if missing.
        image = tamed[position]
        is_spot = np.abs(_smoothed(values[position], image), out=image) > spot_limit
        np.minimum(np.maximum(values[position], lowest, out=image), limit, out=image)
        np.copyto(image, 0, where=cv2.dilate(is_spot.view(np.uint8), _NEIGHBOURS).view(bool))

    def solve(top: int, first_new: int) -> bool:
        x = band_tensor(tamed, top, setting.options.band)
        threshold = _THRESHOLD * sigma * x.shape[2] ** 0.5 * (x.shape[0] ** 0.5 + x.shape[1] ** 0.5)
        # One iteration: further ones would drive the noise, and faint targets with it, into the low-rank part.
        low_rank = tensor_rpca(x, mu=1 / threshold, max_iterations=1, threads=1).low_rank
        rows = slice(first_new, first_new + setting.options.band)
        values[:, rows] -= low_rank[..., first_new - top :].transpose(1, 2, 0)
        values[:, rows] *= seen[:, rows]
        return False

    setting.workers.run(tame, range(len(values)))
    for_each_band(values.shape[1], setting.options.band, setting.workers, solve)


def _smoothed(image: Floats, out: Floats | None = None) -> Array:
    return cv2.GaussianBlur(image, (5, 5), 1, out)


def wide_median(image: Floats) -> Array:
    """Over about 15 x 15 pixels, which no target's trail fills."""
    return cv2.resize(cv2.medianBlur(np.ascontiguousarray(_smoothed(image)[::3, ::3]), 5), image.shape[::-1])
