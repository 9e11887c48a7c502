"""Whether a track is a target. Clutter makes tracks too, but they stand still, sway, hop, or hang on something else."""

import numpy as np

from sparsight.base.arrays import Array, Floats
from sparsight.detection.candidates import NOISE_SCORE

_FEWEST_POINTS = 8
_LEAST_FILL = 0.65  # Of the frames that it spans.
_LEAST_ISOLATION = 0.85
_MOST_RIDGE = 0.45
_ON_SENSOR = 0.4  # Pixels.
_LEAST_MERIT = 14
_CLEAR_SCORE = 15  # Clutter that travels hardly ever passes it, so what lies above counts however the track wavers.
_WOBBLE, _FLICKER = 0.2, 0.4  # Each of these halves a faint track's merit. In pixels, and in the log of the amplitude.
_CURVE_POINTS = 120


def is_target(past: Array, sensitivity: float) -> bool:
    """A track's merit is its score above the noise, times the distance over which it keeps that up."""
    steps, points = past["step"], past["candidate"]
    fill = len(steps) / (steps[-1] - steps[0] + 1)
    if len(steps) < _FEWEST_POINTS or fill < _LEAST_FILL:
        return False
    typical = {name: np.sort(points[name])[len(points) // 2] for name in ("x", "y", "score", "isolation", "ridge")}
    travel = np.column_stack([past["travel_x"], past["travel_y"]])
    if typical["isolation"] < _LEAST_ISOLATION or typical["ridge"] > _MOST_RIDGE:
        return False
    score = typical["score"] * sensitivity
    if (score - NOISE_SCORE) * 2 * np.hypot(*np.ptp(travel, axis=0)) < _LEAST_MERIT:
        return False  # It could not pass, and most tracks end here.
    path = np.column_stack([np.interp(np.arange(steps[0], steps[-1] + 1), steps, axis) for axis in travel.T])
    distance = _steady_travel(path)
    if np.median(np.hypot(points["x"] - typical["x"], points["y"] - typical["y"])) < min(_ON_SENSOR, distance / 10):
        return False  # A flaw of the sensor, which crosses the ground only because the camera does.
    # Clutter lasts in place, so only a new place is a new look; but a fast track has no more looks than points.
    looks = fill * min(distance, len(steps) / 2)
    if looks * (score - NOISE_SCORE) < _LEAST_MERIT:
        return False  # Even with no doubt, which is slow to measure.
    allowed_wobble = _WOBBLE * max(1, score / 12) + (distance / len(path)) ** 2
    flicker = np.log(np.abs(points["strength"])).std()
    doubt = 1 + (_wobble(steps, travel) / allowed_wobble) ** 4 + (flicker / _FLICKER) ** 2
    return bool(looks * max((score - NOISE_SCORE) / doubt, (score - _CLEAR_SCORE) / 2) >= _LEAST_MERIT)


def _steady_travel(path: Floats) -> float:
    """The distance that it covers at a speed which three quarters of its consecutive steps keep up, in one direction.

    Swaying and hopping come to nothing. Steps of 1, 2, 4... frames are tried, so that any speed shows above the noise.
    """
    best, stride = 0.0, 1
    while 4 * stride <= len(path):
        moves = path[stride:] - path[:-stride]
        agreement = np.sort((moves[stride:] * moves[:-stride]).sum(axis=1))[(len(moves) - stride) // 4]
        if agreement > 0.05:
            best = max(best, agreement**0.5 * len(path) / stride)
        stride *= 2
    return best


def _wobble(steps: Floats, travel: Floats) -> float:
    """The typical distance from a smooth curve."""
    distances = []
    for part in np.array_split(np.arange(len(steps)), 1 + len(steps) // _CURVE_POINTS):
        powers = np.vander((steps[part] - steps[part].mean()) / len(part), 3)
        distances.append(np.hypot(*(travel[part] - powers @ np.linalg.lstsq(powers, travel[part])[0]).T))
    return float(np.median(np.concatenate(distances)))
