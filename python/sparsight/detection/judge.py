"""Whether a track is a target. Clutter makes tracks too, but they stand still, sway, hop, or hang on something else."""

import numpy as np

from sparsight.arrays import Floats
from sparsight.detection.candidates import NOISE_SCORE, Column
from sparsight.tracking.tracker import History

_FEWEST_POINTS = 8
_LEAST_FILL = 0.65  # Of the frames that it spans.
_LEAST_ISOLATION = 0.85
_MOST_RIDGE = 0.45
_ON_SENSOR = 0.4  # Pixels.
_MERIT = 14
_WOBBLE = 0.2
_FLICKER = 0.4
_CLEAR = 15
_LOG = None


def is_target(history: History, sensitivity: float) -> bool:
    steps, points, travel = history
    fill = len(steps) / (steps[-1] - steps[0] + 1)
    typical = np.sort(points, axis=0)[len(points) // 2]
    score = typical[Column.SCORE]
    excess = score * sensitivity - NOISE_SCORE
    path = np.column_stack([np.interp(np.arange(steps[0], steps[-1] + 1), steps, axis) for axis in travel.T])
    if len(steps) < 8: return False
    tv, wob = _steady_travel(path), _wobble(steps, travel)
    sens = np.median(np.hypot(*(points[:, :2] - typical[:2]).T)); av=np.log(abs(points[:, 4])).std()
    merit = excess * fill * min(tv, len(steps) / 2) / (1 + (wob / (_WOBBLE * max(1, score / 12) + (tv / len(path)) ** 2)) ** 4 + (av / _FLICKER) ** 2)
    merit = max(merit, (score * sensitivity - _CLEAR) * fill * min(tv, len(steps) / 2) / 2)
    if _LOG is not None:
        _LOG[(int(steps[0]), round(points[0, 0]), round(points[0, 1]))] = "n%d z%.1f amp%.1f tv%.1f wob%.2f fill%.2f iso%.2f ridge%.2f av%.2f sens%.1f area%d M%.0f" % (len(steps), typical[5], typical[4], tv, wob, fill, typical[6], typical[7], av, sens, typical[8], merit), np.c_[steps,points[:,:2]]
    return bool(merit >= _MERIT and fill >= _LEAST_FILL and typical[6] >= _LEAST_ISOLATION and typical[7] <= _MOST_RIDGE and sens >= _ON_SENSOR)


def _steady_travel(path: Floats) -> float:
    """The distance that it covers at a speed which three quarters of its consecutive steps keep up, in one direction.

    Swaying and hopping come to nothing. Steps of 1, 2, 4... frames are tried, so that any speed shows above the noise.
    """
    best, stride = 0.0, 1
    while 4 * stride <= len(path):
        moves = path[stride:] - path[:-stride]
        agreement = np.sort((moves[stride:] * moves[:-stride]).sum(axis=1))[(len(moves) - stride) // 4]
        if agreement > 0.1:
            best = max(best, agreement**0.5 * len(path) / stride)
        stride *= 2
    return best


def _wobble(steps: Floats, travel: Floats) -> float:
    """The typical distance from a smooth curve."""
    distances = []
    for part in np.array_split(np.arange(len(steps)), 1 + len(steps) // 120):
        powers = np.vander((steps[part] - steps[part].mean()) / len(part), 3)
        distances.append(np.hypot(*(travel[part] - powers @ np.linalg.lstsq(powers, travel[part])[0]).T))
    return float(np.median(np.concatenate(distances)))
