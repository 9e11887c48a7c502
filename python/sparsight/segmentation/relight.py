"""Light that the basis has not seen: a lamp over much of a room, a headlight, or the bands of mains lighting."""

import cv2
import numpy as np

from sparsight._native import core
from sparsight.base.arrays import Array, Floats
from sparsight.motion.view import View
from sparsight.segmentation.model import LIGHT_CELLS, BackgroundModel, Lighting, shrunk

_CHANGED = 4  # In units of the noise.
_LEAST_SHARE = 0.15  # Of the frame.
_SAME_DETAIL = 0.7  # Of the quality at which the view usually matches.
_CELLS = 32  # Along the longer side.
_FLARE = core.FLARE


def relight(view: View, model: BackgroundModel, lighting: Lighting) -> Lighting:
    """With this frame's field of gain. A smooth one is tried too if much has changed, and the detail has not."""
    seen, noise = model.at_probes(view.luma), model.at_probes(model.noise[0])
    (basis, doubt), cells = model.coarse, shrunk(view.luma[None], LIGHT_CELLS)

    def with_local_gain(light: Lighting) -> Lighting:
        gain = core.local_gain(cells, light.on(basis)[0], doubt)
        return light if gain is None else light._replace(field=gain if light.field is None else gain * light.field)

    def unexplained(background: Floats) -> int:
        return int(np.count_nonzero(np.abs(seen - model.at_probes(background[0])) > _CHANGED * noise))

    local = with_local_gain(lighting)
    changed = np.abs(seen - lighting.weights @ model.probed_basis[:, 0] - lighting.offset) > _CHANGED * noise
    if np.count_nonzero(changed) < _LEAST_SHARE * len(seen):
        return local
    smooth = lighting._replace(field=_smooth_gain(cells[None], lighting.on(basis)))
    relit = smooth.on(model.basis)
    ours, theirs = (model.at_probes(core.fine_detail(each[0]))[changed] for each in ([view.luma], relit))
    keeps_detail = 2 * ours @ theirs > _SAME_DETAIL * model.usual_quality * (ours @ ours + theirs @ theirs)
    if not keeps_detail or 2 * unexplained(relit) >= changed.sum():
        return local
    return min(local, with_local_gain(smooth), key=lambda each: unexplained(each.on(model.basis)))


def _smooth_gain(planes: Floats, background: Floats) -> Array:
    """The field that makes the background like the frame. Objects are too small to shape it."""
    seen, expected = shrunk(planes, _CELLS), shrunk(background, _CELLS)
    ratio = (np.maximum(seen, 0) + _FLARE) / (np.maximum(expected, 0) + _FLARE)
    return cv2.resize(cv2.medianBlur(cv2.medianBlur(ratio, 5), 5), planes.shape[:0:-1])


def in_light_of(planes: Floats, background: Floats, noise: Floats) -> Floats:
    gain = core.local_gain(*(shrunk(each, LIGHT_CELLS) for each in (planes, background, noise)))
    return Lighting(np.ones(1), 0, gain).on(background[None])


def log_light(luma: Array) -> Floats:
    return np.asarray(np.log(np.maximum(luma, 0) + np.float32(_FLARE)))
