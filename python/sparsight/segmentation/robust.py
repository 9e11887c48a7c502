"""Fits the low-rank background to sample frames, with their foreground treated as missing."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from sparsight.arrays import Array, Floats, Mask
from sparsight.io.levels import Levels, measure_levels
from sparsight.over_time import temporal_median
from sparsight.registration.pyramid import Pyramid
from sparsight.segmentation import start
from sparsight.segmentation.model import BackgroundModel, Lighting
from sparsight.segmentation.options import SegmentOptions
from sparsight.segmentation.regression import Observation, regress
from sparsight.segmentation.separate import explain
from sparsight.segmentation.steady import View, steady, view_through
from sparsight.threads import Workers

_SMALL_PIXELS = 20_000
_ROUNDS = 2
_CAP, _FOREGROUND = 36, 10  # On squared differences in units of the noise: for one pixel, and for a patch's mean.
_TRACE = np.float32(1e-2)  # The weight of what is not believed; it settles pixels that nothing else shows.
_GROW = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


def fit_robust(samples: Sequence[Array], options: SegmentOptions, workers: Workers) -> BackgroundModel:
    fit = _Fit(samples, measure_levels(samples), options, workers)
    model = fit.first_model()
    for round_ in range(_ROUNDS):
        model = fit.improve(model, learn=round_ > 0)
    return model


class _Fit:
    """Each pass converts the samples again, so that only one of them is ever held in floats."""

    def __init__(self, samples: Sequence[Array], levels: Levels, options: SegmentOptions, workers: Workers) -> None:
        self._samples, self._levels, self._options, self._workers = samples, levels, options, workers
        self._shape = samples[0].shape[:2]
        self._poses: list[tuple[Floats | None, float]] = [(None, 1.0)] * len(samples)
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

        small = np.empty((len(self._samples), self._levels.planes, *size[::-1]), np.float32)

        def shrink(index: int) -> None:
            planes = self._view(index, locate=True).planes
            small[index] = [cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane in planes]

        self._workers.run(shrink, range(len(small)))
        shown = start.recurring(small) if self._options.first_guess == "recurring" else start.near_median(small)
        if self._options.ghosts:
            start.remove_ghosts(small, shown)
        return shown

    def improve(self, model: BackgroundModel, learn: bool) -> BackgroundModel:
        self._reference, self._usual_quality = model.reference, model.usual_quality
        regressors = self._principal_components(max(self._options.rank - 1, 0) * learn)
        remainders = np.empty((len(self._samples), model.at_probes(model.variance).size), np.float32)
        precision, base = 1 / np.square(model.noise), model.at_probes(model.basis[0])

        def observe(index: int) -> Observation:
            view = self._view(index, locate=self._options.refine_motion)
            background, lighting, is_relit = explain(view, model, self._options)
            squares = np.einsum("chw,chw->hw", np.square(view.planes - background), precision)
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
        few = np.array([luma.to_planes(pixels) for pixels in self._samples[:: 1 + len(self._samples) // 16]])
        coarse = few[:, 0, ::4, ::4].copy()
        typical = Pyramid(few[np.abs(coarse - temporal_median(coarse, 1, self._workers)).sum(axis=(1, 2)).argmin(), 0])
        views = self._workers.map(lambda planes: steady(planes, typical, self._options.motion), few)
        return Pyramid(temporal_median(np.array([view.planes[0] for view in views]), 1, self._workers))

    def _indices(self) -> Iterable[int]:
        return iter(range(len(self._samples)))  # As a stream, so that few results wait at a time.

    def _view(self, index: int, locate: bool) -> View:
        planes = self._levels.to_planes(self._samples[index])
        if not locate:
            return view_through(planes, *self._poses[index])
        view = steady(planes, self._reference, self._options.motion, self._usual_quality)
        self._poses[index] = view.to_frame, view.quality
        return view

    def _first_guess(self, index: int) -> Mask:
        small = self._shown[index].view(np.uint8)
        return np.asarray(cv2.resize(small, self._shape[::-1], interpolation=cv2.INTER_NEAREST), bool)

    def _principal_components(self, count: int) -> Floats:
        centred = self._remainders - self._remainders.mean(axis=0)
        # A component needs a good many samples, or it would only learn them by heart.
        vectors = np.linalg.eigh(centred @ centred.T)[1][:, ::-1][:, : min(count, len(centred) // 8)]
        return np.column_stack([np.ones(len(centred)), vectors * np.sqrt(len(centred))]).astype(np.float32)

    def _regress(self, observations: Iterable[Observation]) -> BackgroundModel:
        basis, variance = regress(observations, self._workers)
        quality = float(np.quantile([quality for _, quality in self._poses], 0.75))
        return BackgroundModel(basis, variance, self._levels, self._samples[0].dtype, quality)


def _visible(mask: Mask, view: View) -> Mask:
    return mask if view.seen is None else mask & view.seen


def _in_usual_light(planes: Floats, lighting: Lighting) -> Floats:
    """Gain and offset are fitted afresh in every frame, so the basis need not learn them."""
    scaled: Floats = planes / lighting.weights[0]
    scaled[0] -= lighting.offset / lighting.weights[0]
    return scaled
