"""The DSPSS paper's own fit: a tandem start, then the motion, Eq. 7 and Eq. 8 in turn."""

from collections.abc import Sequence

import numpy as np

from sparsight.arrays import Array, Floats
from sparsight.io.levels import measure_levels
from sparsight.registration.pyramid import Pyramid
from sparsight.segmentation.model import BackgroundModel
from sparsight.segmentation.options import SegmentOptions
from sparsight.segmentation.steady import View, steady
from sparsight.segmentation.superpixels import COMPACTNESS, SEGMENTS, grid_step, grow_tree
from sparsight.threads import Workers
from sparsight.tree import tree_prox

_WHITE = 255  # The paper's constants are for values from 0 to 1.
_DARKEST = 0.1 * _WHITE  # A floor under max(A_G), whose inverse is the weight.
_LAMBDA = 6  # Over the root of the number of pixels. Twice the printed one.
_LEVERAGE_VECTORS = 5
_MOST_ROUNDS, _SETTLED = 10, 0.01
_FRAME_ROUNDS = 2
_LAB_LIKE = np.array([100 / _WHITE, 1, 1], np.float32)[:, None, None]


def fit_alternating(samples: Sequence[Array], options: SegmentOptions, workers: Workers) -> BackgroundModel:
    levels = measure_levels(samples)
    middle = Pyramid(levels.to_planes(samples[len(samples) // 2])[0])
    views = list(workers.map(lambda pixels: steady(levels.to_planes(pixels), middle, options.motion), samples))
    cleaned = np.array([view.planes for view in views])  # A - S
    if options.first_guess == "tandem":
        basis = _best_basis(cleaned, options.rank)
        for frame in cleaned:
            frame -= _salient_columns(frame - _project(frame, basis))

    def update(index: int) -> float:
        view = views[index]
        if options.refine_motion:
            view = views[index] = steady(levels.to_planes(samples[index]), reference, options.motion, quality)
        background = _project(cleaned[index], basis)
        sparse = _shrink(view, background, options)  # Eq. 8
        cleaned[index] = _without(view, sparse, background)
        return float(np.square(cleaned[index] - background).sum())

    error = np.inf
    for _ in range(_MOST_ROUNDS):
        basis = _best_basis(cleaned, options.rank)  # Eq. 7
        reference, quality = Pyramid(basis[0, 0]), float(np.median([view.quality for view in views]))
        last_error, error = error, sum(workers.map(update, range(len(views))))
        if abs(last_error - error) <= _SETTLED * error:
            break
    basis = _best_basis(cleaned, options.rank)
    variance = sum((np.square(frame - _project(frame, basis)) for frame in cleaned), np.zeros_like(basis[0]))
    return BackgroundModel(basis, variance / len(cleaned), levels, samples[0].dtype, quality)


def alternate(view: View, basis: Floats, options: SegmentOptions) -> tuple[Floats, Floats]:
    """Eqs. 7 and 8 for one frame, with the basis fixed. Returns L and S."""
    cleaned = view.planes
    for _ in range(_FRAME_ROUNDS):
        background = _project(cleaned, basis)
        sparse = _shrink(view, background, options)
        cleaned = _without(view, sparse, background)
    return background, sparse


def _best_basis(frames: Floats, rank: int) -> Floats:
    """The leading left singular vectors, from the small Gram matrix. The first is scaled to look like a frame."""
    rows = frames.reshape(len(frames), -1)
    vectors = np.linalg.eigh((rows @ rows.T).astype(float))[1][:, : -rank - 1 : -1]
    vectors = vectors * np.where(vectors.sum(axis=0) < 0, -1, 1) / np.sqrt(len(frames))
    basis: Floats = np.tensordot(vectors.T.astype(np.float32), frames, 1)
    return basis


def _project(planes: Floats, basis: Floats) -> Floats:
    rows = basis.reshape(len(basis), -1)
    weights = np.linalg.lstsq(rows @ rows.T, rows @ planes.ravel(), rcond=1e-6)[0]
    projection: Floats = np.tensordot(weights, basis, 1)
    return projection


def _without(view: View, sparse: Floats, background: Floats) -> Floats:
    """A - S. What the frame did not see is missing, and so takes the background's value."""
    return view.planes - sparse if view.seen is None else np.where(view.seen, view.planes - sparse, background)


def _salient_columns(remainder: Floats) -> Floats:
    """Eqs. 10 and 11: the image's columns whose leverage is at least the mean."""
    from scipy.sparse.linalg import eigsh  # A full decomposition would grow with the cube of the width.

    columns = remainder.reshape(-1, remainder.shape[2])
    gram, start = (columns.T @ columns).astype(float), np.linspace(1, 2, columns.shape[1])
    # The faint diagonal keeps the search from breaking down on an empty remainder.
    vectors = eigsh(gram + np.diag(1e-6 * start), _LEVERAGE_VECTORS, v0=start, tol=1e-6)[1]
    return np.where(np.square(vectors).mean(axis=1) >= 1 / len(vectors), remainder, 0)


def _shrink(view: View, background: Floats, options: SegmentOptions) -> Floats:
    """The tree's proximal operator on A - L."""
    planes, luma = len(view.planes), view.planes[0]
    remainder = view.planes - background if view.seen is None else (view.planes - background) * view.seen
    half_lambda = _LAMBDA / 2 / np.sqrt(luma.size) * _WHITE**2 / options.sensitivity  # Eq. 8 has no 1/2.
    leaves = np.float32(half_lambda) / np.maximum(luma, _DARKEST)
    # A pixel that vanishes under its own threshold gives its groups nothing, so discarding by it is exact.
    alive = (np.linalg.norm(remainder, axis=0) if options.norm == "l2" else np.abs(remainder).sum(axis=0)) > leaves
    tree = grow_tree(
        view.planes * _LAB_LIKE[:planes], alive, grid_step(luma.size, SEGMENTS), COMPACTNESS, options.depth
    )
    sparse = np.zeros((planes, luma.size), np.float32)
    if len(tree.pixels):
        weights = half_lambda / np.maximum(tree.largest(luma), _DARKEST)
        weights[1:] *= tree.dual_sizes(options.norm)[1:]
        values, leaves = remainder.reshape(planes, -1).T[tree.pixels], leaves.ravel()[tree.pixels]
        sparse.T[tree.pixels] = tree_prox(
            values, tree.parents, tree.owners, weights, leaf_weights=leaves, norm=options.norm
        )
    return sparse.reshape(view.planes.shape)
