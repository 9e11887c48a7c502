"""Light that the basis has not seen: a lamp over much of a room, a headlight, or the bands of mains lighting."""

import cv2
import numpy as np

from sparsight.base.arrays import Array, Floats, Mask
from sparsight.motion.pyramid import Pyramid
from sparsight.motion.view import View
from sparsight.segmentation.model import BackgroundModel

_CHANGED = 4  # In units of the noise.
_LEAST_SHARE = 0.15  # Of the frame.
_SAME_DETAIL = 0.7  # Of the quality at which the view usually matches.
_CELLS = 32  # Along the longer side.
_FLARE = 8  # Added to both sides of a ratio, so that black gives no wild one.
_FINE_CELLS, _FINE_SIGMA = 160, 2.0
_TEXTURE_KEPT = 0.25  # The share of the ground's texture that a light may change.


def relight(view: View, background: Floats, model: BackgroundModel) -> Floats:
    """The background in this frame's light. A coarse field is tried too if much has changed, and the detail has not."""
    seen, noise = model.at_probes(view.planes[0]), model.at_probes(model.noise[0])

    def unexplained(candidate: Floats) -> Mask:
        return np.asarray(np.abs(seen - model.at_probes(candidate[0])) > _CHANGED * noise)

    changed, local = unexplained(background), with_local_gain(view.planes, background, model.noise)
    if np.count_nonzero(changed) < _LEAST_SHARE * len(seen):
        return local
    relit = _with_smooth_gain(view.planes, background)
    ours, theirs = (model.at_probes(Pyramid(each[0]).detail)[changed] for each in (view.planes, relit))
    keeps_detail = 2 * ours @ theirs > _SAME_DETAIL * model.usual_quality * (ours @ ours + theirs @ theirs)
    if not keeps_detail or 2 * unexplained(relit).sum() >= changed.sum():
        return local
    return min(local, with_local_gain(view.planes, relit, model.noise), key=lambda each: unexplained(each).sum())


def _with_smooth_gain(planes: Floats, background: Floats) -> Floats:
    """The background times a field of gain that makes it like the frame. Objects are too small to shape the field."""
    seen, expected = _shrunk(_CELLS, planes, background)
    ratio = (np.maximum(seen, 0) + _FLARE) / (np.maximum(expected, 0) + _FLARE)
    return _times(background, cv2.medianBlur(cv2.medianBlur(ratio, 5), 5))


def with_local_gain(planes: Floats, background: Floats, noise: Floats) -> Floats:
    """The background times a field of gain that is measured only where the ground's texture still shows."""
    seen, expected, doubt = _shrunk(_FINE_CELLS, planes, background, noise)
    doubt /= np.maximum(np.minimum(seen, expected), 0) + _FLARE
    expected = log_light(expected)
    ratio = log_light(seen) - expected

    def keeps_texture(size: int) -> Mask:
        ours, ground = (
            cv2.blur(np.square(each - cv2.blur(each, (size, size))), (2 * size + 1,) * 2) for each in (ratio, expected)
        )
        return np.asarray((ours < _TEXTURE_KEPT * ground) & (ground > np.square(doubt / (2 * size + 1))))

    is_lit = keeps_texture(3) | keeps_texture(7)
    if not (is_lit & (np.abs(ratio) > doubt)).any():
        return background
    weight = (is_lit | cv2.erode((np.abs(ratio) < doubt).view(np.uint8), np.ones((3, 3))).view(bool)).astype(np.float32)
    # Beside an object no window is clean. There the light is that of its row, as mains bands are, and of further off.
    by_row = (weight * ratio).sum(axis=1, keepdims=True) / (weight.sum(axis=1, keepdims=True) + 1)
    sums = cv2.merge([weight * (ratio - by_row), weight])
    wide = cv2.blur(cv2.blur(sums, (11, 11)), (11, 11))
    gain, total = cv2.split(cv2.GaussianBlur(sums, (0, 0), _FINE_SIGMA) + wide / 10)
    return _times(background, np.exp(by_row + gain / (total + 0.002)))


def log_light(luma: Array) -> Floats:
    return np.asarray(np.log(np.maximum(luma, 0) + np.float32(_FLARE)))


def _shrunk(cells: int, *images: Floats) -> list[Floats]:
    """The luma of each, with at most so many cells along the longer side."""
    size = [max(round(side * min(cells / max(images[0].shape), 1)), 1) for side in images[0].shape[:0:-1]]
    return [np.asarray(cv2.resize(each[0], size, interpolation=cv2.INTER_AREA), np.float32) for each in images]


def _times(background: Floats, coarse: Array) -> Floats:
    field = cv2.resize(coarse, background.shape[:0:-1], interpolation=cv2.INTER_LINEAR)
    lit: Floats = background * field
    lit[0] += _FLARE * (field - 1)
    return lit
