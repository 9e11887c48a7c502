import numpy as np
import pytest
import skimage.measure
import skimage.segmentation
from hypothesis import given
from hypothesis import strategies as st

import sparsight
from sparsight.evaluation.truth import numbered_images, read_mask_truth
from sparsight.io.images import read_image


@given(st.integers(8, 70), st.integers(8, 70), st.integers(1, 6000), st.booleans())
def test_superpixels_are_connected_and_numbered_without_gaps(height, width, segments, colour):
    image = np.random.default_rng(0).integers(0, 256, (height, width, 3)[: 2 + colour], np.uint8)
    labels = sparsight.slic(image, segments)
    assert np.array_equal(np.unique(labels), np.arange(labels.max() + 1))
    assert skimage.measure.label(labels, background=-1, connectivity=1).max() == labels.max() + 1


def test_no_superpixel_crosses_a_strong_edge():
    y, x = np.mgrid[:120, :160]
    inside = np.hypot(x - 77, y - 63) < 41
    labels = sparsight.slic(np.where(inside[..., None], [220, 40, 40], [40, 90, 200]).astype(np.uint8), 200)
    share = np.bincount(labels.ravel(), inside.ravel()) / np.bincount(labels.ravel())
    assert np.mean(inside == (share > 0.5)[labels]) > 0.998
    assert 170 < len(share) < 230


def test_boundary_recall_is_level_with_scikit_images(data):
    recalls = []
    for video in ("cdnet/baseline/highway", "cdnet/baseline/office", "sbi/CaVignal", "sbi/IBMtest2"):
        truth, frames = read_mask_truth(data / "video" / video), numbered_images(data / "video" / video / "input")
        for number in list(truth.paths)[20 :: len(truth.paths) // 5]:
            outline = skimage.segmentation.find_boundaries(truth.read(number)[0] == 255, mode="inner")
            image = read_image(frames[number])
            both = sparsight.slic(image), skimage.segmentation.slic(image, 800, 20)
            assert both[0].max() < 1.2 * both[1].max()
            recalls.append([skimage.segmentation.find_boundaries(labels)[outline].sum() for labels in both])
    ours, theirs = np.sum(recalls, axis=0)
    assert ours > 0.98 * theirs


@pytest.mark.parametrize("share", [0, 0.002, 1])
def test_the_tree_nests_and_keeps_exactly_the_groups_with_foreground(share):
    random = np.random.default_rng(0)
    image, foreground = random.integers(0, 256, (90, 131, 3), np.uint8), random.random((90, 131)) < share
    tree = sparsight.superpixel_tree(image, foreground, segments=60)
    assert len(set(tree.pixels)) == len(tree.pixels)
    assert set(np.flatnonzero(foreground)) <= set(tree.pixels)
    assert np.array_equal(tree.depths[tree.parents[1:]], tree.depths[1:] - 1)
    assert (tree.depths[tree.owners] == 3).all()
    assert (tree.largest(foreground)[1:] == 1).all()
    held = np.bincount(tree.parents[1:], tree.sizes[1:], len(tree.sizes))[tree.depths < 3]
    assert (held == tree.sizes[tree.depths < 3]).all() if share == 1 else (held <= tree.sizes[tree.depths < 3]).all()
