"""The remainder seen through filters for spots, each with its own map of the noise."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from sparsight.arrays import Array, Floats
from sparsight.detection.background import Remainder, wide_median
from sparsight.detection.sensor import MAD_TO_SIGMA
from sparsight.detection.setting import Setting
from sparsight.over_time import temporal_quantiles
from sparsight.threads import Workers

_SPOT, _SURROUND = 0.9, 2.5  # The two Gaussians' sigmas.
_TIME_SIGMA, _TIME_REACH = 2.0, 4  # Frames.
_QUARTILES, _UNIT_QUARTILES = (0.75, 0.25), (1.15, 0.319)  # The second are those of the magnitude of unit noise.
_MOST_EXCESS = 3
_NOISE_SAMPLES = 48
_LEAST_NOISE = 0.08  # Quanta. Compression can freeze a pixel, but not the doubt about its value.
_LEAST_SHARE = 0.6  # Of the window's usual noise.


class Channel(NamedTuple):
    responses: Floats  # (frames, rows, columns), NaN where nothing is known.
    noise: Floats
    pixel: int  # The size of its pixels on the canvas.


class Channels(NamedTuple):
    fine: Channel  # Spots of 1 to 4 pixels.
    large: Channel | None  # Up to 9 x 9.
    summed: Channel | None  # The fine responses summed over a few frames, for faint slow targets.
    imprint: Channel | None  # The one response of the background, which holds part of a very slow target.

    def of_frames(self, frames: slice) -> "Channels":
        def cut(channel: Channel) -> Channel:
            return channel._replace(responses=channel.responses[frames])

        return Channels(cut(self.fine), self.large and cut(self.large), self.summed and cut(self.summed), self.imprint)


def filter_spots(remainder: Remainder, setting: Setting) -> Channels:
    """The remainder's values are overwritten."""
    values, seen, base, *_ = remainder
    frames, each = range(len(values)), setting.workers.run
    large = summed = None
    if setting.options.large_spots:
        halves = setting.stack("halves", seen[:, ::2, ::2].shape)
        each(lambda t: _band_pass(cv2.pyrDown(values[t]), halves[t]), frames)
        large = _channel(halves, seen[:, ::2, ::2], setting.workers, lag=3, pixel=2)
    each(lambda t: _band_pass(values[t], values[t]), frames)
    if setting.options.time_sums:
        sums = setting.stack("spare", values.shape)
        each(lambda t: _sum_over_time(values, t, sums[t]), frames)
        summed = _channel(sums, seen, setting.workers, lag=2 * _TIME_REACH, pixel=1)
    fine, imprint = _channel(values, seen, setting.workers, lag=3, pixel=1), np.empty_like(base)
    _band_pass(base, imprint)
    clutter = MAD_TO_SIGMA * wide_median(np.nan_to_num(np.abs(imprint)))
    return Channels(
        fine, large, summed, Channel(imprint, np.maximum(fine.noise, clutter), 1) if setting.options.imprints else None
    )


def _band_pass(image: Array, out: Floats) -> None:
    cv2.subtract(cv2.GaussianBlur(image, (7, 7), _SPOT), cv2.GaussianBlur(image, (15, 15), _SURROUND), out)


def _sum_over_time(responses: Floats, position: int, out: Floats) -> None:
    first, end = max(position - _TIME_REACH, 0), min(position + _TIME_REACH + 1, len(responses))
    np.dot(
        _time_weights(first - position, end - position),
        responses[first:end].reshape(end - first, -1),
        out=out.reshape(-1),
    )


@cache
def _time_weights(first: int, end: int) -> Floats:
    weights = np.exp(-0.5 * (np.arange(first, end) / _TIME_SIGMA) ** 2).astype(np.float32)
    # At the window's ends there are fewer frames. The sum is scaled so that its noise stays the same.
    return np.asarray(weights / np.sqrt(weights.sum() * _TIME_SIGMA * (2 * np.pi) ** 0.5, dtype=np.float32))


def _channel(responses: Floats, seen: Array, workers: Workers, lag: int, pixel: int) -> Channel:
    workers.run(lambda t: np.copyto(responses[t], np.nan, where=seen[t] == 0), range(len(responses)))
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


def _spread(stack: Floats, minus: Floats | None, workers: Workers) -> Floats:
    """From the upper quartile of the magnitudes, unless the lower one shows that a strong target has raised that."""
    quartiles = temporal_quantiles(stack, _QUARTILES, 3, workers, minus=minus, magnitudes=True)
    upper, lower = (np.fmax(each, 0) / unit for each, unit in zip(quartiles, _UNIT_QUARTILES, strict=True))
    known = upper[::3, ::3][upper[::3, ::3] > 0]
    return np.asarray(np.minimum(upper, _MOST_EXCESS * np.maximum(lower, np.median(known) if known.size else 0)))
