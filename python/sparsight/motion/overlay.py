"""An overlay under a moving camera. It would smear over the ground, so its pixels are missing data."""

import cv2
import numpy as np

from sparsight.base.arrays import Array
from sparsight.motion.canvas import Canvas, Placement
from sparsight.motion.drawn import EXTREME, drawn_edges
from sparsight.motion.geometry import largest_shift

_OTHER_VIEW = 5.0  # Pixels.
_NEARLY_ALWAYS = 0.8


def find_overlay(canvas: Canvas) -> Array | None:
    """The pixels of the sensor that look drawn wherever the camera points, if there are any."""
    views: list[Placement] = []
    for each in canvas.samples:
        shifts = (largest_shift(each.to_frame @ np.linalg.inv(view.to_frame), each.shot.shape) for view in views[::-1])
        if all(shift > _OTHER_VIEW for shift in shifts):
            views.append(each)
    if len(views) < 2:
        return None
    views = views[:: 1 + len(views) // 8]
    images = [each.shot.load().pixels for each in views]
    votes = np.mean([drawn_edges(image) for image in images], axis=0) / 255
    drawn = cv2.dilate((votes >= _NEARLY_ALWAYS).view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    across, down = np.ptp([each.to_frame[:2, 2] for each in views], axis=0) > _OTHER_VIEW
    span = np.ptp(images, axis=0)
    # An edge that the camera has only moved along may be the horizon.
    for is_crossed, lines, changes in ((down, drawn, span), (across, drawn.T, span.T)):
        for way in (1, -1) * int(is_crossed):
            _fill_bar(lines[::way], changes[::way].max(axis=1) > EXTREME * span.max())
    return drawn if drawn.any() else None


def _fill_bar(drawn: Array, changes: Array) -> None:
    """The first lines, if they never change and end in a drawn edge."""
    depth = int(changes.argmax())
    if depth and drawn[depth - 1].mean() > 0.5:
        drawn[:depth] = True
