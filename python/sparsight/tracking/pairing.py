"""Which lost bodies are which new ones, by their motion, size and colours."""

from collections.abc import Sequence
from math import log, log1p

import numpy as np

from sparsight.base.arrays import Floats
from sparsight.numerics.assignment import best_pairs
from sparsight.tracking.bodies import Body

# Costs are minus the logs of likelihoods.
_NEW_COST, _STOP_COST, _TURN_COST = 7, 2, 2.5  # That an object begins here; that it stopped, or turned, while hidden.
_EDGE_COST = 3  # What comes in at the edge is seldom what was lost in the middle.
_COLOUR_SPREAD, _AREA_SPREAD = 10, 0.3  # In levels, and of the log.
_PLACE_SPREAD, _DRIFT, _SPEED_SPREAD = 0.4, 0.01, 0.3  # In lengths, in lengths a frame, and as a share.


def pair_off(lost: Sequence[Body], new: Sequence[Body], max_speed: float) -> list[tuple[Body, Body]]:
    """The pairs with the greatest sum of log likelihood ratios."""
    if not (lost and new):
        return []
    gaps = np.subtract.outer([old.unseen for old in lost], [each.age for each in new])
    moves = np.abs(np.subtract.outer([old.last_centre for old in lost], [each.first_centre for each in new]))
    reaches = max_speed * np.maximum(gaps, 1) + [[old.length * (old.sightings > 1)] for old in lost]
    gains = np.zeros(gaps.shape)
    for i, j in np.argwhere((gaps >= -2) & (moves <= reaches)).tolist():
        gains[i, j] = max(_NEW_COST - _cost(lost[i], new[j]), 0)
    return [(lost[i], new[j]) for i, j in best_pairs(gains)]


def colour_distance(first: Floats, second: Floats) -> float:
    return float(np.sqrt(np.square(first - second).mean()))


def _surprise(deviations: float) -> float:
    """By Student's density, with four degrees of freedom."""
    return 3 * log1p(deviations**2 / 4)


def _cost(old: Body, new: Body) -> float:
    gap, move, length = old.unseen - new.age, new.first_centre - old.last_centre, old.length
    gap, later = max(gap, 1), new.velocity if new.age else old.velocity
    speed = (abs(old.velocity) + abs(later)) / 2
    spread = _PLACE_SPREAD * length + gap * (_SPEED_SPREAD * speed + _DRIFT * length)
    if old.sightings == 1 and not old.parent:  # Its velocity is unknown.
        spread = max(spread, abs(move) / 2)
    went_on = _surprise(abs(move - gap * (old.velocity + later) / 2) / spread)
    cost = min(went_on, _surprise(abs(move) / spread) + _STOP_COST) + 2 * log(spread / (_PLACE_SPREAD * length))
    cost += min(_surprise(abs(later - old.velocity) / (speed / 2 + 2 * _DRIFT * length)), _TURN_COST)
    cost += _surprise(log(new.area / old.area) / _AREA_SPREAD) + _EDGE_COST * (new.began_at_edge > old.is_at_edge)
    return cost if cost > _NEW_COST else cost + _surprise(colour_distance(old.colours, new.colours) / _COLOUR_SPREAD)
