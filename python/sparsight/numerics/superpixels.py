"""The tree of superpixels: sparsity induction, division and discarding (DSPSS Section 3.2)."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from sparsight._native import core
from sparsight.base.arrays import Array, Floats, Indices, Mask
from sparsight.base.errors import require
from sparsight.base.pixels import as_pixels

SEGMENTS, COMPACTNESS, DEPTH = 800, 20.0, 3  # The paper's.
_ITERATIONS, _DIVISION_ITERATIONS = 5, 2


@dataclass(frozen=True)
class SuperpixelTree:
    """Nested groups over the pixels that were not discarded. `parents` and `owners` are as `tree_prox` takes them.

    Attributes:
        pixels: The tree's items, as positions in the flattened image.
        owners: By item.
        parents: By group. Group 0 is the frame.
        depths: By group: 0 for the frame, 1 for SLIC's superpixels, and so on.
        sizes: By group, counting discarded pixels too.
    """

    pixels: Indices
    owners: Indices
    parents: Indices
    depths: Indices
    sizes: Indices

    def dual_sizes(self, norm: str) -> Floats:
        """By group, the weight that just cancels a value of 1 in all its pixels."""
        sizes = self.sizes.astype(np.float32)
        return np.sqrt(sizes) if norm == "l2" else sizes

    def largest(self, image: Array) -> Array:
        """By group, the largest value of the image among its items."""
        result = np.full(len(self.parents), -np.inf, np.float32)
        np.maximum.at(result, self.owners, image.ravel()[self.pixels].astype(np.float32))
        for depth in range(self.depths[-1], 0, -1):
            np.maximum.at(result, self.parents[self.depths == depth], result[self.depths == depth])
        return result


def grow_tree(colour: Floats, wanted: Mask, step: float, compactness: float, depth: int) -> SuperpixelTree:
    """`colour` is (channels, H, W) in units like Lab's. A group with no wanted pixel is dropped undivided."""
    if depth == 0:
        pixels, frame = np.flatnonzero(wanted).astype(np.int32), np.zeros(1, np.int32)
        return SuperpixelTree(pixels, np.zeros_like(pixels), frame - 1, frame, frame + wanted.size)
    pixels, starts = core.slic(colour, wanted, step, compactness, _ITERATIONS)
    sizes = [np.array([wanted.size], np.int32), starts[1:] - starts[:-1]]
    parents = [np.array([-1], np.int32), np.zeros(len(starts) - 1, np.int32)]
    first = 1  # The number of the deepest level's first group.
    for _ in range(1, depth if len(pixels) else 0):
        pixels, starts, parent = core.divide(colour, wanted, pixels, starts, compactness, _DIVISION_ITERATIONS)
        parents.append(parent + first)
        first += len(sizes[-1])
        sizes.append(starts[1:] - starts[:-1])
    owners = np.arange(first, first + len(sizes[-1]), dtype=np.int32).repeat(sizes[-1])
    depths = np.arange(len(sizes), dtype=np.int32).repeat([len(level) for level in sizes])
    return SuperpixelTree(pixels, owners, np.concatenate(parents), depths, np.concatenate(sizes))


def slic(image: ArrayLike, segments: int = SEGMENTS, compactness: float = COMPACTNESS, iterations: int = 10) -> Indices:
    """Connected superpixels.

    Args:
        image: Grey or RGB.
        segments: About how many superpixels there are.
        compactness: The weight of nearness against likeness of colour.
        iterations: Of the clustering.

    Returns:
        An (H, W) image of labels from 0.
    """
    colour = lab_planes(image)
    step = grid_step(colour[0].size, segments)
    return core.slic_labels(colour, step, compactness, iterations, int(step * step / 4))


def superpixel_tree(
    image: ArrayLike,
    foreground: ArrayLike | None = None,
    *,
    segments: int = SEGMENTS,
    compactness: float = COMPACTNESS,
    depth: int = DEPTH,
) -> SuperpixelTree:
    """SLIC's superpixels, divided into nested groups.

    Args:
        image: Grey or RGB.
        foreground: A mask. Groups that hold none of its pixels are discarded.
        segments: About how many superpixels there are.
        compactness: The weight of nearness against likeness of colour.
        depth: The levels of superpixels; each after the first divides the one before.

    Returns:
        The tree, as `tree_prox` takes it.
    """
    colour = lab_planes(image)
    wanted = np.ones(colour.shape[1:], bool) if foreground is None else np.ascontiguousarray(foreground, bool)
    require(wanted.shape == colour.shape[1:], f"foreground has shape {wanted.shape}, but the image {colour.shape[1:]}")
    require(0 <= depth <= 8, f"depth must be from 0 to 8, not {depth}")
    return grow_tree(colour, wanted, grid_step(wanted.size, segments), compactness, depth)


def grid_step(pixels: int, segments: int) -> float:
    require(segments >= 1, f"segments must be at least 1, not {segments}")
    return max(float(np.sqrt(pixels / segments)), 1)


def lab_planes(image: ArrayLike) -> Floats:
    """CIELAB, or lightness alone for grey. An image that is not 8-bit is first stretched over its own range."""
    pixels = as_pixels(np.asarray(image), "the image")
    if pixels.dtype != np.uint8:
        require(np.isfinite(pixels).all(), "the image holds NaN or infinite values")
        pixels = cv2.normalize(pixels, np.empty(0), 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    planes = np.array(cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab)) if pixels.ndim == 3 else [pixels], np.float32)
    planes[0] *= 100 / 255
    return planes
