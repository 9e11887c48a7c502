"""How an entrant's score maps become detections, so that like is compared with like."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from sparsight._native import core
from sparsight.base.arrays import Array
from sparsight.base.errors import InputError
from sparsight.base.frame import Frame
from sparsight.base.stage import Pipeline, Workshop
from sparsight.detection.candidates import Spotted
from sparsight.detection.linking import LinkCandidates
from sparsight.detection.options import DetectOptions
from sparsight.detection.relative import blobs_above
from sparsight.evaluation.comparison import Output
from sparsight.motion.camera import FollowCamera
from sparsight.motion.shots import Shot

_PIXELS_A_PEAK, _NOISE_SCORE, _PLAIN_SCORE = 800, 3, 20
_REACH = 4  # Pixels round a peak in which its area is taken.


class Cut(NamedTuple):
    level: float
    is_share: bool  # Of each frame's maximum.

    def __str__(self) -> str:
        return f"{self.level:.4g}" if self.is_share else f"above:{self.level:.4g}"

    def apply(self, output: Output) -> Output:
        scores = _scores_of(output)
        mask = (scores >= self.level * scores.max()) & (scores > 0) if self.is_share else scores > self.level
        rows = blobs_above(Frame(output.position, "", None, output.pixels), mask, scores, None)
        return output._replace(mask=mask, detections=[(each.x, each.y, each.area) for each in rows])


Rule = Cut | str


def parse_rule(given: float | str) -> Rule:
    text = str(given).strip().casefold()
    if text in ("best", "tracks"):
        return text
    try:
        cut = Cut(float(text.removeprefix("above:")), not text.startswith("above:"))
    except ValueError:
        cut = Cut(0, True)
    if not (0 < cut.level <= 1 if cut.is_share else np.isfinite(cut.level)):
        raise InputError(f"a decision is a share up to 1, above:LEVEL, best or tracks, not {given!r}")
    return cut


def best_cut(outputs: list[Output], f_measure: Callable[[Iterable[Output]], float]) -> Cut:
    """Among ten shares, and as many levels up to the frames' maxima. It has seen the labels."""
    usual = float(np.median([_scores_of(each).max() for each in outputs]))
    cuts = [
        Cut(tenths / 10 * scale, is_share) for scale, is_share in ((1, True), (usual, False)) for tenths in range(1, 11)
    ]
    return max(cuts, key=lambda cut: f_measure(cut.apply(each)._replace(scores=None) for each in outputs))


def tracked(outputs: list[Output]) -> Iterator[Output]:
    """The maps' peaks go through the default's registration, linking and judgement."""
    peaks, options = [_peaks(_scores_of(each)) for each in outputs], DetectOptions()
    # In units of the noise. A map that has been cut to zero shows none, and its usual maximum counts as plain.
    weakest, strongest = np.median([each["score"][[-1, 0]] if len(each) else (0, 0) for each in peaks], axis=0)
    has_noise = np.median(list(map(len, peaks))) >= outputs[0].pixels.size // _PIXELS_A_PEAK + 10
    gain = _NOISE_SCORE / weakest if has_noise else _PLAIN_SCORE / (strongest or 1)
    for each in peaks:
        each["strength"] = each["score"] = gain * each["score"]
    frames = (Frame(each.position, "", None, each.pixels) for each in outputs)
    spotted = (
        Spotted(Shot.of(frame, pose), own, False, lambda: {"outlines": np.zeros((2, 0), int)})
        for (frame, pose), own in zip(Pipeline([FollowCamera(options, Workshop())]).run(frames), peaks, strict=True)
    )
    for output, found in zip(outputs, Pipeline([LinkCandidates(options, options.span)]).run(spotted), strict=True):
        yield output._replace(mask=found.images["mask"], detections=[(d.x, d.y, d.area) for d in found.detections])


def _scores_of(output: Output) -> Array:
    if output.scores is None:
        raise InputError("a decision needs score maps of small targets; leave it out for points, boxes and foreground")
    return output.scores.astype(np.float32, copy=False)


def _peaks(scores: Array) -> Array:
    """The strongest first, each at the centroid of what is above half of it."""
    is_peak = (scores == cv2.dilate(scores, np.ones((2 * _REACH + 1,) * 2))) & (scores > 0)
    labels = cv2.connectedComponents(is_peak.view(np.uint8))[1].ravel()
    flat = np.flatnonzero(labels)
    flat = flat[np.unique(labels[flat], return_index=True)[1]]
    flat = flat[np.argsort(-scores.ravel()[flat], kind="stable")[: scores.size // _PIXELS_A_PEAK + 10]]
    (y, x), found, offsets = (
        np.divmod(flat, scores.shape[1]),
        np.zeros(len(flat), core.CANDIDATE),
        np.arange(-_REACH, _REACH + 1),
    )
    patches = np.lib.stride_tricks.sliding_window_view(np.pad(scores, _REACH), (len(offsets),) * 2)[y, x]
    weights = np.maximum(patches - scores[y, x, None, None] / 2, 0)
    total, area = weights.sum(axis=(1, 2)), np.count_nonzero(weights, axis=(1, 2))
    found["x"], found["y"] = x + weights.sum(axis=1) @ offsets / total, y + weights.sum(axis=2) @ offsets / total
    found["score"], found["area"], found["core_area"], found["variance"] = scores[y, x], area, area, 0.25
    found["width"] = found["height"] = np.ceil(area**0.5)
    found["left"] = found["top"] = (1 - found["width"]) / 2
    return found
