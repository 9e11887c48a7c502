"""One frame's candidate spots, as the rows that the tracker takes."""

from enum import IntEnum

import cv2
import numpy as np

from sparsight._native import core
from sparsight.arrays import Array, Floats
from sparsight.detection.options import DetectOptions
from sparsight.detection.scores import Channel, Channels
from sparsight.registration.geometry import transform_points

NOISE_SCORE = 3.0  # What noise alone often reaches.
_THRESHOLDS = {"fine": NOISE_SCORE, "summed": 3.3, "large": 4.5, "whole": 6.0}
_SAME_SPOT = 2.5  # Pixels.
_LONE_RIDGE, _PART_SHARES = 0.25, (0.15, 0.9)
_CLEAR_SCORE = 8  # A spot this strong is never dropped for being one of too many, nor replaced by its time sum.
_PIXELS_A_CANDIDATE = 800
_LARGE_AMPLITUDE = 0.85  # A spot is large if the large filter's response is this share of the fine one's.


class Column(IntEnum):
    X = 0
    Y = 1
    VARIANCE = 2
    EVIDENCE = 3
    AMPLITUDE = 4
    SCORE = 5
    ISOLATION = 6
    RIDGE = 7
    AREA = 8


_FROM_PEAK = [Column.X, Column.Y, Column.SCORE, Column.AMPLITUDE, Column.ISOLATION, Column.RIDGE, Column.AREA]


def find_candidates(channels: Channels, position: int, to_frame: Floats, options: DetectOptions) -> Floats:
    fine, large, summed, imprint = channels
    spots = _peaks(fine, fine, position, "fine", options)
    if summed:
        spots = _with_time_sums(spots, fine, summed, position, options)
    if imprint:
        spots = _with_imprints(spots, fine, imprint, position, options)
    if large:
        wide = _peaks(large, large, position, "large", options)
        amplitudes = np.abs(spots[:, Column.AMPLITUDE, None]), np.abs(wide[:, Column.AMPLITUDE])
        spots = _merged(spots, wide, 6, _LARGE_AMPLITUDE * amplitudes[0] >= amplitudes[1])
    if options.polarity != "both":
        spots = spots[(spots[:, Column.AMPLITUDE] > 0) == (options.polarity == "bright")]
    spots = spots[np.argsort(-spots[:, Column.SCORE], kind="stable")]
    spots = spots[
        : max(fine.noise.size // _PIXELS_A_CANDIDATE + 10, int((spots[:, Column.SCORE] > _CLEAR_SCORE).sum()))
    ]
    spots[:, :2] = transform_points(to_frame, spots[:, :2])
    # Real clutter has heavier tails than noise, so evidence grows with the score and not with its square.
    spots[:, Column.EVIDENCE] = np.minimum(4 + 2 * (spots[:, Column.SCORE] * options.sensitivity - NOISE_SCORE), 14)
    return spots


def _with_time_sums(spots: Floats, fine: Channel, summed: Channel, position: int, options: DetectOptions) -> Floats:
    sums = _peaks(summed, fine, position, "summed", options)
    # The sum spreads a spot over neighbouring frames. This frame itself must not speak against it.
    y, x = np.rint(sums[:, [Column.Y, Column.X]]).astype(int).T
    shortfall = (sums[:, Column.AMPLITUDE] - fine.responses[position, y, x]) * np.sign(sums[:, Column.AMPLITUDE])
    sums = sums[shortfall < 2.5 * fine.noise[y, x]]
    return _merged(
        spots, sums, _SAME_SPOT, spots[:, Column.SCORE, None] > np.minimum(sums[:, Column.SCORE], _CLEAR_SCORE)
    )


def _with_imprints(spots: Floats, fine: Channel, imprint: Channel, position: int, options: DetectOptions) -> Floats:
    """A target that hardly moves is partly in the median. Where it stands alone, the whole spot replaces the part."""
    whole = Channel((fine.responses[position] + imprint.responses)[None], imprint.noise, 1)
    lone = _peaks(whole, whole, 0, "whole", options)
    lone = lone[(lone[:, Column.ISOLATION] == 1) & (lone[:, Column.RIDGE] < _LONE_RIDGE)]
    share = spots[:, Column.AMPLITUDE, None] / lone[:, Column.AMPLITUDE]
    lone = lone[((_distances(spots, lone) < 1.5) & (share > _PART_SHARES[0]) & (share < _PART_SHARES[1])).any(axis=0)]
    return _merged(spots, lone, _SAME_SPOT, np.zeros((len(spots), len(lone)), bool))


def score_map(channels: Channels, position: int) -> Floats:
    """On the canvas: the largest magnitude of any filter's response, in units of its noise."""
    result = np.zeros_like(channels.fine.noise)
    for channel in filter(None, channels[:3]):
        scores = np.nan_to_num(np.abs(channel.responses[position]) / (channel.noise * channel.noise_scale(position)))
        if channel.pixel > 1:
            scores = cv2.pyrUp(scores)[: len(result), : result.shape[1]]
        np.maximum(result, scores, out=result)
    return result


def _peaks(channel: Channel, context: Channel, position: int, kind: str, options: DetectOptions) -> Floats:
    # A higher sensitivity weighs the candidates more. More of them would only be more noise to link.
    threshold = _THRESHOLDS[kind] / min(options.sensitivity, 1.2)
    response, scale = channel.responses[position], channel.noise_scale(position)
    peaks = core.find_peaks(response, channel.noise, context.responses[position], scale, threshold)
    spots = np.empty((len(peaks), len(Column)))
    spots[:, _FROM_PEAK] = peaks
    spots[:, :2] *= channel.pixel
    spots[:, Column.AREA] *= channel.pixel**2
    spots[:, Column.VARIANCE] = (0.06 + (1.8 / spots[:, Column.SCORE]) ** 2) * channel.pixel**2
    return spots


def _merged(first: Floats, second: Floats, reach: float, first_wins: Array) -> Floats:
    """Of two spots within reach of each other, one stays. `first_wins` has a row for each of the first."""
    near = _distances(first, second) < reach
    stays = ~(near & first_wins).any(axis=0)
    return np.concatenate([first[~(near & stays).any(axis=1)], second[stays]])


def _distances(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.hypot(first[:, 0, None] - second[:, 0], first[:, 1, None] - second[:, 1]))
