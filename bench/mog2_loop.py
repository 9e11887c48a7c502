"""The peer for bench/against_loop.py, as a user would write it: decode, MOG2, an opening, connected components."""

import sys

import cv2
import numpy as np

cv2.setNumThreads(1)
video, kind = sys.argv[1:3]
capture = cv2.VideoCapture(video, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
subtractor, square = cv2.createBackgroundSubtractorMOG2(detectShadows=False), np.ones((3, 3), np.uint8)
while (frame := capture.read()[1]) is not None:
    mask = subtractor.apply(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) if kind == "grey" else frame)
    cv2.connectedComponentsWithStats(cv2.morphologyEx(mask, cv2.MORPH_OPEN, square))
