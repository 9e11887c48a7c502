"""frames -> sample -> fit -> separate, one stretch at a time."""

import os
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice, tee
from typing import Any

from sparsight.arrays import Array
from sparsight.errors import require
from sparsight.io.frames import Source, open_frames
from sparsight.io.source import Frame, FrameSource, Pending
from sparsight.methods import choose_method
from sparsight.run import resolve_options
from sparsight.segmentation.methods import METHODS, MaskMethod
from sparsight.segmentation.model import BackgroundModel
from sparsight.segmentation.options import PRESETS, SegmentOptions
from sparsight.segmentation.paper import fit_alternating
from sparsight.segmentation.results import FrameSegmentation
from sparsight.segmentation.robust import fit_robust
from sparsight.segmentation.sampling import Stretch, held_frames, plan_stretches, sample_budget
from sparsight.segmentation.separate import separate
from sparsight.stream import ResultStream, take_reading
from sparsight.threads import Workers

Model = BackgroundModel | str | os.PathLike[str]

_FEWEST_FRAMES = 3


class SegmentationStream(ResultStream[FrameSegmentation]):
    def __init__(
        self, source: Source, preset: str, threads: int | None, model: Model | None, options: dict[str, Any]
    ) -> None:
        parameters, reading = options.pop("parameters", None), take_reading(options)
        self.options, self._method = choose_method(
            resolve_options(PRESETS, preset, options), "dspss", METHODS, parameters
        )
        require(not (model and self._method), f"{self.options.method} cannot use a saved background")
        self._frozen = BackgroundModel.load(model) if isinstance(model, str | os.PathLike) else model
        super().__init__("segment", source, preset, threads, reading, self.options, self._method)
        self.run.options["model"] = model and ("given" if model is self._frozen else str(model))

    def _produce(self, workers: Workers) -> Iterator[FrameSegmentation]:
        def segment(item: tuple[Frame, BackgroundModel]) -> FrameSegmentation:
            frame, model = item
            model.require_fits(frame.pixels, self.source.name)
            separation = separate(frame.pixels, model, self.options)
            return FrameSegmentation(frame, separation.frame_mask(), model, partial(separation.frame_background, model))

        if self._method:
            return self.stopwatch.timed("separate", self._by_method(self._method, workers))
        return self.stopwatch.timed("separate", workers.map(segment, self._with_models(workers)))

    def _by_method(self, method: MaskMethod, workers: Workers) -> Iterator[FrameSegmentation]:
        frames = self.stopwatch.timed("read", self.source.read(workers))
        first = next(frames)
        ahead, behind = tee(chain([first], frames))
        outcomes = method.run(first.pixels, (frame.pixels for frame in ahead), workers)
        for (mask, background), frame in zip(outcomes, behind, strict=True):
            yield FrameSegmentation(frame, mask, None, background)

    def _with_models(self, workers: Workers) -> Iterator[tuple[Frame, BackgroundModel]]:
        if self._frozen:
            yield from ((frame, self._frozen) for frame in self.stopwatch.timed("read", self.source.read(workers)))
            return
        scout, main = (
            (self.source.pending(False) for _ in range(2))
            if self.source.can_reread
            else tee(self.source.pending(False))
        )
        frames = self.stopwatch.timed("read", self.source.decode(main, workers))
        first = next(frames)
        frames, done, fitted_on = chain([first], frames), 0, list[int]()
        for end, samples in self.stopwatch.timed("sample", self._stretches(scout, first)):
            if (positions := [position for position, _ in samples]) != fitted_on:
                with self.stopwatch.stage("fit"):
                    model, fitted_on = _fit(self.source, samples, self.options, workers), positions
            yield from ((frame, model) for frame in islice(frames, end - done))
            done = end

    def _stretches(self, scout: Iterator[Pending], first: Frame) -> Iterator[Stretch[Pending]]:
        span, budget = self.options.span, sample_budget(self.options, first.pixels)
        if self.source.can_reread:
            length, ahead, first_length = span // 3, span // 3, span - span // 3
        else:
            length = ahead = first_length = held_frames(self.options, first.pixels) // 2
        return plan_stretches(scout, span, first_length, length, ahead, budget)


def _fit(
    source: FrameSource, samples: Sequence[tuple[int, Pending]], options: SegmentOptions, workers: Workers
) -> BackgroundModel:
    frames: list[Array] = [frame.pixels for frame in source.decode((pending for _, pending in samples), workers)]
    enough = len(frames) >= _FEWEST_FRAMES
    require(enough, f"{source.name} has {len(frames)} frames; a background needs at least {_FEWEST_FRAMES}")
    return (fit_robust if options.fit == "robust" else fit_alternating)(frames, options, workers)


def segment_stream(
    source: Source, *, preset: str = "default", threads: int | None = None, model: Model | None = None, **options: Any
) -> SegmentationStream:
    """`segment`, frame by frame and in bounded memory."""
    return SegmentationStream(source, preset, threads, model, options)


def fit_background(
    source: Source, *, preset: str = "default", threads: int | None = None, **options: Any
) -> BackgroundModel:
    """One background from samples over all the footage, to save, or to give to `segment` as its `model`."""
    frames, resolved = open_frames(source, **take_reading(options)), resolve_options(PRESETS, preset, options)
    with Workers(threads) as workers:
        pending = frames.pending(False)
        head = list(islice(pending, 1))
        budget = sample_budget(resolved, next(frames.decode(head, workers)).pixels)
        [whole] = plan_stretches(chain(head, pending), sys.maxsize, sys.maxsize, 0, 1, budget)
        return _fit(frames, whole.samples, resolved, workers)
