"""SIFT features, and the motion that most of their matches agree on."""

from typing import NamedTuple

import cv2
import numpy as np

from sparsight.base.arrays import Array, Floats, Mask
from sparsight.motion.geometry import translation

_MOST_FEATURES = 600
_RATIO = 0.8  # The best match must be this much nearer than the second best.
_INLIER_PIXELS = 1.5
_FEWEST_INLIERS = 8


class Features(NamedTuple):
    points: Floats
    descriptors: Array | None


def find_features(image: Floats) -> Features:
    # SIFT takes 8 bits only. The stretch also gives dim footage as many features as bright.
    low, high = np.percentile(image[::2, ::2], [0.5, 99.5])
    stretched = np.clip((image - low) * (255 / (high - low) if high > low else 0), 0, 255).astype(np.uint8)
    keypoints, descriptors = cv2.SIFT.create(_MOST_FEATURES).detectAndCompute(stretched, None)
    return Features(np.array([keypoint.pt for keypoint in keypoints]).reshape(-1, 2), descriptors)


def match_features(reference: Features, frame: Features, motion: str) -> Floats | None:
    """The transform from the reference to the frame, or None if too few matches agree."""
    if reference.descriptors is None or frame.descriptors is None or len(frame.points) < _FEWEST_INLIERS:
        return None
    pairs = cv2.BFMatcher().knnMatch(reference.descriptors, frame.descriptors, 2)
    matches = [best for best, second in pairs if best.distance < _RATIO * second.distance]
    if len(matches) < _FEWEST_INLIERS:
        return None
    sources = reference.points[[match.queryIdx for match in matches]]
    targets = frame.points[[match.trainIdx for match in matches]]
    transform, inliers = _FITS[motion](sources, targets)
    # SIFT gives one spot several orientations, and one moving target must not pass for a crowd of inliers.
    if transform is None or len(np.unique(sources[inliers].round(), axis=0)) < _FEWEST_INLIERS:
        return None
    return transform


def _fit_translation(sources: Floats, targets: Floats) -> tuple[Floats | None, Mask]:
    shifts = targets - sources
    agree = np.abs(shifts[:, None] - shifts).max(axis=2) < _INLIER_PIXELS
    inliers = agree[agree.sum(axis=1).argmax()]
    return translation(*np.median(shifts[inliers], axis=0)), inliers


def _fit_affine(sources: Floats, targets: Floats) -> tuple[Floats | None, Mask]:
    rows, inliers = cv2.estimateAffine2D(sources, targets, ransacReprojThreshold=_INLIER_PIXELS)
    return None if rows is None else np.vstack([rows, [0, 0, 1]]), np.ravel(inliers) == 1


def _fit_homography(sources: Floats, targets: Floats) -> tuple[Floats | None, Mask]:
    transform, inliers = cv2.findHomography(sources, targets, cv2.RANSAC, _INLIER_PIXELS)
    return None if transform is None else transform.astype(float), np.ravel(inliers) == 1


_FITS = {"translation": _fit_translation, "affine": _fit_affine, "homography": _fit_homography}
