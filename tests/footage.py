"""The labelled footage, for the tests and the benchmarks."""

from itertools import islice

import numpy as np

import sparsight
from sparsight.base.levels import Levels
from sparsight.base.stage import Workshop
from sparsight.base.threads import Workers
from sparsight.detection.paper import Crop
from sparsight.motion.shots import Shot
from sparsight.numerics.bands import band_tensor


def frames_of(clip):
    return clip / "frames" if (clip / "frames").exists() else next(clip.glob("video.*"))


def grey_frames(clip, start=0, stop=None):
    return list(islice(sparsight.open_frames(frames_of(clip)).read(Workers(1), grey=True), start, stop))


def real_bands(clip, step, start=0):
    """The tensors that the paper's method makes of 100 frames, one every `step` rows."""
    frames = grey_frames(clip, start, start + 100)
    poses = sparsight.register([frame.pixels for frame in frames])
    shots = [Shot(lambda frame=frame: frame, pose, [frame]) for frame, pose in zip(frames, poses, strict=True)]
    stack = Crop(shots).stack(Levels(1, 1, 0), Workshop())
    return [np.ascontiguousarray(band_tensor(stack, top, 10)) for top in range(0, stack.shape[1] - 10, step)]
