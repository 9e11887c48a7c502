"""The remainder seen through filters for spots, each with its own map of the noise."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from sparsight.base.arrays import Array, Floats
from sparsight.base.stage import Workshop
from sparsight.base.store import Stack, strips
from sparsight.base.threads import Workers
from sparsight.detection.background import Remainder, wide_median
from sparsight.detection.options import SpotOptions
from sparsight.motion.sensor import MAD_TO_SIGMA
from sparsight.numerics.over_time import temporal_quantiles

_SPOT, _SURROUND = 0.9, 2.5  # The two Gaussians' sigmas.
_TIME_SIGMA, _TIME_REACH = 2.0, 4  # Frames.
_QUARTILES, _UNIT_QUARTILES = (0.75, 0.25), (1.15, 0.319)  # The second are those of the magnitude of unit noise.
_MOST_EXCESS = 3
_NOISE_SAMPLES = 48
_LEAST_NOISE = 0.08  # Quanta. Compression can freeze a pixel, but not the doubt about its value.
_LEAST_SHARE = 0.6  # Of the window's usual noise.


class Channel(NamedTuple):
    responses: Stack  # (frames, rows, columns), NaN where nothing is known.
    noise: Floats
    pixel: int  # The size of its pixels on the canvas.


class Channels(NamedTuple):
    fine: Channel  # Spots of 1 to 4 pixels.
    large: Channel | None  # Up to 9 x 9.
    summed: Channel | None  # The fine responses summed over a few frames, for faint slow targets.
    imprint: Channel | None  # The one response of the background, which holds part of a very slow target.

    def of_frames(self, frames: slice) -> "Channels":
        def cut(channel: Channel) -> Channel:
            return channel._replace(responses=channel.responses[frames, :])

        return Channels(cut(self.fine), self.large and cut(self.large), self.summed and cut(self.summed), self.imprint)


def filter_spots(remainder: Remainder, options: SpotOptions, shop: Workshop) -> Channels:
    """The remainder's values are overwritten."""
    values, seen, (count, height, width) = remainder.values, remainder.seen, remainder.values.shape
    large = summed = None
    if options.large_spots:
        halves = shop.store.stack((count, (height + 1) // 2, (width + 1) // 2))
        large = _channel(shop.fill(halves, lambda t: _band_pass(cv2.pyrDown(values[t]))), seen, shop, lag=3, pixel=2)
    shop.fill(values, lambda t: _band_pass(values[t]))
    if options.time_sums:
        sums = shop.fill(shop.store.stack(values.shape), lambda t: _sum_over_time(values, t))
        summed = _channel(sums, seen, shop, lag=2 * _TIME_REACH, pixel=1)
    fine, imprint = _channel(values, seen, shop, lag=3, pixel=1), _band_pass(remainder.base)
    clutter = MAD_TO_SIGMA * wide_median(np.nan_to_num(np.abs(imprint)))
    return Channels(
        fine, large, summed, Channel(imprint, np.maximum(fine.noise, clutter), 1) if options.imprints else None
    )


def _band_pass(image: Array) -> Array:
    spot = cv2.GaussianBlur(image, (7, 7), _SPOT)
    return cv2.subtract(spot, cv2.GaussianBlur(image, (15, 15), _SURROUND), spot)


def _sum_over_time(responses: Stack, position: int) -> Floats:
    first, end = max(position - _TIME_REACH, 0), min(position + _TIME_REACH + 1, len(responses))
    weights, total = _time_weights(first - position, end - position), np.empty(responses.shape[1:], np.float32)
    for rows in strips(total.shape, 1_000_000):
        np.matmul(weights, responses[first:end, rows].reshape(end - first, -1), out=total[rows].reshape(-1))
    return total


@cache
def _time_weights(first: int, end: int) -> Floats:
    weights = np.exp(-0.5 * (np.arange(first, end) / _TIME_SIGMA) ** 2).astype(np.float32)
    # At the window's ends there are fewer frames. The sum is scaled so that its noise stays the same.
    return np.asarray(weights / np.sqrt(weights.sum() * _TIME_SIGMA * (2 * np.pi) ** 0.5, dtype=np.float32))


def _channel(responses: Stack, seen: Stack, shop: Workshop, lag: int, pixel: int) -> Channel:
    def marked(t: int) -> Floats:
        np.copyto(image := responses[t], np.nan, where=seen[t][::pixel, ::pixel] == 0)
        return np.asarray(image)

    responses, workers = shop.fill(responses, marked), shop.workers
    lag, stride = max(min(lag, len(responses) // 3), 1), 1 + len(responses) // (_NOISE_SAMPLES + 3)
    level = _spread(responses[::stride], None, workers)
    change = np.zeros_like(level)
    if len(responses) > lag:
        # Differences in time show flicker and swaying, pixel by pixel, and hardly see a slow target.
        change = _spread(responses[lag::stride], responses[:-lag:stride], workers) / 2**0.5
    known = level[::3, ::3][level[::3, ::3] > 0]
    usual = float(np.median(known)) if known.size else 0.0
    noise = np.maximum(np.sqrt(cv2.GaussianBlur(change * change, (0, 0), _SURROUND)), wide_median(level))
    noise = np.maximum(noise, max(_LEAST_SHARE * usual, _LEAST_NOISE / pixel))
    noise[change == 0] = np.maximum(noise, 2 * usual)[change == 0]
    return Channel(responses, noise, pixel)


def _spread(stack: Stack, minus: Stack | None, workers: Workers) -> Floats:
    """From the upper quartile of the magnitudes, unless the lower one shows that a strong target has raised that."""
    quartiles = temporal_quantiles(stack, _QUARTILES, 3, workers, minus=minus, magnitudes=True)
    upper, lower = (np.fmax(each, 0) / unit for each, unit in zip(quartiles, _UNIT_QUARTILES, strict=True))
    known = upper[::3, ::3][upper[::3, ::3] > 0]
    return np.asarray(np.minimum(upper, _MOST_EXCESS * np.maximum(lower, np.median(known) if known.size else 0)))
