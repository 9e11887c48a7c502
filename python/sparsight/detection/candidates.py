"""Each frame's candidates: one for each object, whatever its size."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np

from sparsight._native import core
from sparsight.base.arrays import HALF, Array, Floats
from sparsight.base.stage import Stage, Workshop
from sparsight.base.store import Stack
from sparsight.detection.background import Remainder
from sparsight.detection.noise import measure_noise, measure_sum_noise, two_sided_share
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
        scales, responses = self.measure(item)
        sums = _Sums(responses[0], scales[0], self._shop) if self._options.time_sums else None
        found = self._shop.workers.map(
            lambda t: self._search(item, scales, [each[t] for each in responses], sums, t),
            iter(range(len(item.values))),
        )
        for (shot, _), (candidates, images) in zip(item.canvas.members, found, strict=True):
            kept = self._shop.store.keep(images, sum(each.nbytes for each in images.values()))
            yield Spotted(shot, candidates, item.canvas.is_still, kept if images else dict)

    def in_one(self, item: Remainder, scales: list[Scale]) -> Spotted:
        """A single frame, under the noise that others have shown."""
        responses = list(_responses(item.values[0], [each.ring for each in scales]))
        return Spotted(
            item.canvas.members[0].shot, self._search(item, scales, responses, None, 0)[0], item.canvas.is_still
        )

    def measure(self, remainder: Remainder) -> tuple[list[Scale], list[Stack]]:
        """With every frame's response at each scale."""
        shop, (count, *shape) = self._shop, remainder.values.shape
        shapes = scale_shapes(tuple(shape))[: None if self._options.large_spots else 1]
        stacks = [shop.store.stack((count, *each), HALF) for each in shapes]
        held, rings = zip(*islice(split_response(remainder.held_out), len(shapes)), strict=True)

        def filter_frame(t: int) -> None:
            for stack, response in zip(stacks, _responses(remainder.values[t], rings), strict=True):
                stack[t] = response

        shop.workers.run(filter_frame, range(count))
        share = two_sided_share(remainder.values, shop.workers)
        return [
            Scale(measure_noise(stack, base, own, share, shop.workers), base, ring)
            for stack, base, own, ring in zip(stacks, filter_background(remainder.base), held, rings, strict=False)
        ], stacks

    def _search(
        self, item: Remainder, scales: list[Scale], responses: list[Array], over_time: _Sums | None, t: int
    ) -> tuple[Array, Images]:
        (shot, to_frame), polarity = item.canvas.members[t], self._options.polarity
        values = core.widened(item.values[t], True)
        own = [
            (response, each.noise, each.background if self._options.displaced else None)
            for response, each in zip(responses, scales, strict=True)
        ]
        sums = None if over_time is None else (over_time.at(t), over_time.noise, None)
        found, labels = core.find_objects(values, item.held_out, own, sums, _NOISE_SCORE)
        fine = [each[:2] for each in (own[0], sums) if each]
        scores = _score_map(fine, found, values, item.held_out) if "scores" in self._images else None
        found["frame"] = shot.blanks[0].index
        if not item.canvas.members[t].is_unmoved:
            found["x"], found["y"] = transform_points(to_frame, np.column_stack([found["x"], found["y"]])).T
        # More of the faint ones would only be more noise to link.
        most = np.count_nonzero(found["score"] >= core.CLEAR_SCORE) + math.prod(shot.shape) // _PIXELS_A_CANDIDATE + 10
        is_wanted = np.ones(len(found), bool)
        is_wanted[np.argsort(-found["score"], kind="stable")[most:]] = False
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
            known = in_frame(np.isfinite(own[0][0]).view(np.uint8), cv2.INTER_NEAREST)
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


def _responses(values: Array, rings: Sequence[Array]) -> Iterator[Array]:
    """As HALF, and NaN where nothing is known."""
    for level, (ring, images) in enumerate(zip(rings, halvings(core.widened(values, True)), strict=False)):
        yield core.known_response(*images, ring, values, 2**level)


class _Sums:
    """A window's finest responses, summed over time along velocities."""

    def __init__(self, responses: Stack, fine: Scale, shop: Workshop) -> None:
        terms = shop.fill(
            shop.store.stack(responses.shape, np.int8), lambda t: core.sum_terms(responses[t], fine.noise)
        )
        self._frames, self._terms = range(len(terms)), lru_cache(3 * core.SUM_REACH)(terms.__getitem__)
        few = self._frames[:: 1 + len(terms) // 12]
        sums = shop.fill(shop.store.stack((len(few), *terms.shape[1:]), HALF), lambda at: self.at(few[at]))
        self.noise = measure_sum_noise(sums, shop.workers)

    def at(self, t: int) -> Array:
        near = self._frames[max(t - core.SUM_REACH, 0) : t + core.SUM_REACH + 1]
        return core.sum_along_velocities(list(map(self._terms, near)), t - near.start)


def _score_map(fine: list[tuple[Array, Floats]], found: Array, values: Floats, held_out: Floats) -> Floats:
    """The finest responses in units of their noise. They pass that only round a candidate, and up to its score."""
    plain, peaks = np.zeros_like(values), np.zeros_like(values)
    for response, noise in fine:
        np.fmax(plain, np.abs(core.widened(response, False)) / (noise * core.noise_scale(response, noise)), out=plain)
    places = (np.rint(found[axis]).astype(int).clip(0, size - 1) for axis, size in zip("yx", peaks.shape, strict=True))
    # The lone objects that were held out are there in every frame, and nearly all of them are part of the scene.
    own, held = values[centres := tuple(places)], held_out[centres]
    sizes: Array = np.maximum(np.abs(own), 1e-9)
    new_share: Array = (np.abs(own - held) / sizes).clip(max=1)
    np.maximum.at(peaks, centres, found["score"] * new_share ** (held != 0))
    ceiling: Array = cv2.dilate(peaks, np.ones((5, 5))).clip(min=_NOISE_SCORE)
    return np.asarray(np.maximum(peaks, plain.clip(max=ceiling)))
