"""Maps of the noise, which a target must not be able to raise against itself."""

import cv2
import numpy as np

from sparsight._native import core
from sparsight.base.arrays import Array, Floats
from sparsight.base.store import Stack
from sparsight.base.threads import Workers
from sparsight.detection.scales import SURROUND, wide_median
from sparsight.numerics.over_time import temporal_median, temporal_quantiles

NEAR, WIDE = 3, 8  # The steps of a median over a target's surroundings, and of one that no target's trail fills.
_QUARTILES, _UNIT_QUARTILES = (0.75, 0.25), (1.15, 0.319)  # The second are those of the magnitude of unit noise.
_MOST_EXCESS = 3
_SWAY_SIGMAS = 3  # A change by the whole of the structure is as far as swaying goes.
_SAMPLES, _LAG = 32, 3  # Frames.
ROUNDING, _ARTEFACT = (
    0.08,
    0.2,
)  # Quanta through the filter: the rounding of a pixel, and a third of a codec's least blotch.


def plausible(measured: Array, structure: Array, share: float) -> Array:
    """A place may be noisier than its wide surroundings only as far as it has `structure` that could sway or flicker.

    Elsewhere, what lingers there is a target.
    """
    return measured.clip(max=reach_of(structure) * share).clip(wide_median(measured, WIDE))


def reach_of(structure: Array) -> Array:
    return cv2.dilate(np.abs(structure), np.ones((2 * NEAR + 1,) * 2, np.uint8))


def two_sided_share(remainder: Stack, workers: Workers) -> Floats:
    """The share of the remainder's spread that is noise. That has both signs, while a crowd or a trail has one."""
    tails = temporal_quantiles(remainder[:: 1 + len(remainder) // _SAMPLES], (0.1, 0.9), 1, workers)
    below, above = (wide_median(np.fmax(np.abs(tail), 0), WIDE) + ROUNDING for tail in tails)
    return np.asarray(2 * np.minimum(below, above) / (below + above))


def measure_noise(responses: Stack, background: Floats, held_out: Floats, share: Floats, workers: Workers) -> Floats:
    """Of one scale. NaN is missing. `share` of the responses' spread is noise."""
    lag, stride = max(min(_LAG, len(responses) // 3), 1), 1 + len(responses) // _SAMPLES
    few, later = responses[::stride], responses[lag::stride]
    level = _spread(few, np.broadcast_to(core.narrowed(held_out), few.shape), workers)
    # Differences in time show flicker and swaying, pixel by pixel, and hardly see a slow target.
    change = _spread(later, few[: len(later)], workers) / 2**0.5 if len(later) else level
    usual = _usual(level)
    level[level == 0] = 2 * usual  # Too few frames saw these pixels.
    measured = np.maximum(np.sqrt(cv2.GaussianBlur(change * change, (0, 0), SURROUND)), wide_median(level, NEAR))
    # Where most frames did not look, the background itself is in doubt.
    is_rarely_seen = sum(np.isnan(core.widened(few[t], False)).view(np.uint8) for t in range(0, len(few), 4)) > 0.3 * -(
        -len(few) // 4
    )
    background = np.where(is_rarely_seen, np.float32(1e30), background)
    share = np.asarray(cv2.resize(share, measured.shape[::-1], interpolation=cv2.INTER_AREA))
    return np.asarray(
        np.maximum(
            plausible(measured * share, background, 1 / _SWAY_SIGMAS),
            max(usual * share.mean() / 2, _least_noise(few, ROUNDING, _ARTEFACT)),
        )
    )


def measure_sum_noise(sums: Stack, workers: Workers) -> Floats:
    """From a few sums over time. Noise that lasts does not cancel, so theirs cannot be told from that of one frame."""
    sizes = temporal_median(sums, 3, workers, magnitudes=True)
    sizes[np.isnan(sizes)] = 2 * _usual(sizes)
    return np.asarray(np.maximum(cv2.GaussianBlur(sizes, (0, 0), SURROUND), _least_noise(sums, 1 / 2, 2)))


def _least_noise(responses: Stack, least: float, most: float) -> float:
    """A codec freezes most pixels and blotches a few. So the tail gives the least noise, where quartiles say none."""
    sizes = np.abs(core.widened(responses[len(responses) // 2][::NEAR, ::NEAR], True))
    return float(np.clip(np.percentile(sizes, 99) / 2, least, most))


def _usual(image: Array) -> float:
    known = image[::NEAR, ::NEAR][image[::NEAR, ::NEAR] > 0]
    return float(np.median(known)) if known.size else 0.0


def _spread(stack: Stack, minus: Stack, workers: Workers) -> Floats:
    """From the upper quartile of the magnitudes, unless the lower one shows that a strong target has raised that."""
    quartiles = temporal_quantiles(stack, _QUARTILES, 3, workers, minus=minus, magnitudes=True)
    upper, lower = (np.fmax(each, 0) / unit for each, unit in zip(quartiles, _UNIT_QUARTILES, strict=True))
    return np.asarray(upper.clip(max=_MOST_EXCESS * lower.clip(_usual(upper))))
