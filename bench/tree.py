"""Times SLIC beside scikit-image's, and the tree's proximal operator beside SPAMS's, on a real frame."""

import harness

# isort: split
import cv2
import numpy as np
import skimage.segmentation

import sparsight
from reference.spams_tree import spams_problem
from sparsight.base.arrays import Array
from sparsight.io.images import read_image


def rows_for(image: Array) -> list[list[str]]:
    tree = sparsight.superpixel_tree(image)
    values, weights = 3 * np.random.default_rng(0).normal(size=len(tree.pixels)), np.ones(len(tree.parents))
    # SPAMS has no leaves of its own, so each pixel becomes a group.
    groups = np.r_[tree.parents, tree.owners]
    as_groups = values, groups, len(tree.parents) + np.arange(len(values)), np.ones(len(groups))
    pairs = {"SLIC, scikit-image": (lambda: sparsight.slic(image), lambda: skimage.segmentation.slic(image, 800, 20))}
    for norm in ("l2", "max"):
        pairs[f"prox ({norm}), SPAMS"] = (
            lambda norm=norm: sparsight.tree_prox(
                values, tree.parents, tree.owners, weights, leaf_weights=1, norm=norm
            ),
            spams_problem(*as_groups, norm),
        )
    rows = []
    for name, (our_job, their_job) in pairs.items():
        ours, theirs = harness.best_times({"ours": our_job, "theirs": their_job}, 7).values()
        rows.append(
            [name, "{1}x{0}".format(*image.shape), *(f"{x:.1f}" for x in (1e3 * ours, 1e3 * theirs, theirs / ours))]
        )
    return rows


if __name__ == "__main__":
    frame = read_image(harness.data_folder() / "video/cdnet/baseline/highway/input/in000850.jpg")
    harness.print_machine()
    rows = [row for size in ((320, 240), (800, 600)) for row in rows_for(cv2.resize(frame, size))]
    harness.print_table(["Kernel, peer", "Size", "ms", "Peer's ms", "Times the peer"], rows)
