"""From a target image to detections."""

from typing import NamedTuple

import cv2
import numpy as np

from sparsight.arrays import Floats, Mask
from sparsight.detection.results import Detection
from sparsight.io.source import Frame
from sparsight.registration.geometry import transform_points


class Blob(NamedTuple):
    x: float
    y: float
    score: float
    area: int


def relative_mask(target: Floats, share: float) -> Mask:
    """Eq. 19. A pixel must also be positive, or an empty image would be all target."""
    peak = target.max(initial=0)
    return target >= share * peak if peak > 0 else np.zeros(target.shape, bool)


def find_blobs(mask: Mask, score: Floats, to_frame: Floats, weighted: bool = True) -> list[Blob]:
    """The 8-connected parts of the mask, strongest first. Their centres are weighted by the score or plain."""
    inside = np.flatnonzero(mask)
    if not inside.size:
        return []
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    y, x = np.divmod(inside, mask.shape[1])
    label, weight = labels[y, x].astype(int) - 1, score[y, x] if weighted else np.ones(len(x))
    centres = np.stack([np.bincount(label, weight * axis) for axis in (x, y)], 1) / np.bincount(label, weight)[:, None]
    peaks = np.zeros(count - 1, score.dtype)
    np.maximum.at(peaks, label, score[y, x])
    columns = (*transform_points(to_frame, centres).T.tolist(), peaks.tolist(), np.bincount(label).tolist())
    return sorted(map(Blob._make, zip(*columns, strict=True)), key=lambda blob: -blob.score)


def detection_of(frame: Frame, blob: Blob) -> Detection:
    return Detection(frame.index, frame.source, blob.x, blob.y, blob.score, blob.area, time_s=frame.time_s)
