"""Gives each frame its background: a saved one, or one fitted to samples from round about."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from sparsight.base.arrays import Array
from sparsight.base.errors import Guarded, require
from sparsight.base.frame import Frame
from sparsight.base.stage import Stage, Workshop
from sparsight.io.source import FrameSource, Pending
from sparsight.motion.options import FEWEST_FRAMES
from sparsight.segmentation.fitting import Fitter, Sample
from sparsight.segmentation.model import BackgroundModel
from sparsight.segmentation.options import SpanOptions
from sparsight.segmentation.views import Views

Load = Callable[[], Frame]

_MOST_SAMPLES, _MOST_HELD = 100, 500
_FOLLOWED = 8  # Every so-manyth sample comes with the frame after it.


class Modelled(NamedTuple):
    frame: Frame
    views: Views
    position: int = 0  # As the samples count.


class Stretch[Item](NamedTuple):
    end: int  # It begins where the one before ends.
    samples: list[tuple[int, Item]]  # With their positions.
    followers: dict[int, Item]  # By the position of the sample before.


class Sampler[Item]:
    """Cuts a stretch of `first` items, and then stretches of `length`.

    Each is sampled evenly over the `span` that ends `length` past it, or at the end of the items. Their number need not
    be known: the stride doubles whenever the samples outgrow the budget.
    """

    def __init__(self, span: int, first: int, length: int, budget: int = _MOST_SAMPLES) -> None:
        self._span, self._end, self._length, self._budget = span, first, length, budget
        self._kept: deque[tuple[int, Item]] = deque()
        self._followers: dict[int, Item] = {}
        self._stride, self._count = 1, 0

    def push(self, make: Callable[[], Item]) -> Stretch[Item] | None:
        """`make` is called only for a sample."""
        if self._count % self._stride == 0:
            self._kept.append((self._count, make()))
        if self._count % (_FOLLOWED * self._stride) == 1:
            self._followers[self._count - 1] = self._kept[-1][1] if self._stride == 1 else make()
        self._count += 1
        while self._kept and self._kept[0][0] < self._count - self._span:
            self._kept.popleft()
        if len(self._kept) > self._budget:
            self._stride *= 2
            self._kept = deque(sample for sample in self._kept if sample[0] % self._stride == 0)
        for position in [
            at for at in self._followers if at % (_FOLLOWED * self._stride) or at < self._count - self._span
        ]:
            del self._followers[position]
        if self._count < self._end + self._length:
            return None
        self._end += self._length
        return Stretch(self._end - self._length, list(self._kept), dict(self._followers))

    def flush(self) -> Stretch[Item]:
        return Stretch(self._count, list(self._kept), dict(self._followers))


class FrozenBackground(Stage[Frame, Modelled]):
    name = "fit"

    def __init__(self, model: BackgroundModel, source: FrameSource) -> None:
        self._model, self._views, self._source = model, Views(model), source

    def push(self, item: Frame) -> Iterable[Modelled]:
        self._model.require_fits(item.pixels, self._source.name)
        return [Modelled(item, self._views)]


class _SampledBackground(Stage[Frame, Modelled]):
    name = "fit"

    def __init__(self, fitter: Fitter, source: FrameSource, shop: Workshop) -> None:
        self._fitter, self._source, self._shop = fitter, source, shop
        self.reads = SpanOptions, *fitter.reads
        self._views: Views | None = None
        self._fitted_on: list[int] = []

    def _views_of(self, stretch: Stretch[Load], first: Frame) -> Views:
        positions = [position for position, _ in stretch.samples]
        if self._views is None or positions != self._fitted_on:
            self._views, self._fitted_on = None, positions  # The old ones' memory serves the new.
            self._views = self._fit(stretch, _stored(self._readable(stretch, first), self._source, self._shop))
            self._shop.store.trim()
        return self._views

    def _fit(self, stretch: Stretch[Load], samples: list[Sample]) -> Views:
        readable, fitter = stretch.samples[: len(samples)], self._fitter
        positions = [position for position, _ in readable]
        if fitter.follows_the_camera and (travelling := self._travelling(stretch, positions, samples)):
            return travelling
        # A fixed camera seldom needs its samples again, so files are then read anew.
        again = [(position, partial(_pixels_of, load)) for position, load in readable]
        home = fitter.fit(samples, positions[-1] - positions[0])
        return Views(home, fitter if fitter.follows_the_camera else None, again)

    def _travelling(self, stretch: Stretch[Load], positions: list[int], samples: list[Sample]) -> Views | None:
        """None if the samples show only one view."""
        views = Views(None, self._fitter, [*zip(positions, samples, strict=True)])
        followers = {
            positions.index(at): partial(views.grey, partial(_pixels_of, load))
            for at, load in stretch.followers.items()
            if at < positions[-1]
        }
        return None if views.survey.shows_one_view(followers) else views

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
            self._views_of(stretch, item)
            self._end = stretch.end
        self._count += 1
        return [Modelled(item, self._views, self._count - 1)] if self._views else ()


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
        views, first, self._done = self._views_of(stretch, self._held[0]()), self._done, stretch.end
        return (Modelled(self._held.popleft()(), views, position) for position in range(first, stretch.end))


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


def _pixels_of(load: Load) -> Array:
    return load().pixels


def _stored(frames: Iterable[Frame], source: FrameSource, shop: Workshop) -> list[Sample]:
    samples = [shop.store.keep(frame.pixels, frame.pixels.nbytes) for frame in frames]
    enough = len(samples) >= FEWEST_FRAMES
    require(enough, f"{source.name} has {len(samples)} frames; a background needs at least {FEWEST_FRAMES}")
    return samples


def fit_whole(fitter: Fitter, source: FrameSource, shop: Workshop, prepare: Callable[[Array], None]) -> BackgroundModel:
    """From samples over all the footage. `prepare` is shown the first frame."""
    sampler: Sampler[Load] = Sampler(sys.maxsize, sys.maxsize, 0)
    for count, item in enumerate(source.pending(False)):
        if count == 0:
            prepare(item.load())
        sampler.push(partial(_kept, item, shop))
    stretch = sampler.flush()
    frames = source.checked(shop.workers.map(lambda sample: sample[1](), iter(stretch.samples)))
    return fitter.fit(_stored(frames, source, shop), stretch.end)
