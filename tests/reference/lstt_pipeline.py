"""The paper's detector in plain NumPy and OpenCV, with SIFT on every frame: python -m reference.lstt_pipeline IN OUT"""

import sys
from pathlib import Path

import cv2
import numpy as np

from reference.lstt import algorithm_1


def shifts_from_middle(frames):
    features = [cv2.SIFT.create().detectAndCompute(frame, None) for frame in frames]
    middle_points, middle_descriptors = features[(len(frames) - 1) // 2]
    for points, descriptors in features:
        pairs = cv2.BFMatcher().knnMatch(middle_descriptors, descriptors, 2)
        matches = [best for best, second in pairs if best.distance < 0.8 * second.distance]
        yield np.median([np.subtract(points[m.trainIdx].pt, middle_points[m.queryIdx].pt) for m in matches], axis=0)


def detect_window(frames):
    """Yields the frame's position in the window, x and y."""
    shifts = np.array(list(shifts_from_middle(frames)))
    corner = np.ceil(-shifts.min(axis=0))
    size = (np.floor(frames[0].shape[::-1] - shifts.max(axis=0)) - corner).astype(int)
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    moves = (np.column_stack([np.eye(2), shift + corner]) for shift in shifts)
    stack = np.array(
        [
            cv2.warpAffine(frame.astype(float), move, size, flags=flags)
            for frame, move in zip(frames, moves, strict=True)
        ]
    )
    bands = (algorithm_1(stack[:, top : top + 10].transpose(2, 0, 1)).sparse for top in range(0, size[1], 10))
    for position, target in enumerate(np.concatenate(list(bands), axis=2).transpose(1, 2, 0)):
        mask = (target >= 0.5 * target.max()) & (target > 0)
        for centre in cv2.connectedComponentsWithStats(mask.astype(np.uint8))[3][1:]:
            yield position, *(centre + corner + shifts[position])


if __name__ == "__main__":
    frames = [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in sorted(Path(sys.argv[1]).iterdir())]
    rows = [
        (first + at, x, y)
        for first in range(0, len(frames), 100)
        for at, x, y in detect_window(frames[first : first + 100])
    ]
    np.savetxt(Path(sys.argv[2]) / "detections.csv", rows, "%g", ",", header="frame,x,y", comments="")
