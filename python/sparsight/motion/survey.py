"""From small copies of sample frames: whether they show one view, and where each lies in a given frame."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from itertools import pairwise

import cv2
import numpy as np

from sparsight.base.arrays import Array, Floats
from sparsight.motion.estimator import Method, estimate, standing_still
from sparsight.motion.geometry import largest_shift
from sparsight.motion.pyramid import Fit, Pyramid

HELD = 0.5  # The quality of a match that can be trusted.
SHAKE = 0.08  # Of the frame's longer side. A camera that moves further has another view.
_WIDTH = 400
_ENOUGH = 0.75
_PATIENCE = 8  # Samples.
_SHOWING = 0.2  # Of the frame.


def match(key: Pyramid, frame: Pyramid, start: Floats | None = None, search: bool = True) -> Fit:
    methods: list[Method] = ["tracked", "sift"] if search else ["tracked"]
    return estimate(key, frame, "auto", methods, np.eye(3) if start is None else start, _ENOUGH)[0]


def shows_through(key: Pyramid, frame: Pyramid) -> bool:
    """Whether a fair part of the detail lies in the same place in both, whatever hides the rest."""
    pairs = (key.detail, frame.detail), (key.detail, key.detail), (frame.detail, frame.detail)
    shared, own, theirs = (cv2.blur(a * b, (9, 9)) for a, b in pairs)
    return bool(np.mean(shared > 0.9 * np.sqrt(np.abs(own * theirs)) + 1e-3) > _SHOWING)


def _shrunk(size: Sequence[int], grey: Array) -> Pyramid:
    return Pyramid(cv2.resize(grey, size, interpolation=cv2.INTER_AREA))


class Survey:
    def __init__(self, samples: Sequence[Callable[[], Array]]) -> None:
        """Each gives its grey pixels."""
        self._samples, self._shape = samples, samples[0]().shape
        size = self._size = tuple(round(side * min(_WIDTH / max(self._shape), 1)) or 1 for side in self._shape[::-1])
        # None of these refers to the survey, as a cycle would hold the samples long after it is dropped.
        shrunk = self.shrunk = partial(_shrunk, size)
        small = self._small = cache(lambda index: shrunk(samples[index]()))
        self._link = cache(lambda earlier, later: match(small(earlier), small(later)))
        x, y = np.divide(self._shape[::-1], self._size)
        self._to_whole = np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])

    def whole(self, fit: Fit) -> Fit:
        return fit._replace(transform=self._to_whole @ fit.transform @ np.linalg.inv(self._to_whole))

    def shows_one_view(self, followers: Mapping[int, Callable[[], Array]]) -> bool:
        """From a few samples, each with the frame after it. Where nothing matches, the camera is taken to be still."""
        probes, shape = [self._small(index) for index in followers], self._size[::-1]
        links = [self._link(*pair) for pair in pairwise(followers)]
        for at, pair in enumerate(pairwise(probes)):
            if links[at].quality < HELD and shows_through(*pair):
                links[at] = Fit(np.eye(3), HELD, 1)
        chain, travel = np.eye(3), 0.0
        for link in links:
            chain = link.transform @ chain if link.quality >= _ENOUGH else np.eye(3)
            travel = max(travel, largest_shift(chain, shape))
        held = "".join("+" if link.quality >= _ENOUGH else "-" if link.quality < HELD / 2 else "?" for link in links)
        if travel > 2 * SHAKE * max(shape) or "+-+" in held:  # The second is a cut.
            return False
        median = Pyramid(np.median([each.image for each in probes], axis=0))
        if np.quantile([standing_still(median, each).quality for each in probes], 0.25) > HELD / 2:
            return True
        # The camera may have left the view between any two samples.
        lost = (index for index, link in zip(followers, links, strict=False) if link.quality < HELD)
        steps = (match(self._small(index), self.shrunk(followers[index]())) for index in lost)
        return 3 * sum(step.quality >= HELD and largest_shift(step.transform, shape) > 0.5 for step in steps) <= len(
            links
        )

    def place(self, grey: Array, nearest: int, usual: float = 0) -> dict[int, Fit]:
        """From this frame to each sample that it matches. They are tried outwards in time, each from the one before.

        It gives up, and gives none, once most of the matches fall short of the `usual` quality.
        """
        key, found, lead = self.shrunk(grey), {}, 0
        for order in (range(nearest, -1, -1), range(nearest + 1, len(self._samples))):
            start, last = None, None
            for index in order:
                if start is not None and last is not None:
                    link = self._link(min(last, index), max(last, index))
                    step = link.transform if index > last else np.linalg.inv(link.transform)
                    start = step @ start if link.quality >= HELD else None
                fit = match(key, self._small(index), start, search=start is None)
                if fit.quality >= HELD:
                    start, found[index] = fit.transform, self.whole(fit)
                    if (lead := lead + (1 if fit.quality >= usual else -1)) < -_PATIENCE:
                        return {}
                elif not found and abs(index - nearest) > 1:
                    break
                last = index
        return dict(sorted(found.items()))
