"""The labelled footage, for the tests and the benchmarks."""

from itertools import islice

import numpy as np

import sparsight
from sparsight.detection.bands import band_tensor
from sparsight.detection.crop import Window
from sparsight.registration.stream import Placed
from sparsight.threads import Workers


def frames_of(clip):
    return clip / "frames" if (clip / "frames").exists() else clip / "video.mp4"


def grey_frames(clip, start=0, stop=None):
    return list(islice(sparsight.open_frames(frames_of(clip)).read(Workers(1), grey=True), start, stop))


def real_bands(clip, step, start=0):
    """The tensors that the paper's method makes of 100 frames, one every `step` rows."""
    frames = grey_frames(clip, start, start + 100)
    poses = sparsight.register([frame.pixels for frame in frames])
    stack = Window(list(map(Placed, frames, poses)), range(100)).stack(Workers(1))
    return [np.ascontiguousarray(band_tensor(stack, top, 10)) for top in range(0, stack.shape[1] - 10, step)]
