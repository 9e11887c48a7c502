"""Each frame's candidate spots."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import cv2
import numpy as np

from sparsight._native import core
from sparsight.base.arrays import Array, Floats
from sparsight.base.stage import Stage, Workshop
from sparsight.detection.background import Remainder
from sparsight.detection.options import SpotOptions
from sparsight.detection.scores import Channel, Channels, filter_spots
from sparsight.motion.canvas import Placement
from sparsight.motion.geometry import resample, transform_points, warp
from sparsight.motion.shots import Shot

Images = dict[str, Array]

NOISE_SCORE = 3.0  # What noise alone often reaches.
_THRESHOLDS = {"fine": NOISE_SCORE, "summed": 3.3, "large": 4.5, "whole": 6.0}
_SAME_SPOT = 2.5  # Pixels.
_LONE_RIDGE, _PART_SHARES = 0.25, (0.15, 0.9)
_CLEAR_SCORE = 8  # A spot this strong is never dropped for being one of too many, nor replaced by its time sum.
_PIXELS_A_CANDIDATE = 800
_TASK_PIXELS = 1_000_000
_LARGE_AMPLITUDE = 0.85  # A spot is large if the large filter's response is this share of the fine one's.


class Spotted(NamedTuple):
    shot: Shot
    candidates: Array  # In the frame's coordinates.
    is_still: bool  # The camera is, so that its pose is only noise.
    images: Callable[[], Images] = dict


class FindSpots(Stage[Remainder, Spotted]):
    name, reads = "score", (SpotOptions,)

    def __init__(self, options: SpotOptions, images: Collection[str], shop: Workshop) -> None:
        self._options, self._images, self._shop = options, set(images), shop

    def push(self, item: Remainder) -> Iterator[Spotted]:
        members, shop = item.canvas.members, self._shop
        # Made first, as the filters overwrite the remainder.
        separated = self._keep(lambda t: _separated(item, t), {"target", "background"}, len(members))
        channels = filter_spots(item, self._options, shop)
        scored = self._keep(lambda t: {"scores": _score_map(channels, t, members[t])}, {"scores"}, len(members))
        to_frames, step = [each.to_frame for each in members], 1 + _TASK_PIXELS // channels.fine.noise.size
        groups = [slice(first, first + step) for first in range(0, len(members), step)]
        found = shop.workers.map(
            lambda at: _candidates_in(channels.of_frames(at), to_frames[at], self._options), groups
        )
        for (shot, _), spots, *images in zip(members, chain.from_iterable(found), separated, scored, strict=True):
            spots["frame"] = shot.blanks[0].index
            yield Spotted(shot, spots, item.canvas.is_still, partial(_joined, *images))

    def _keep(self, make: Callable[[int], Images], names: set[str], count: int) -> list[Callable[[], Images]]:
        if not (names := names & self._images):
            return [dict] * count
        made = ({name: each[name] for name in names} for each in self._shop.workers.map(make, iter(range(count))))
        return [self._shop.store.keep(each, sum(image.nbytes for image in each.values())) for each in made]


def _joined(first: Callable[[], Images], second: Callable[[], Images]) -> Images:
    return first() | second()


def _separated(remainder: Remainder, t: int) -> Images:
    shot, to_frame = remainder.canvas.members[t]
    to_canvas = np.linalg.inv(to_frame)
    target = np.nan_to_num(resample(remainder.values[t], to_canvas, shot.shape, -0.5)) * np.float32(remainder.quantum)
    known = warp(remainder.seen[t], to_canvas, shot.shape, interpolation=cv2.INTER_NEAREST, outside=0)
    return {"target": target, "background": np.where(known, shot.load().pixels - target, np.float32("nan"))}


def _candidates_in(channels: Channels, to_frames: Sequence[Floats], options: SpotOptions) -> list[Array]:
    def peaks(kind: str, channel: Channel, context: Any = None, added: Any = None) -> Array:
        # A higher sensitivity weighs the candidates more. More of them would only be more noise to link.
        threshold = _THRESHOLDS[kind] / min(options.sensitivity, 1.2)
        return _as_spots(
            core.find_peaks(np.asarray(channel.responses), channel.noise, context, added, threshold), channel.pixel
        )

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
        spots = spots[(spots["strength"] > 0) == (options.polarity == "bright")]
    # Real clutter has heavier tails than noise, so evidence grows with the score and not with its square.
    spots["evidence"] = np.minimum(4 + 2 * (spots["score"] * options.sensitivity - NOISE_SCORE), 14)
    spots = spots[np.lexsort((-spots["score"], spots["frame"]))]
    by_frame = np.split(spots, np.searchsorted(spots["frame"], np.arange(1, len(to_frames))))
    most = fine.noise.size // _PIXELS_A_CANDIDATE + 10
    return [_strongest(each, most, to_frame) for each, to_frame in zip(by_frame, to_frames, strict=True)]


def _strongest(spots: Array, most: int, to_frame: Floats) -> Array:
    kept = spots[: max(most, np.count_nonzero(spots["score"] > _CLEAR_SCORE))].copy()
    kept["x"], kept["y"] = transform_points(to_frame, np.column_stack([kept["x"], kept["y"]])).T
    return kept


def _with_time_sums(spots: Array, sums: Array, fine: Channel) -> Array:
    # The sum spreads a spot over neighbouring frames. This frame itself must not speak against it.
    position, y, x = np.rint([sums["frame"], sums["y"], sums["x"]]).astype(int)
    shortfall = (sums["strength"] - fine.responses[position, y, x]) * np.sign(sums["strength"])
    sums = sums[shortfall < 2.5 * fine.noise[y, x]]
    i, j = _near_pairs(spots, sums, _SAME_SPOT)
    return _merged(spots, sums, i, j, spots["score"][i] > np.minimum(sums["score"][j], _CLEAR_SCORE))


def _with_imprints(spots: Array, whole: Array) -> Array:
    """A target that hardly moves is partly in the median. Where it stands alone, the whole spot replaces the part."""
    lone = whole[(whole["isolation"] == 1) & (whole["ridge"] < _LONE_RIDGE)]
    i, j = _near_pairs(spots, lone, 1.5)
    share = spots["strength"][i] / lone["strength"][j]
    lone = lone[np.unique(j[(share > _PART_SHARES[0]) & (share < _PART_SHARES[1])])]
    i, j = _near_pairs(spots, lone, _SAME_SPOT)
    return _merged(spots, lone, i, j, np.zeros(len(i), bool))


def _with_large_spots(spots: Array, large: Array) -> Array:
    i, j = _near_pairs(spots, large, 6)
    is_small = _LARGE_AMPLITUDE * np.abs(spots["strength"][i]) >= np.abs(large["strength"][j])
    return _merged(spots, large, i, j, is_small)


def _score_map(channels: Channels, position: int, placement: Placement) -> Array:
    """The largest magnitude of any filter's response, in units of its noise."""
    result = np.zeros_like(channels.fine.noise)
    for channel in filter(None, channels[:3]):
        response = channel.responses[position]
        scores = np.fmax(np.abs(response) / (channel.noise * core.noise_scale(response, channel.noise)), 0)
        if channel.pixel > 1:
            scores = cv2.pyrUp(scores)[: len(result), : result.shape[1]]
        np.maximum(result, scores, out=result)
    to_canvas = np.linalg.inv(placement.to_frame)
    return warp(result, to_canvas, placement.shot.shape, interpolation=cv2.INTER_LINEAR, outside=0)


def _as_spots(spots: Array, pixel: int) -> Array:
    spots["x"] *= pixel
    spots["y"] *= pixel
    spots["area"] *= pixel**2
    spots["variance"] = (0.06 + (1.8 / spots["score"]) ** 2) * pixel**2
    return spots


def _merged(first: Array, second: Array, i: Array, j: Array, first_wins: Array) -> Array:
    """Of each pair first[i] and second[j], one stays."""
    stays = np.ones(len(second), bool)
    stays[j[first_wins]] = False
    return np.concatenate([np.delete(first, i[stays[j]], axis=0), second[stays]])


def _near_pairs(first: Array, second: Array, reach: float) -> tuple[Array, Array]:
    """The indices of the spots of one frame that are less than `reach` apart."""
    # The frames are laid one below another, far apart, and only the rows within reach are searched.
    rows, other_rows = (each["y"] + 1e6 * each["frame"] for each in (first, second))
    order = np.argsort(other_rows, kind="stable")
    begin, end = np.searchsorted(other_rows[order], [rows - reach, rows + reach])
    counts = end - begin
    i = np.arange(len(first)).repeat(counts)
    j = order[np.arange(len(i)) + (end - counts.cumsum())[i]]
    is_near = np.square(first["x"][i] - second["x"][j]) + np.square(rows[i] - other_rows[j]) < reach**2
    return i[is_near], j[is_near]
