"""From evidence to a mask: pixel by pixel where it is sure, and in the tree's groups where it is faint."""

import cv2
import numpy as np

from sparsight._native import core
from sparsight.base.arrays import Array, Floats, Mask
from sparsight.motion.view import View
from sparsight.numerics.superpixels import grow_tree
from sparsight.numerics.tree import tree_prox
from sparsight.segmentation.model import Part
from sparsight.segmentation.options import TreeOptions

# Evidence is in units of the noise.
SURE = 4.5  # A pixel that reaches this needs no group.
FAINT, _BOLD = 2.6, 12.0  # The tree grows where a patch's mean reaches the first, and no pixel nearby the second.
_CAP = 8.0  # No pixel counts for more, so that a few wild ones cannot carry a group.
_PIXEL_THRESHOLD = 1.3
_QUIET = 8  # Levels of noise.
_GROUP_THRESHOLDS = np.array([0, 0.4, 0.4, 0.8], np.float32)  # By depth, times the root of the group's size.
_STEP, _COMPACTNESS = 10, 30.0  # A fixed step keeps small objects in large frames.
_REACH = 3  # Steps from a pixel, within which lies all that shapes its superpixel.


def decide(whole: View, part: Part, evidence: Floats, noise: Floats, options: TreeOptions) -> Mask:
    """What is sure by itself, and the support of the tree's proximal operator (Eq. 8) on what is faint and wide."""
    mask: Mask = evidence > SURE
    if options.depth == 0 or not (faint := core.box_mean(np.minimum(evidence, SURE), 15) > FAINT).any():
        return mask
    faint &= noise[0] < _QUIET  # Leaves and waves change over whole groups too.
    faint &= cv2.dilate((evidence > _BOLD).view(np.uint8), np.ones((11, 11))) == 0
    left, top, width, height = cv2.boundingRect(faint.view(np.uint8))
    if width:
        # On the frame's own grid, so that the superpixels do not depend on how the parts were cut.
        corner = [(each.start or 0) for each in part]
        firsts = np.maximum((np.add(corner, (top, left)) // _STEP - _REACH) * _STEP, 0)
        ends = (np.add(corner, (top + height, left + width)) // _STEP + _REACH + 1) * _STEP
        colour = whole.picture.part(*map(slice, firsts, ends, strict=True))
        if any(short := [-side % _STEP for side in colour.shape[1:]]):
            colour = np.pad(colour, [(0, 0), *((0, each) for each in short)], "edge")
        there, size = firsts - corner, colour.shape[1:]
        support = _support(colour, _cut(faint, there, size), _cut(evidence, there, size), options)
        mask |= _cut(support, -there, mask.shape)
    return mask


def _support(colour: Floats, wanted: Mask, evidence: Floats, options: TreeOptions) -> Mask:
    tree, support = grow_tree(colour, wanted, _STEP, _COMPACTNESS, options.depth), np.zeros(wanted.shape, bool)
    values = np.minimum(evidence.take(tree.pixels), _CAP)
    weights = _GROUP_THRESHOLDS[tree.depths] * tree.dual_sizes(options.norm)
    sparse = tree_prox(values, tree.parents, tree.owners, weights, leaf_weights=_PIXEL_THRESHOLD, norm=options.norm)
    support.ravel()[tree.pixels] = sparse > 0
    return support


def _cut(image: Array, corner: Array, shape: tuple[int, ...]) -> Array:
    """With zeros beyond the image."""
    result, (top, left) = np.zeros(shape, image.dtype), corner.tolist()
    shown = image[max(top, 0) : top + shape[0], max(left, 0) : left + shape[1]]
    result[max(-top, 0) :, max(-left, 0) :][: shown.shape[0], : shown.shape[1]] = shown
    return result
