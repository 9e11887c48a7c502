"""The peer for bench/segment_speed.py: OpenCV contrib's GSOC over a folder of frames, with its masks written."""

import sys
from pathlib import Path

import cv2

cv2.setNumThreads(1)
frames, output = map(Path, sys.argv[1:])
subtractor = cv2.bgsegm.createBackgroundSubtractorGSOC()
for path in sorted(frames.iterdir()):
    cv2.imwrite(str(output / f"{path.stem}.png"), subtractor.apply(cv2.imread(str(path))))
