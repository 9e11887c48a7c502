"""One sample, tried against the background that the last pass of the fit has given."""

from functools import partial

import numpy as np

from sparsight._native import core
from sparsight.base.arrays import Floats, Mask
from sparsight.base.levels import Picture
from sparsight.base.store import strips
from sparsight.motion.view import View
from sparsight.segmentation.model import BackgroundModel, Part
from sparsight.segmentation.options import LightOptions
from sparsight.segmentation.regions import CROWDED, Regions
from sparsight.segmentation.regression import STRIP_PIXELS
from sparsight.segmentation.separate import find_light
from sparsight.segmentation.shadows import count_shades, no_shades
from sparsight.segmentation.stirring import parts_round

_CAP, _FOREGROUND = 36, 10  # On squared differences in units of the noise: for one pixel, and for a patch's mean.
_DIMMEST = 0.1  # Of the usual light.


class Trial:
    def __init__(self, view: View, model: BackgroundModel, options: LightOptions) -> None:
        lighting = find_light(view, model, options)
        if lighting.weights[0] < _DIMMEST:  # It shows too little to be brought to the usual light.
            lighting = model.usual_lighting()
            view = view._replace(picture=Picture(model.basis[0]), seen=np.zeros(model.shape, bool))
        self.view, self.lighting, self._model = view, lighting, model
        self.background = partial(lighting.on, model.basis)
        self._squares = np.empty(model.shape, np.float32)
        for rows in strips(model.shape, 2 * STRIP_PIXELS):
            own = view.picture.part(rows), self.background((rows, slice(None))), model.noise[:, rows]
            np.minimum(core.squared_distance(*own), _CAP, out=self._squares[rows])

    def foreground(self) -> Mask:
        return self.view.visible(core.box_mean(self._squares, 5) > _FOREGROUND)

    def plain_objects(self, foreground: Mask) -> Mask:
        objects = foreground.copy()
        for part in (
            parts_round(foreground.view(np.uint8)) if np.count_nonzero(foreground) < CROWDED * foreground.size else ()
        ):
            objects[part] = Regions(*self._images(part), foreground[part], foreground.size).plain_objects()
        return objects

    def shades(self, foreground: Mask) -> Floats:
        plain = foreground & (self._squares > 2 * _FOREGROUND)
        return sum(
            (count_shades(*self._images(part), plain[part]) for part in parts_round(plain.view(np.uint8))), no_shades()
        )

    def remainder(self, shows: Mask, limit: float) -> Floats:
        """At the probes, in the usual light and in units of the noise, of which it is believed up to `limit`."""
        model, lighting = self._model, self.lighting
        expected, noise = self._expected_at_probes(), model.at_probes(model.noise)
        change = np.clip(self.view.picture.at(model.probes) - expected, -limit * noise, limit * noise)
        filled: Floats = expected + model.at_probes(shows) * change
        filled[0] -= lighting.offset
        return np.ravel((filled / lighting.weights[0] - model.probed_basis[0]) / noise)

    def _expected_at_probes(self) -> Floats:
        """With the gain of the field's nearest cell."""
        model, field = self._model, self.lighting.field
        lit = self.lighting._replace(field=None).on(model.probed_basis[:, :, None])[:, 0]
        if field is not None:
            axes = zip(np.divmod(model.probes, model.shape[1]), field.shape, model.shape, strict=True)
            lit *= (gain := field[tuple(at * cells // side for at, cells, side in axes)])
            lit[0] += core.FLARE * (gain - 1)
        return lit

    def _images(self, part: Part) -> tuple[Floats, Floats, Floats]:
        return self.view.picture.part(*part), self.background(part), self._model.noise[:, *part]
