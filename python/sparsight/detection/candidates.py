"""Each frame's candidates: one for each object, whatever its size."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np

from sparsight._native import core
from sparsight.base.arrays import Array, Floats
from sparsight.base.stage import Stage, Workshop
from sparsight.detection.background import Remainder
from sparsight.detection.noise import measure_noise, measure_sum_noise, sample_frames, two_sided_share
from sparsight.detection.options import SpotOptions
from sparsight.detection.scales import filter_background, halvings, scale_shapes, split_response
from sparsight.motion.geometry import resample, transform_points, warp
from sparsight.motion.shots import Shot

Images = dict[str, Array]

_NOISE_SCORE = 3.0  # What noise alone often reaches. Every peak above it is a candidate.
_PIXELS_A_CANDIDATE = 800


class Spotted(NamedTuple):
    shot: Shot
    candidates: Array  # In the frame's coordinates.
    is_still: bool  # The camera is, so that its pose is only noise.
    images: Callable[[], Images] = dict  # Those asked for. For a mask, "outlines": rows of candidate and flat index.
    is_repeat: bool = False  # Of the frame before, in a live run. It holds no new evidence.

    @classmethod
    def blank(cls, shot: Shot) -> Spotted:
        return cls(shot, np.zeros(0, core.CANDIDATE), False)


class Scale(NamedTuple):
    noise: Floats
    background: Floats
    ring: Floats  # The filter's, round what is held out. It would hide whatever passes by.


class FindObjects(Stage[Remainder, Spotted]):
    name, reads = "score", (SpotOptions,)

    def __init__(self, options: SpotOptions, images: Collection[str], shop: Workshop) -> None:
        self._options, self._images, self._shop = options, set(images), shop

    def push(self, item: Remainder) -> Iterator[Spotted]:
        scales = self.measure(item)
        sums = _Sums(item, scales[0], self._shop) if self._options.time_sums else None
        found = self._shop.workers.map(lambda t: self._search(item, scales, sums, t), iter(range(len(item.values))))
        for (shot, _), (candidates, images) in zip(item.canvas.members, found, strict=True):
            kept = self._shop.store.keep(images, sum(each.nbytes for each in images.values()))
            yield Spotted(shot, candidates, item.canvas.is_still, kept if images else dict)

    def in_one(self, item: Remainder, scales: list[Scale]) -> Spotted:
        """A single frame, under the noise that others have shown."""
        return Spotted(item.canvas.members[0].shot, self._search(item, scales, None, 0)[0], item.canvas.is_still)

    def measure(self, remainder: Remainder) -> list[Scale]:
        shop, (count, *shape) = self._shop, remainder.values.shape
        shapes = scale_shapes(tuple(shape))[: None if self._options.large_spots else 1]
        few, later = sample_frames(count)
        frames, stacks = [*few, *later], [shop.store.stack((len(few) + len(later), *each)) for each in shapes]
        held, rings = zip(*islice(split_response(remainder.held_out), len(shapes)), strict=True)

        def filter_frame(at: int) -> None:
            responses = _responses(remainder.values[frames[at]], remainder.seen[frames[at]], rings)
            for stack, response in zip(stacks, responses, strict=True):
                stack[at] = response

        shop.workers.run(filter_frame, range(len(frames)))
        share = two_sided_share(remainder.values, shop.workers)
        return [
            Scale(measure_noise(stack[: len(few)], stack[len(few) :], base, own, share, shop.workers), base, ring)
            for stack, base, own, ring in zip(stacks, filter_background(remainder.base), held, rings, strict=False)
        ]

    def _search(self, item: Remainder, scales: list[Scale], over_time: _Sums | None, t: int) -> tuple[Array, Images]:
        (shot, to_frame), polarity, values = item.canvas.members[t], self._options.polarity, item.values[t]
        responses = _responses(values, item.seen[t], [each.ring for each in scales])
        own = [
            (response, each.noise, each.background if self._options.displaced else None)
            for response, each in zip(responses, scales, strict=True)
        ]
        sums = None if over_time is None else (over_time.at(t), over_time.noise, None)
        found, labels = core.find_objects(values, item.held_out, own, sums, _NOISE_SCORE)
        scores = (
            _score_map([own[0], *filter(None, [sums])], found, values, item.held_out)
            if "scores" in self._images
            else None
        )
        found["frame"] = shot.blanks[0].index
        found["x"], found["y"] = transform_points(to_frame, np.column_stack([found["x"], found["y"]])).T
        # More of the faint ones would only be more noise to link.
        rank = np.argsort(np.argsort(-found["score"], kind="stable"))
        is_wanted = (
            rank
            < np.count_nonzero(found["score"] >= core.CLEAR_SCORE) + math.prod(shot.shape) // _PIXELS_A_CANDIDATE + 10
        )
        wanted = np.flatnonzero(
            is_wanted & ((found["strength"] > 0) == (polarity == "bright") if polarity != "both" else True)
        )

        def in_frame(image: Array, interpolation: int) -> Array:
            return warp(image, np.linalg.inv(to_frame), shot.shape, interpolation=interpolation, outside=0)

        images = {}
        if self._images & {"target", "background"}:
            target = np.nan_to_num(
                resample(values - item.held_out, np.linalg.inv(to_frame), shot.shape, -0.5)
            ) * np.float32(item.aligner.quantum)
            known = in_frame(item.seen[t], cv2.INTER_NEAREST)
            images = {"target": target, "background": np.where(known, shot.load().pixels - target, np.float32("nan"))}
        images = {name: image for name, image in images.items() if name in self._images}
        if scores is not None:
            images["scores"] = in_frame(scores, cv2.INTER_LINEAR)
        if "mask" in self._images:
            numbers = np.full(len(found) + 1, -1)
            numbers[wanted + 1] = np.arange(len(wanted))
            flat = in_frame(labels.astype(np.float32), cv2.INTER_NEAREST).ravel()
            images["outlines"] = np.array([numbers[flat[inside := np.flatnonzero(flat)].astype(int)], inside])
        return found[wanted], images


def _responses(values: Floats, seen: Array, rings: Sequence[Array]) -> Iterator[Array]:
    """NaN where nothing is known."""
    unseen = None if seen.view(bool).all() else seen == 0
    for level, (ring, image) in enumerate(zip(rings, halvings(values), strict=False)):
        response = core.spot_response(image, ring)
        if unseen is not None:
            np.copyto(response, np.nan, where=unseen[:: 2**level, :: 2**level])
        yield response


class _Sums:
    """A window's finest responses, summed over time along velocities."""

    def __init__(self, remainder: Remainder, fine: Scale, shop: Workshop) -> None:
        def terms_of(t: int) -> Array:
            return core.sum_terms(next(_responses(remainder.values[t], remainder.seen[t], [fine.ring])), fine.noise)

        terms = shop.fill(shop.store.stack(remainder.values.shape, np.int8), terms_of)
        self._frames, self._terms = range(len(terms)), lru_cache(3 * core.SUM_REACH)(terms.__getitem__)
        few = self._frames[:: 1 + len(terms) // 12]
        sums = shop.fill(shop.store.stack((len(few), *terms.shape[1:])), lambda at: self.at(few[at]))
        self.noise = measure_sum_noise(sums, shop.workers)

    def at(self, t: int) -> Floats:
        near = self._frames[max(t - core.SUM_REACH, 0) : t + core.SUM_REACH + 1]
        return core.sum_along_velocities(list(map(self._terms, near)), t - near.start)


def _score_map(
    fine: list[tuple[Floats, Floats, Floats | None]], found: Array, values: Floats, held_out: Floats
) -> Floats:
    """The finest responses in units of their noise. They pass that only round a candidate, and up to its score."""
    plain, peaks = np.zeros_like(fine[0][0]), np.zeros_like(fine[0][0])
    for response, noise, _ in fine:
        np.fmax(plain, np.abs(response) / (noise * core.noise_scale(response, noise)), out=plain)
    places = (np.rint(found[axis]).astype(int).clip(0, size - 1) for axis, size in zip("yx", peaks.shape, strict=True))
    # The lone objects that were held out are there in every frame, and nearly all of them are part of the scene.
    own, held = values[centres := tuple(places)], held_out[centres]
    sizes: Array = np.maximum(np.abs(own), 1e-9)
    new_share: Array = (np.abs(own - held) / sizes).clip(max=1)
    np.maximum.at(peaks, centres, found["score"] * new_share ** (held != 0))
    ceiling: Array = cv2.dilate(peaks, np.ones((5, 5))).clip(min=_NOISE_SCORE)
    return np.asarray(np.maximum(peaks, plain.clip(max=ceiling)))
