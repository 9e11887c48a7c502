"""Fits the low-rank background to sample frames, with their foreground treated as missing."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from sparsight.base.arrays import Floats, Mask
from sparsight.base.stage import Workshop
from sparsight.base.store import own_pages
from sparsight.motion.pyramid import Pyramid
from sparsight.motion.view import Shake, View, steady, view_through
from sparsight.numerics.over_time import temporal_median
from sparsight.segmentation import start
from sparsight.segmentation.model import BackgroundModel, Lighting
from sparsight.segmentation.options import RobustFitOptions
from sparsight.segmentation.regression import Observation, regress
from sparsight.segmentation.sampling import Fitter, Sample, levels_of
from sparsight.segmentation.separate import explain

_SMALL_PIXELS = 20_000
_ROUNDS = 2
_CAP, _FOREGROUND = 36, 10  # On squared differences in units of the noise: for one pixel, and for a patch's mean.
_TRACE = np.float32(1e-2)  # The weight of what is not believed; it settles pixels that nothing else shows.
_GROW = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


@dataclass(frozen=True)
class RobustFit(Fitter):
    options: RobustFitOptions
    shop: Workshop
    reads = (RobustFitOptions,)

    def fit(self, samples: Sequence[Sample]) -> BackgroundModel:
        fit = _Fit(samples, self.options, self.shop)
        model = fit.first_model()
        for round_ in range(_ROUNDS):
            model = fit.improve(model, learn=round_ > 0)
        return model


class _Fit:
    """Each pass converts the samples again, so that only one of them is ever held in floats."""

    def __init__(self, samples: Sequence[Sample], options: RobustFitOptions, shop: Workshop) -> None:
        self._samples, self._options, self._shop, self._workers = samples, options, shop, shop.workers
        self._levels, self._shape, self._dtype = levels_of(samples), samples[0]().shape[:2], samples[0]().dtype
        self._shakes = [Shake()] * len(samples)
        self._remainders = np.zeros((len(samples), 0), np.float32)  # From the last pass, at the model's probes.

    def first_model(self) -> BackgroundModel:
        self._reference, self._usual_quality = self._first_reference(), 1.0
        self._shown = self._where_shown()

        def observe(index: int) -> Observation:
            view = self._view(index, locate=False)
            return Observation(
                view.planes, _visible(self._first_guess(index), view) + _TRACE**2, np.ones(1, np.float32)
            )

        return self._regress(self._workers.map(observe, self._indices()))

    def _where_shown(self) -> Mask:
        """The first guess, on small copies. It also locates each sample."""
        scale = min((_SMALL_PIXELS / np.prod(self._shape)) ** 0.5, 1)
        size = [max(round(side * scale), 4) for side in self._shape[::-1]]

        small = own_pages((len(self._samples), self._levels.planes, *size[::-1]), np.float16)

        def shrink(index: int) -> None:
            planes = self._view(index, locate=True).planes
            small[index] = np.clip([cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in planes], -1e4, 1e4)

        self._workers.run(shrink, range(len(small)))
        shown = start.recurring(small) if self._options.first_guess == "recurring" else start.near_median(small)
        if self._options.ghosts:
            start.remove_ghosts(small, shown)
        return shown

    def improve(self, model: BackgroundModel, learn: bool) -> BackgroundModel:
        self._reference, self._usual_quality = model.reference, model.usual_quality
        regressors = self._principal_components(max(self._options.rank - 1, 0) * learn)
        remainders = np.empty((len(self._samples), model.at_probes(model.variance).size), np.float32)
        base = model.at_probes(model.basis[0])

        def observe(index: int) -> Observation:
            view = self._view(index, locate=self._options.refine_motion)
            background, lighting, is_relit = explain(view, model, self._options)
            squares = sum(np.square((view.planes[c] - background[c]) / model.noise[c]) for c in range(len(background)))
            foreground = cv2.blur(np.minimum(squares, _CAP), (5, 5)) > _FOREGROUND
            shows = _visible(cv2.dilate(foreground.view(np.uint8), _GROW) == 0, view)
            planes, weight = view.planes, shows + self._first_guess(index) * _TRACE + _TRACE**2
            if is_relit:
                # Few samples may show this light, and what they all hide would be a hole in the basis.
                planes, weight = np.where(shows, planes, background), np.ones_like(weight)
            filled = np.where(model.at_probes(shows), model.at_probes(planes), model.at_probes(background))
            remainders[index] = ((_in_usual_light(filled, lighting) - base) / model.at_probes(model.noise)).ravel()
            return Observation(_in_usual_light(planes, lighting), weight, regressors[index])

        improved = self._regress(self._workers.map(observe, self._indices()))
        self._remainders = remainders
        return improved

    def _first_reference(self) -> Pyramid:
        """The median of a few samples, once they are aligned with the most typical of them."""
        luma = self._levels._replace(planes=1)
        few = self._samples[:: 1 + len(self._samples) // 16]
        coarse = np.array([luma.to_planes(sample()[::4, ::4].copy())[0] for sample in few])
        nearest = np.abs(coarse - temporal_median(coarse, 1, self._workers)).sum(axis=(1, 2)).argmin()
        typical, stack = Pyramid(luma.to_planes(few[nearest]())[0]), self._shop.store.stack((len(few), *self._shape))
        self._shop.fill(stack, lambda t: steady(luma.to_planes(few[t]()), typical, self._options.motion).planes[0])
        return Pyramid(temporal_median(stack, 1, self._workers))

    def _indices(self) -> Iterable[int]:
        return iter(range(len(self._samples)))  # As a stream, so that few results wait at a time.

    def _view(self, index: int, locate: bool) -> View:
        planes = self._levels.to_planes(self._samples[index]())
        if not locate:
            return view_through(planes, self._shakes[index])
        view = steady(planes, self._reference, self._options.motion, self._usual_quality)
        self._shakes[index] = view.shake
        return view

    def _first_guess(self, index: int) -> Mask:
        small = self._shown[index].view(np.uint8)
        return np.asarray(cv2.resize(small, self._shape[::-1], interpolation=cv2.INTER_NEAREST), bool)

    def _principal_components(self, count: int) -> Floats:
        centred = self._remainders - self._remainders.mean(axis=0)
        # A component needs a good many samples, or it would only learn them by heart.
        vectors = np.linalg.eigh(centred @ centred.T)[1][:, ::-1][:, : min(count, len(centred) // 8)]
        return np.column_stack([np.ones(len(centred)), vectors * np.sqrt(len(centred))]).astype(np.float32)

    def _regress(self, observations: Iterator[Observation]) -> BackgroundModel:
        basis, variance = regress(observations, self._shop)
        quality = float(np.quantile([shake.quality for shake in self._shakes], 0.75))
        return BackgroundModel(basis, variance, self._levels, self._dtype, quality)


def _visible(mask: Mask, view: View) -> Mask:
    return mask if view.seen is None else mask & view.seen


def _in_usual_light(planes: Floats, lighting: Lighting) -> Floats:
    """Gain and offset are fitted afresh in every frame, so the basis need not learn them."""
    scaled: Floats = planes / lighting.weights[0]
    scaled[0] -= lighting.offset / lighting.weights[0]
    return scaled
