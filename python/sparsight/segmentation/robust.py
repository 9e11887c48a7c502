"""Fits the low-rank background to sample frames, with their foreground treated as missing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from sparsight._native import core
from sparsight.base.arrays import Floats, Mask
from sparsight.base.levels import Picture, with_contrast
from sparsight.base.stage import Workshop
from sparsight.motion.pyramid import Pyramid
from sparsight.motion.view import Shake, View, steady, view_through
from sparsight.numerics.over_time import temporal_median
from sparsight.segmentation import start
from sparsight.segmentation.fitting import LASTING_FRAMES, Fitter, Sample, levels_of
from sparsight.segmentation.model import BackgroundModel
from sparsight.segmentation.options import RobustFitOptions
from sparsight.segmentation.regions import Traffic, is_new_light
from sparsight.segmentation.regression import UNLIMITED, Observation, regress
from sparsight.segmentation.shadows import shadow_depth
from sparsight.segmentation.trial import Trial

_SMALL_PIXELS = 20_000
_CLIP = 5.0  # In units of the noise. An object that is taken for clutter must not hide the next one.
_BELIEVED = np.uint8(
    100
)  # A weight. What only the first guess believes has 1, and settles pixels that nothing else shows.
_GROW = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


@dataclass(frozen=True)
class RobustFit(Fitter):
    options: RobustFitOptions
    shop: Workshop
    reads = (RobustFitOptions,)

    @property
    def follows_the_camera(self) -> bool:  # type: ignore[override]
        return self.options.motion != "none"

    def fit(self, samples: Sequence[Sample], frames: int, places: Sequence[Shake] = ()) -> BackgroundModel:
        # In brief footage a weak region is more likely a slow object, of which the background holds a part.
        learns_clutter = self.options.clutter and frames >= LASTING_FRAMES
        fit = _Fit(samples, places, learns_clutter, self.options, self.shop)
        model = fit.first_model()
        for round_ in range(rounds := 2 + learns_clutter):
            model = fit.improve(model, learn=round_ > 0, is_last=round_ == rounds - 1)
        return model


class _Fit:
    """Each pass converts the samples again, so that only one of them is ever held in floats."""

    def __init__(
        self,
        samples: Sequence[Sample],
        places: Sequence[Shake],
        learns_clutter: bool,
        options: RobustFitOptions,
        shop: Workshop,
    ) -> None:
        self._samples, self._options, self._shop, self._workers = samples, options, shop, shop.workers
        few = [each() for each in samples[:: 1 + len(samples) // 4]]
        self._levels, self._dtype = with_contrast(levels_of(samples), few), few[0].dtype
        self._learns_clutter, self._traffic = learns_clutter, np.ones(1, bool)
        self._new_lights: set[int] = set()
        self._shakes, self._is_placed = list(places) or [Shake()] * len(samples), bool(places)
        self._shape = places[0].shapes[0] if places and places[0].shapes else few[0].shape[:2]
        self._remainders = np.zeros((len(samples), 0), np.float32)  # From the last pass, at the model's probes.

    def first_model(self) -> BackgroundModel:
        self._reference, self._usual_quality = None if self._is_placed else self._first_reference(), 1.0
        self._shown = self._where_shown()

        def observe(index: int) -> Observation:
            view = self._view(index, locate=False)
            weight = view.visible(self._first_guess(index)) * _BELIEVED
            return Observation(view.picture, None, weight, np.ones(1, np.float32))

        noise = np.ones((self._levels.planes, *self._shape), np.float32)
        return self._model_of(*regress(self._workers.map(observe, self._indices()), noise, 1, self._shop)[:2])

    def _where_shown(self) -> Mask:
        """The first guess, on small copies. It also locates each sample."""
        scale = min((_SMALL_PIXELS / np.prod(self._shape)) ** 0.5, 1)
        size = [max(round(side * scale), 4) for side in self._shape[::-1]]

        small = np.empty((len(self._samples), self._levels.planes, *size[::-1]), np.float16)

        def shrink(index: int) -> None:
            picture, seen, _ = self._view(index, locate=True)
            small[index] = np.clip([core.shrink(each, *size[::-1]) for each in picture.planes], -1e4, 1e4)
            if seen is not None and self._is_placed:  # Noise never recurs, so it is never taken for the background.
                unseen = cv2.resize(seen.view(np.uint8), size, interpolation=cv2.INTER_NEAREST) == 0
                small[index, 0, unseen] = np.random.default_rng(index).uniform(-500, 800, np.count_nonzero(unseen))

        self._workers.run(shrink, range(len(small)))
        if self._options.relight:
            start.even_out_light(small)
        shown = start.recurring(small) if self._options.first_guess == "recurring" else start.near_median(small)
        if self._options.ghosts:
            start.remove_ghosts(small, shown)
        return shown

    def improve(self, model: BackgroundModel, learn: bool, is_last: bool) -> BackgroundModel:
        self._reference, self._usual_quality = model.reference, model.usual_quality
        regressors = self._principal_components(max(self._options.rank - 1, 0) * learn)
        remainders = np.empty((len(self._samples), model.at_probes(model.variance).size), np.float32)
        shades, traffic = list[Floats](), Traffic(self._shape)

        def observe(index: int) -> Observation:
            trial = Trial(self._view(index, locate=self._options.refine_motion), model, self._options)
            view, foreground, limit = trial.view, trial.foreground(), _CLIP
            # Such a sample is learned whole, until the basis holds its light.
            if is_new_light(foreground, view.shake.quality) or (index in self._new_lights and not is_last):
                self._new_lights.add(index)
                foreground[:], limit = False, UNLIMITED
            if is_last:
                shades.append(trial.shades(foreground))
            if self._learns_clutter:
                traffic.add(foreground, objects := trial.plain_objects(foreground))
                foreground = objects | (foreground & self._traffic)
            shows = view.visible(cv2.dilate(foreground.view(np.uint8), _GROW) == 0)
            remainders[index] = trial.remainder(shows, limit)
            weight, light = shows * _BELIEVED + self._first_guess(index), trial.lighting
            numbers = limit, float(light.weights[0]), light.offset
            return Observation(view.picture, trial.background, weight, regressors[index], *numbers)

        observations = self._workers.map(observe, self._indices())
        basis, variance, surprise = regress(observations, model.noise, regressors.shape[1], self._shop)
        # Light that each frame finds again by itself is no noise, though the basis does not hold it.
        improved = self._model_of(basis, np.minimum(variance, surprise, out=variance))
        self._remainders = remainders
        self._traffic = traffic.places()
        return replace(improved, shadow=shadow_depth(np.sum(shades, axis=0))) if is_last else improved

    def _first_reference(self) -> Pyramid:
        """The median of a few samples, once they are aligned with the most typical of them."""
        luma = self._levels._replace(planes=1)
        few = self._samples[:: 1 + len(self._samples) // 16]
        coarse = np.array([luma.to_planes(sample()[::4, ::4].copy())[0] for sample in few])
        nearest = np.abs(coarse - temporal_median(coarse, 1, self._workers)).sum(axis=(1, 2)).argmin()
        typical, stack = Pyramid(luma.to_planes(few[nearest]())[0]), self._shop.store.stack((len(few), *self._shape))
        self._shop.fill(stack, lambda t: steady(Picture(few[t](), luma), typical, self._options.motion).luma)
        return Pyramid(temporal_median(stack, 1, self._workers))

    def _indices(self) -> Iterable[int]:
        return iter(range(len(self._samples)))  # As a stream, so that few results wait at a time.

    def _view(self, index: int, locate: bool) -> View:
        picture = Picture(self._samples[index](), self._levels)
        if not locate or self._is_placed or not self._reference:
            return view_through(picture, self._shakes[index])
        view = steady(picture, self._reference, self._options.motion, self._usual_quality)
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

    def _model_of(self, basis: Floats, variance: Floats) -> BackgroundModel:
        quality = float(np.quantile([shake.quality for shake in self._shakes], 0.75))
        return BackgroundModel(basis, variance, self._levels, self._dtype, quality)
