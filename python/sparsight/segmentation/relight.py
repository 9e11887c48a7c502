"""A change of light that the basis has not seen, such as a lamp that lights part of a room."""

import cv2
import numpy as np

from sparsight.base.arrays import Floats, Mask
from sparsight.motion.pyramid import Pyramid
from sparsight.motion.view import View
from sparsight.segmentation.model import BackgroundModel

_CHANGED = 4  # In units of the noise.
_LEAST_SHARE = 0.15  # Of the frame.
_SAME_DETAIL = 0.7  # Of the quality at which the view usually matches.
_CELLS = 32  # Along the longer side.
_FLARE = 8


def relight(view: View, background: Floats, model: BackgroundModel) -> Floats | None:
    """The background in the new light, if much of the frame has changed and its detail has not."""
    seen, noise = model.at_probes(view.planes[0]), model.at_probes(model.noise[0])

    def unexplained(candidate: Floats) -> Mask:
        return np.asarray(np.abs(seen - model.at_probes(candidate[0])) > _CHANGED * noise)

    changed = unexplained(background)
    if np.count_nonzero(changed) < _LEAST_SHARE * len(seen):
        return None
    relit = _with_smooth_gain(view.planes, background)
    ours, theirs = (model.at_probes(Pyramid(each[0]).detail)[changed] for each in (view.planes, relit))
    keeps_detail = 2 * ours @ theirs > _SAME_DETAIL * model.usual_quality * (ours @ ours + theirs @ theirs)
    return relit if keeps_detail and 2 * unexplained(relit).sum() < changed.sum() else None


def _with_smooth_gain(planes: Floats, background: Floats) -> Floats:
    """The background times a field of gain that makes it like the frame. Objects are too small to shape the field."""
    height, width = planes.shape[1:]
    scale = _CELLS / max(height, width)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    seen, expected = (cv2.resize(each[0], size, interpolation=cv2.INTER_AREA) for each in (planes, background))
    ratio = (np.maximum(seen, 0) + _FLARE) / (np.maximum(expected, 0) + _FLARE)
    field = cv2.resize(cv2.medianBlur(cv2.medianBlur(ratio, 5), 5), (width, height), interpolation=cv2.INTER_LINEAR)
    lit: Floats = background * field
    lit[0] += _FLARE * (field - 1)
    return lit
