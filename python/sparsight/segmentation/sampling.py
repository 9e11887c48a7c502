"""Gives each frame its background: a saved one, or one fitted to samples from round about."""

import sys
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Generic, NamedTuple, TypeVar

from sparsight.base.arrays import Array
from sparsight.base.errors import Guarded, require
from sparsight.base.frame import Frame
from sparsight.base.levels import Levels, measure_levels
from sparsight.base.stage import Stage, Workshop
from sparsight.io.source import FrameSource, Pending
from sparsight.motion.options import FEWEST_FRAMES
from sparsight.segmentation.model import BackgroundModel
from sparsight.segmentation.options import SpanOptions

Item = TypeVar("Item")
Load = Callable[[], Frame]
Sample = Callable[[], Array]
Modelled = tuple[Frame, BackgroundModel]

_MOST_SAMPLES, _MOST_HELD = 100, 500


class Fitter(ABC):
    reads: tuple[type, ...]

    @abstractmethod
    def fit(self, samples: Sequence[Sample]) -> BackgroundModel: ...


class Stretch(NamedTuple, Generic[Item]):
    end: int  # It begins where the one before ends.
    samples: list[tuple[int, Item]]  # With their positions.


class Sampler(Generic[Item]):
    """Cuts a stretch of `first` items, and then stretches of `length`.

    Each is sampled evenly over the `span` that ends `length` past it, or at the end of the items. Their number need not
    be known: the stride doubles whenever the samples outgrow the budget.
    """

    def __init__(self, span: int, first: int, length: int, budget: int = _MOST_SAMPLES) -> None:
        self._span, self._end, self._length, self._budget = span, first, length, budget
        self._kept: deque[tuple[int, Item]] = deque()
        self._stride, self._count = 1, 0

    def push(self, make: Callable[[], Item]) -> Stretch[Item] | None:
        """`make` is called only for a sample."""
        if self._count % self._stride == 0:
            self._kept.append((self._count, make()))
        self._count += 1
        while self._kept and self._kept[0][0] < self._count - self._span:
            self._kept.popleft()
        if len(self._kept) > self._budget:
            self._stride *= 2
            self._kept = deque(sample for sample in self._kept if sample[0] % self._stride == 0)
        if self._count < self._end + self._length:
            return None
        self._end += self._length
        return Stretch(self._end - self._length, list(self._kept))

    def flush(self) -> Stretch[Item]:
        return Stretch(self._count, list(self._kept))


class FrozenBackground(Stage[Frame, Modelled]):
    name = "fit"

    def __init__(self, model: BackgroundModel, source: FrameSource) -> None:
        self._model, self._source = model, source

    def push(self, item: Frame) -> Iterable[Modelled]:
        self._model.require_fits(item.pixels, self._source.name)
        return [(item, self._model)]


class _SampledBackground(Stage[Frame, Modelled]):
    name = "fit"

    def __init__(self, fitter: Fitter, source: FrameSource, shop: Workshop) -> None:
        self._fitter, self._source, self._shop = fitter, source, shop
        self.reads = SpanOptions, *fitter.reads
        self._model: BackgroundModel | None = None
        self._fitted_on: list[int] = []

    def _model_of(self, stretch: Stretch[Load], first: Frame) -> BackgroundModel:
        positions = [position for position, _ in stretch.samples]
        if self._model is None or positions != self._fitted_on:
            self._model, self._fitted_on = None, positions  # The old one's memory serves the new.
            self._model = _fit(self._fitter, self._readable(stretch, first), self._source, self._shop)
        return self._model

    def _readable(self, stretch: Stretch[Load], first: Frame) -> Iterator[Frame]:
        """The samples before any that is damaged. The reader of the frames themselves will meet that, and say so."""
        loaded = self._shop.workers.map(lambda sample: sample[1](), iter(stretch.samples))
        frames = Guarded(islice(self._source.checked(chain([first], loaded)), 1, None))
        yield from frames
        if frames.count < FEWEST_FRAMES:
            frames.raise_failure()


class ScoutedBackground(_SampledBackground):
    """For footage that can be read twice. A second reader runs ahead for the samples, so no frame waits."""

    def __init__(self, options: SpanOptions, fitter: Fitter, source: FrameSource, shop: Workshop) -> None:
        super().__init__(fitter, source, shop)
        span = options.span
        self._stretches = _scout(source, Sampler(span, span - span // 3, span // 3), shop)
        self._count = self._end = 0

    def push(self, item: Frame) -> Iterable[Modelled]:
        if self._count == self._end and (stretch := next(self._stretches, None)):
            self._model_of(stretch, item)
            self._end = stretch.end
        self._count += 1
        return [(item, self._model)] if self._model else ()


class HeldBackground(_SampledBackground):
    """For footage that is read once. Its frames wait until their samples have come."""

    def __init__(self, options: SpanOptions, fitter: Fitter, source: FrameSource, shop: Workshop) -> None:
        super().__init__(fitter, source, shop)
        self.latency = min(_MOST_HELD, max(options.span, 4))
        self._sampler: Sampler[Load] = Sampler(options.span, self.latency // 2, self.latency // 2)
        self._held: deque[Load] = deque()
        self._done = 0

    def push(self, item: Frame) -> Iterable[Modelled]:
        self._held.append(self._shop.store.keep(item, item.pixels.nbytes))
        stretch = self._sampler.push(lambda: self._held[-1])
        return self._release(stretch) if stretch else ()

    def flush(self) -> Iterable[Modelled]:
        return self._release(self._sampler.flush()) if self._held else ()

    def _release(self, stretch: Stretch[Load]) -> Iterator[Modelled]:
        model, count, self._done = self._model_of(stretch, self._held[0]()), stretch.end - self._done, stretch.end
        return ((self._held.popleft()(), model) for _ in range(count))


def _scout(source: FrameSource, sampler: Sampler[Load], shop: Workshop) -> Iterator[Stretch[Load]]:
    pushed = Guarded(sampler.push(partial(_kept, item, shop)) for item in source.pending(False))
    yield from filter(None, pushed)
    if pushed.count < FEWEST_FRAMES:
        pushed.raise_failure()
    yield sampler.flush()


def _kept(item: Pending, shop: Workshop) -> Load:
    if item.is_light:
        return partial(item.frame, False)
    return shop.store.keep(frame := item.frame(False), frame.pixels.nbytes)


def _fit(fitter: Fitter, frames: Iterable[Frame], source: FrameSource, shop: Workshop) -> BackgroundModel:
    samples = [shop.store.keep(frame.pixels, frame.pixels.nbytes) for frame in frames]
    enough = len(samples) >= FEWEST_FRAMES
    require(enough, f"{source.name} has {len(samples)} frames; a background needs at least {FEWEST_FRAMES}")
    model = fitter.fit(samples)
    shop.store.trim()
    return model


def fit_whole(fitter: Fitter, source: FrameSource, shop: Workshop, prepare: Callable[[Array], None]) -> BackgroundModel:
    """From samples over all the footage. `prepare` is shown the first frame."""
    sampler: Sampler[Load] = Sampler(sys.maxsize, sys.maxsize, 0)
    for count, item in enumerate(source.pending(False)):
        if count == 0:
            prepare(item.load())
        sampler.push(partial(_kept, item, shop))
    frames = source.checked(shop.workers.map(lambda sample: sample[1](), iter(sampler.flush().samples)))
    return _fit(fitter, frames, source, shop)


def levels_of(samples: Sequence[Sample]) -> Levels:
    return measure_levels([sample() for sample in samples[:: 1 + len(samples) // 8]])
