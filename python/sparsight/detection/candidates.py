"""A window's candidate spots, as the rows that the tracker takes."""

from collections.abc import Sequence
from enum import IntEnum
from itertools import chain

import cv2
import numpy as np

from sparsight._native import core
from sparsight.arrays import Array, Floats
from sparsight.detection.options import DetectOptions
from sparsight.detection.scores import Channel, Channels
from sparsight.registration.geometry import transform_points
from sparsight.threads import Workers

NOISE_SCORE = 3.0  # What noise alone often reaches.
_THRESHOLDS = {"fine": NOISE_SCORE, "summed": 3.3, "large": 4.5, "whole": 6.0}
_SAME_SPOT = 2.5  # Pixels.
_LONE_RIDGE, _PART_SHARES = 0.25, (0.15, 0.9)
_CLEAR_SCORE = 8  # A spot this strong is never dropped for being one of too many, nor replaced by its time sum.
_PIXELS_A_CANDIDATE = 800
_TASK_PIXELS = 1_000_000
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
    POSITION = 9  # Of its frame, among those searched together.


_FROM_PEAK = [
    Column.X,
    Column.Y,
    Column.SCORE,
    Column.AMPLITUDE,
    Column.ISOLATION,
    Column.RIDGE,
    Column.AREA,
    Column.POSITION,
]


def find_candidates(
    channels: Channels, to_frames: Sequence[Floats], options: DetectOptions, workers: Workers
) -> list[Floats]:
    """For each frame, in its own coordinates."""
    step = 1 + _TASK_PIXELS // channels.fine.noise.size

    def search(first: int) -> list[Floats]:
        frames = slice(first, first + step)
        return _candidates_in(channels.of_frames(frames), to_frames[frames], options)

    return list(chain.from_iterable(workers.map(search, range(0, len(to_frames), step))))


def _candidates_in(channels: Channels, to_frames: Sequence[Floats], options: DetectOptions) -> list[Floats]:
    def peaks(kind: str, channel: Channel, context: Floats | None = None, added: Floats | None = None) -> Floats:
        # A higher sensitivity weighs the candidates more. More of them would only be more noise to link.
        threshold = _THRESHOLDS[kind] / min(options.sensitivity, 1.2)
        return _as_spots(core.find_peaks(channel.responses, channel.noise, context, added, threshold), channel.pixel)

    fine, large, summed, imprint = channels
    spots = peaks("fine", fine)
    if summed:
        spots = _with_time_sums(spots, peaks("summed", summed, context=fine.responses), fine)
    if imprint:
        whole = fine._replace(noise=imprint.noise)
        spots = _with_imprints(spots, peaks("whole", whole, added=imprint.responses))
    if large:
        spots = _with_large_spots(spots, peaks("large", large))
    if options.polarity != "both":
        spots = spots[(spots[:, Column.AMPLITUDE] > 0) == (options.polarity == "bright")]
    # Real clutter has heavier tails than noise, so evidence grows with the score and not with its square.
    spots[:, Column.EVIDENCE] = np.minimum(4 + 2 * (spots[:, Column.SCORE] * options.sensitivity - NOISE_SCORE), 14)
    spots = spots[np.lexsort((-spots[:, Column.SCORE], spots[:, Column.POSITION]))]
    by_frame = np.split(spots, np.searchsorted(spots[:, Column.POSITION], np.arange(1, len(to_frames))))
    most = fine.noise.size // _PIXELS_A_CANDIDATE + 10
    return [_strongest(each, most, to_frame) for each, to_frame in zip(by_frame, to_frames, strict=True)]


def _strongest(spots: Floats, most: int, to_frame: Floats) -> Floats:
    kept = spots[: max(most, np.count_nonzero(spots[:, Column.SCORE] > _CLEAR_SCORE)), : Column.POSITION].copy()
    kept[:, :2] = transform_points(to_frame, kept[:, :2])
    return kept


def _with_time_sums(spots: Floats, sums: Floats, fine: Channel) -> Floats:
    # The sum spreads a spot over neighbouring frames. This frame itself must not speak against it.
    position, y, x = np.rint(sums[:, [Column.POSITION, Column.Y, Column.X]]).astype(int).T
    shortfall = (sums[:, Column.AMPLITUDE] - fine.responses[position, y, x]) * np.sign(sums[:, Column.AMPLITUDE])
    sums = sums[shortfall < 2.5 * fine.noise[y, x]]
    i, j = _near_pairs(spots, sums, _SAME_SPOT)
    return _merged(spots, sums, i, j, spots[i, Column.SCORE] > np.minimum(sums[j, Column.SCORE], _CLEAR_SCORE))


def _with_imprints(spots: Floats, whole: Floats) -> Floats:
    """A target that hardly moves is partly in the median. Where it stands alone, the whole spot replaces the part."""
    lone = whole[(whole[:, Column.ISOLATION] == 1) & (whole[:, Column.RIDGE] < _LONE_RIDGE)]
    i, j = _near_pairs(spots, lone, 1.5)
    share = spots[i, Column.AMPLITUDE] / lone[j, Column.AMPLITUDE]
    lone = lone[np.unique(j[(share > _PART_SHARES[0]) & (share < _PART_SHARES[1])])]
    i, j = _near_pairs(spots, lone, _SAME_SPOT)
    return _merged(spots, lone, i, j, np.zeros(len(i), bool))


def _with_large_spots(spots: Floats, large: Floats) -> Floats:
    i, j = _near_pairs(spots, large, 6)
    is_small = _LARGE_AMPLITUDE * np.abs(spots[i, Column.AMPLITUDE]) >= np.abs(large[j, Column.AMPLITUDE])
    return _merged(spots, large, i, j, is_small)


def score_map(channels: Channels, position: int) -> Floats:
    """On the canvas: the largest magnitude of any filter's response, in units of its noise."""
    result = np.zeros_like(channels.fine.noise)
    for channel in filter(None, channels[:3]):
        response = channel.responses[position]
        scores = np.fmax(np.abs(response) / (channel.noise * core.noise_scale(response, channel.noise)), 0)
        if channel.pixel > 1:
            scores = cv2.pyrUp(scores)[: len(result), : result.shape[1]]
        np.maximum(result, scores, out=result)
    return result


def _as_spots(peaks: Floats, pixel: int) -> Floats:
    spots = np.empty((len(peaks), len(Column)))
    spots[:, _FROM_PEAK] = peaks
    spots[:, :2] *= pixel
    spots[:, Column.AREA] *= pixel**2
    spots[:, Column.VARIANCE] = (0.06 + (1.8 / spots[:, Column.SCORE]) ** 2) * pixel**2
    return spots


def _merged(first: Floats, second: Floats, i: Array, j: Array, first_wins: Array) -> Floats:
    """Of each pair first[i] and second[j], one stays."""
    stays = np.ones(len(second), bool)
    stays[j[first_wins]] = False
    return np.concatenate([np.delete(first, i[stays[j]], axis=0), second[stays]])


def _near_pairs(first: Floats, second: Floats, reach: float) -> tuple[Array, Array]:
    """The indices of the spots of one frame that are less than `reach` apart."""
    # The frames are laid one below another, far apart, and only the rows within reach are searched.
    rows, other_rows = (each[:, Column.Y] + 1e6 * each[:, Column.POSITION] for each in (first, second))
    order = np.argsort(other_rows, kind="stable")
    begin, end = np.searchsorted(other_rows[order], [rows - reach, rows + reach])
    counts = end - begin
    i = np.arange(len(first)).repeat(counts)
    j = order[np.arange(len(i)) + (end - counts.cumsum())[i]]
    is_near = np.square(first[i, Column.X] - second[j, Column.X]) + np.square(rows[i] - other_rows[j]) < reach**2
    return i[is_near], j[is_near]
