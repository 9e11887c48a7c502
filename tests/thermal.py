"""Infrared footage with known additions, for the tests and the benchmarks."""

import numpy as np

import sparsight
from sparsight.evaluation.points import match_points
from sparsight.motion.geometry import transform_points
from sparsight.scenes import add_spot


def rows_of(result):
    return np.array([(d.frame, d.x, d.y, d.area) for d in result.detections]).reshape(-1, 4)


def with_spots(frames, peak, seed):
    """Six Gaussian spots of sigma 0.8 that cross the ground at 0.25 px a frame. Returns the frames and their labels."""
    frames, random, labels = frames.astype(np.float32), np.random.default_rng(seed), []
    poses = sparsight.register(frames, motion="homography", sift_every=1000, threads=1)
    for place in [(x, y) for y in (0.23, 0.5, 0.77) for x in (0.27, 0.73)]:
        middle, angle = (
            np.multiply(place, frames.shape[:0:-1]) + random.uniform(-20, 20, 2),
            random.uniform(0, 2 * np.pi),
        )
        for index, pose in enumerate(poses):
            ground = middle + 0.25 * (index - len(poses) / 2) * np.array([np.cos(angle), np.sin(angle)])
            x, y = transform_points(np.linalg.inv(pose.to_ground), ground)
            add_spot(frames[index], x, y, peak, 0.8)
            if 0 <= x <= frames.shape[2] - 1 and 0 <= y <= frames.shape[1] - 1:
                labels.append((index, x, y))
    return frames.round().clip(0, 255).astype(np.uint8), np.array(labels)


def without_hits(rows, labels):
    return rows[~match_points(rows, labels)]


def part_without_target(frames, labels):
    """The largest strip along one side that the labelled target never comes near."""
    (left, top), (right, bottom) = (
        labels[:, 1:].min(axis=0).astype(int) - 16,
        labels[:, 1:].max(axis=0).astype(int) + 17,
    )
    strips = frames[:, : max(top, 0)], frames[:, bottom:], frames[:, :, : max(left, 0)], frames[:, :, right:]
    return max(strips, key=np.size)


def with_shutter(frames, start=40, length=12, step=14):
    """Frozen frames, and after them a step in level and a slightly different pattern on the sensor."""
    changed = frames.astype(np.float32)
    changed[start : start + length] = changed[start - 1]
    changed[start + length :] += step + np.random.default_rng(0).normal(0, 1, frames.shape[1:])
    return changed.round().clip(0, 255).astype(np.uint8)
