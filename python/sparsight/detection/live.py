"""Each frame's candidates at once, against a background and a noise that past frames have given."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from sparsight.base.arrays import Floats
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
# In frames: how long a fit may take beside the stream, and how long one serves a camera at rest.
_LONGEST_WAIT, _LONGEST_USE = 12, 50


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
        if last and np.array_equal(frame.pixels, last.frame.pixels):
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
        self._past, self._next_fit = PastShots(self._span), _FIRST_FIT
        self._model: _Model | None = None
        self._coming: tuple[int, Callable[[], _Model]] | None = None

    def _renew(self) -> None:
        age = self._past.age
        if self._coming and age >= self._coming[0]:
            self._model, self._coming = self._coming[1](), None
        has_moved = self._model and self._past.has_left(self._model.to_ground)
        if not self._coming and (age >= self._next_fit or has_moved):
            canvas, to_ground = self._past.canvas()

            def fit() -> _Model:
                [past] = self._median.push(canvas)
                scales = [each._replace(responses=np.zeros(0)) for each in self._finder.measure(past)]
                return _Model(past._replace(values=np.zeros(0), seen=np.zeros(0)), scales, to_ground)

            self._coming = age + min(1 + age // 4, _LONGEST_WAIT), self._pool.submit(fit).result
            self._next_fit = age + min(age // 3, _LONGEST_USE)
