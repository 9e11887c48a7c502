"""How the size of things changes with their place in the frame, learned from those that travel."""

from math import log

import numpy as np

from sparsight.tracking.bodies import Body

_PRIOR = 0.03  # What a flat scene weighs, in squared frame sizes of travel.
_LARGEST_CHANGE = 0.4  # In one length of travel. More is no perspective, but a meeting or a parting.
_SMALLEST = 0.1  # Of the size in the middle.


class Perspective:
    """On flat ground, size is a linear function of place. Each thing is compared with itself, so kinds may differ."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._middle, self._unit = complex(shape[1], shape[0]) / 2, max(shape[:2])
        self._normal, self._target, self._slope = _PRIOR * np.eye(2), np.zeros(2), 0j

    def learn(self, body: Body) -> None:
        """From one that is whole and alone."""
        place, size = (body.centre - self._middle) / self._unit, body.area**0.5
        before, box, was = body.anchor = body.anchor or (place, body.size, size)
        if abs(place - before) * self._unit < size:
            return
        body.anchor, mean = (place, body.size, size), (size + was) / 2
        keeps_shape = abs(log(body.size.real * box.imag / (body.size.imag * box.real))) < _LARGEST_CHANGE / 2
        if keeps_shape and abs(change := (was - size) / mean) < _LARGEST_CHANGE:
            lever = (size * before - was * place) / mean
            terms = np.array([lever.real, lever.imag])
            self._normal += np.outer(terms, terms)
            self._target += terms * change
            self._slope = complex(*np.linalg.solve(self._normal, self._target))

    def growth(self, start: complex, end: complex) -> float:
        first, last = (
            max(1 + (self._slope.conjugate() * (each - self._middle)).real / self._unit, _SMALLEST)
            for each in (start, end)
        )
        return last / first
