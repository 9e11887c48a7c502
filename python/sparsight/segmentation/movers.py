"""Objects under a camera that roams: what moves unlike the ground, and what looks like that.

The evidence of motion is carried along the flow, both ways in time. It then teaches the objects' colours.
"""

from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np

from sparsight.base.arrays import Array, Floats
from sparsight.base.threads import Workers
from sparsight.motion.flow import along, find_stray, halved

_MOTION_MEMORY, _MASK_MEMORY, _COLOUR_MEMORY = 8, 3, 20  # Frames.
_LEAST_SPEED = 0.05  # Pixels a frame, at half size.
_TOP_SHARE = 0.6  # Of the fastest speed. Parallax grows with the pace of a shot, and so must the bar.
_FAINTEST = 0.4  # The strongest evidence of a frame counts in full, if it reaches this.
_MOTION_WEIGHT, _PRIOR_ODDS, _MOST_ODDS = 1.5, -0.4, 3  # The last two are logs.
_BINS, _UNSEEN_SHARE = (16, 32, 32), 5e-5  # Of luma and the two chromas.
_ROUNDS = 2
_WINDOW, _EDGE_LEVELS = (5, 5), 10


def object_chances(colours: Sequence[Array], changes: Sequence[Floats | None], workers: Workers) -> list[Floats]:
    """From at least two frames of luma and chroma in bytes: at half size, the chance that a pixel is an object's.

    `changes` are from 0 to 1, at that size: how unlike its background each frame is, if it has one.
    """
    moving, flows = zip(*workers.map(partial(_motion, colours), iter(range(len(colours)))), strict=True)
    chances = changed = _lasting(moving, flows)
    if any(each is not None for each in changes):
        changed = _lasting([own if each is None else each for each, own in zip(changes, moving, strict=True)], flows)
        chances = [_in_full(np.sqrt(first * second)) for first, second in zip(chances, changed, strict=True)]
    bins = [_colour_bins(each) for each in colours]
    for _ in range(_ROUNDS):
        frames = zip(colours, bins, _colour_odds(bins, chances), chances, strict=True)
        chances = _carried(list(workers.map(lambda each: _with_colour(*each), frames)), flows, _MASK_MEMORY)
    # What stays unlike the background keeps half its chance, even if it rests and has the ground's colours.
    return [
        chance if given is None else (chance + lasting) / 2
        for chance, lasting, given in zip(chances, changed, changes, strict=True)
    ]


def _lasting(evidence: Sequence[Floats], flows: Sequence[list[Floats]]) -> list[Floats]:
    return [_in_full(each) for each in _carried(evidence, flows, _MOTION_MEMORY)]


def _in_full(evidence: Floats) -> Floats:
    return np.asarray(np.minimum(evidence / max(float(np.percentile(evidence[::2, ::2], 99.5)), _FAINTEST), 1))


def _motion(colours: Sequence[Array], t: int) -> tuple[Floats, list[Floats]]:
    """Its evidence from 0 to 1, and the flows to the frames before and after."""
    others = (t + way if 0 <= t + way < len(colours) else t - way for way in (-1, 1))
    before, after = (find_stray(colours[t][..., 0].copy(), colours[other][..., 0].copy()) for other in others)
    # The smaller of the two, as the flow is wrong on the side where the ground gets covered.
    speed, mismatch = np.minimum(before.speed, after.speed), np.minimum(before.mismatch, after.mismatch)
    # On plain ground the flow is only a guess, and there the camera's motion fits as well.
    speed *= _saturated(mismatch, (float(np.median(mismatch[::2, ::2])) + 1) / 2)
    least, top = 2 * min(before.noise, after.noise) + _LEAST_SPEED, float(np.percentile(speed[::2, ::2], 99))
    return _saturated(speed, max(least, _TOP_SHARE * top)), [each.flow.astype(np.float16) for each in (before, after)]


def _saturated(values: Floats, scale: float) -> Floats:
    squares = np.square(values)
    return np.asarray(squares / (squares + np.float32(scale * scale)))


def _carried(images: Sequence[Floats], flows: Sequence[list[Floats]], memory: float) -> list[Floats]:
    """The mean of two running means along the flow, one from each end."""
    result = [np.zeros_like(each) for each in images]
    for side, order in enumerate((range(len(images)), range(len(images))[::-1])):
        mean: Array = images[order[0]]
        for age, t in enumerate(order):
            share = max(1 / memory, 1 / (age + 1))
            mean = cv2.addWeighted(images[t], share, along(mean, flows[t][side].astype(np.float32)), 1 - share, 0)
            result[t] += mean / 2
    return result


def _colour_bins(colour: Array) -> Array:
    luma, red, blue = (colour[..., plane].astype(np.uint16) // (256 // count) for plane, count in enumerate(_BINS))
    return np.asarray((luma * _BINS[1] + red) * _BINS[2] + blue)


def _colour_odds(bins: Sequence[Array], chances: Sequence[Floats]) -> Floats:
    """By frame and bin, the log of how much commoner a colour is on objects than on the ground, at about that time."""
    counts = np.empty((2, len(bins), int(np.prod(_BINS))), np.float32)
    for t, (own, chance) in enumerate(zip(bins, chances, strict=True)):
        flat = own[::2, ::2][: len(chance), : chance.shape[1]].ravel()
        for side, weight in enumerate((chance - 0.3, 0.5 - chance)):
            counts[side, t] = np.bincount(flat, np.maximum(weight, 0).ravel(), counts.shape[2])
    times = np.arange(len(bins), dtype=np.float32)
    counts = np.exp(-np.abs(times[:, None] - times) / np.float32(_COLOUR_MEMORY)) @ counts
    shares = counts / (counts.sum(axis=2, keepdims=True) + 1) + _UNSEEN_SHARE
    return np.asarray(np.log(shares[0] / shares[1]).clip(-_MOST_ODDS, _MOST_ODDS))


def _with_colour(colour: Array, bins: Array, odds: Floats, chance: Floats) -> Floats:
    prior = cv2.GaussianBlur(chance, (0, 0), 1.5).clip(0.02, 0.98)
    log_odds = cv2.resize(_MOTION_WEIGHT * np.log(prior / (1 - prior)) + _PRIOR_ODDS, bins.shape[::-1]) + odds[bins]
    return _along_edges(halved(1 / (1 + np.exp(-log_odds))), halved(colour).astype(np.float32))


def _along_edges(image: Floats, colour: Floats) -> Floats:
    """A guided filter: in each window, the nearest linear function of the colour."""

    def mean(values: Array) -> Array:
        return cv2.blur(values, _WINDOW)

    def summed(values: Array) -> Array:
        return cv2.transform(values, np.ones((1, 3), np.float32))

    usual, level = mean(colour), mean(image)
    spread = summed(mean(colour * colour) - usual * usual) + _EDGE_LEVELS**2
    slope = (mean(colour * cv2.merge([image] * 3)) - usual * cv2.merge([level] * 3)) / cv2.merge([spread] * 3)
    return np.asarray(summed(mean(slope) * colour) + mean(level - summed(slope * usual)))
