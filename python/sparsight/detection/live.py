"""Each frame's candidates at once, against a background and a noise that past frames have given."""

import math
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from sparsight.base.arrays import Floats
from sparsight.base.pixels import are_same
from sparsight.base.stage import Stage, Workshop
from sparsight.detection.background import Remainder, SubtractMedian
from sparsight.detection.candidates import FindObjects, Scale, Spotted
from sparsight.detection.options import DetectOptions, FrameSpotOptions, LoneOptions
from sparsight.motion.camera import Placed
from sparsight.motion.cuts import ends_a_view
from sparsight.motion.options import SpanOptions
from sparsight.motion.past import PastShots
from sparsight.motion.shots import Shot

_FIRST_FIT = 4  # Frames.
_SHORTEST_USE, _LONGEST_USE = 12, 50  # Frames that a fit serves: a camera that moves, and one at rest.
# The pixels that one core fits in a frame's time, with room to spare, for those two cameras.
_FITTED_A_FRAME = 240_000, 600_000
_OVERHEAD, _LONGEST_WAIT = 6, 60  # Samples' worth of work in any fit, and frames.


class _Model(NamedTuple):
    past: Remainder
    scales: list[Scale]
    to_ground: Floats  # From its canvas.


class LearnAndFind(Stage[Placed, Spotted]):
    """The stages of `detect` fit their background to past frames, on a thread of its own so that no frame waits.

    A fit comes into use a set number of frames later, so results do not depend on the machine's speed.
    """

    name, reads = "score", (LoneOptions, FrameSpotOptions, SpanOptions)

    def __init__(self, options: DetectOptions) -> None:
        shop, self._span = Workshop(), options.span
        self._median, self._finder = SubtractMedian(options, shop), FindObjects(options, (), shop)
        self._pool, self._methods = ThreadPoolExecutor(1), deque[str](maxlen=32)
        self._last: Placed | None = None
        self._start_afresh()

    def push(self, item: Placed) -> Iterable[Spotted]:
        (frame, pose), last, self._last = item, self._last, item
        self._methods.append(pose.method)
        shot = Shot.of(frame, pose)
        if last and are_same(frame.pixels, last.frame.pixels):
            return [Spotted.blank(shot)._replace(is_repeat=True)]
        if ends_a_view(self._methods):
            self._start_afresh()
            shot = shot.as_first()
        self._past.add(shot)
        self._renew()
        if not self._model:
            return [Spotted.blank(shot)]
        past, scales, to_ground = self._model
        now = past.of_another(self._past.place(shot, to_ground))
        return [self._finder.in_one(now, scales)]

    def _start_afresh(self) -> None:
        self._past, self._fitted, self._next_fit = PastShots(self._span), 0, _FIRST_FIT
        self._model: _Model | None = None
        self._coming: tuple[int, Callable[[], _Model]] | None = None

    def _renew(self) -> None:
        age = self._past.age
        if self._coming and age >= self._coming[0]:
            self._model, self._coming = self._coming[1](), None
        has_moved = self._model and age >= self._fitted + _SHORTEST_USE and self._past.has_left(self._model.to_ground)
        if not self._coming and (age >= self._next_fit or has_moved):
            canvas, to_ground = self._past.canvas()

            def fit() -> _Model:
                [past] = self._median.push(canvas)
                scales, _ = self._finder.measure(past)
                return _Model(past._replace(values=np.zeros(0)), scales, to_ground)

            wait = (_OVERHEAD + len(canvas.samples)) * math.prod(canvas.shape) / _FITTED_A_FRAME[canvas.is_still]
            self._coming = age + min(math.ceil(wait), _LONGEST_WAIT), self._pool.submit(fit).result
            self._fitted, self._next_fit = age, age + min(age // 2, _LONGEST_USE)
