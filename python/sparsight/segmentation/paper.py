"""The DSPSS paper's own fit: a tandem start, then the motion, Eq. 7 and Eq. 8 in turn."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sparsight.base.arrays import Floats
from sparsight.base.levels import Picture
from sparsight.base.stage import Workshop
from sparsight.base.store import Stack, strips
from sparsight.motion.pyramid import Pyramid
from sparsight.motion.view import Shake, View, find_shake, view_through
from sparsight.numerics.superpixels import COMPACTNESS, SEGMENTS, grid_step, grow_tree
from sparsight.numerics.tree import tree_prox
from sparsight.segmentation.fitting import Fitter, Sample, levels_of
from sparsight.segmentation.model import BackgroundModel
from sparsight.segmentation.options import AlternatingFitOptions, MaskOptions, TreeOptions
from sparsight.segmentation.separate import Separation, Separator, tidy

_WHITE = 255  # The paper's constants are for values from 0 to 1.
_LEAST_CHANGE = 0.01  # Levels. A floor under a group's largest change, whose inverse is its weight.
_LAMBDA = 3  # Over the root of the number of pixels.
_LEVERAGE_VECTORS = 5
_MOST_ROUNDS, _SETTLED = 10, 0.01
_STRIP_VALUES = 100_000
_LAB_LIKE = np.array([100 / _WHITE, 1, 1], np.float32)[:, None, None]


@dataclass(frozen=True)
class AlternatingFit(Fitter):
    options: AlternatingFitOptions
    shop: Workshop
    reads = (AlternatingFitOptions,)

    def fit(self, samples: Sequence[Sample], frames: int, places: Sequence[Shake] = ()) -> BackgroundModel:
        options, shop, levels = self.options, self.shop, levels_of(samples)
        middle = levels.to_planes(samples[len(samples) // 2]())
        cleaned = shop.store.stack((len(samples), middle.size))  # A - S
        reference, quality, shakes, shape = Pyramid(middle[0]), 1.0, [Shake()] * len(samples), middle.shape

        def view(t: int, locate: bool) -> View:
            planes = levels.to_planes(samples[t]())
            shakes[t] = find_shake(Pyramid(planes[0]), reference, options.motion, quality) if locate else shakes[t]
            return view_through(Picture(planes), shakes[t])

        def remainder(t: int) -> Floats:
            return np.asarray((planes := cleaned[t].reshape(shape)) - _project(planes, basis))

        def update(t: int) -> float:
            seen, background = view(t, options.refine_motion), _project(cleaned[t], basis)
            planes = _without(seen, _shrink(seen, background, options), background)  # Eq. 8
            cleaned[t] = planes.ravel()
            return float(np.square(planes - background).sum())

        shop.fill(cleaned, lambda t: view(t, True).planes.ravel())
        if options.first_guess == "tandem":
            basis = _best_basis(cleaned, options.rank).reshape(-1, *shape)
            shop.fill(cleaned, lambda t: cleaned[t] - _salient_columns(remainder(t)).ravel())
        error = np.inf
        for _ in range(_MOST_ROUNDS):
            basis = _best_basis(cleaned, options.rank).reshape(-1, *shape)  # Eq. 7
            reference, quality = Pyramid(basis[0, 0]), float(np.median([shake.quality for shake in shakes]))
            last_error, error = error, sum(shop.workers.map(update, range(len(samples))))
            if abs(last_error - error) <= _SETTLED * error:
                break
        basis = _best_basis(cleaned, options.rank).reshape(-1, *shape)
        variance = sum((np.square(remainder(t)) for t in range(len(samples))), np.zeros_like(basis[0]))
        return BackgroundModel(basis, variance / len(samples), levels, samples[0]().dtype, quality)


@dataclass(frozen=True)
class ByAlternation(Separator):
    """Two rounds of Eqs. 7 and 8 for one frame, with the basis fixed."""

    options: MaskOptions
    reads = (MaskOptions,)

    def background(self, view: View, model: BackgroundModel) -> Floats:
        first = _project(view.planes, model.basis)
        return _project(_without(view, _shrink(view, first, self.options), first), model.basis)

    def separate(self, view: View, model: BackgroundModel) -> Separation:
        background = self.background(view, model)
        mask = np.asarray(_shrink(view, background, self.options).any(axis=0))
        return Separation(view, background, tidy(mask) if self.options.tidy else mask)


def _best_basis(frames: Stack, rank: int) -> Floats:
    """The leading left singular vectors, from the small Gram matrix. The first is scaled to look like a frame."""
    parts = strips(frames.shape[1:], _STRIP_VALUES)
    gram = sum(((rows := frames[:, part]) @ rows.T).astype(float) for part in parts)
    vectors = np.linalg.eigh(gram)[1][:, : -rank - 1 : -1]
    vectors = vectors * np.where(vectors.sum(axis=0) < 0, -1, 1) / np.sqrt(len(frames))
    return np.hstack([vectors.T.astype(np.float32) @ frames[:, part] for part in parts])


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


def _shrink(view: View, background: Floats, options: TreeOptions) -> Floats:
    """The tree's proximal operator on A - L."""
    planes, luma = len(view.planes), view.planes[0]
    remainder = view.planes - background if view.seen is None else (view.planes - background) * view.seen
    half_lambda = _LAMBDA / 2 / np.sqrt(luma.size) * _WHITE**2 / options.sensitivity  # Eq. 8 has no 1/2.
    change = np.linalg.norm(remainder, axis=0)
    leaves = np.float32(half_lambda) / np.maximum(change, _LEAST_CHANGE)
    # A pixel that vanishes under its own threshold gives its groups nothing, so discarding by it is exact.
    alive = (change if options.norm == "l2" else np.abs(remainder).sum(axis=0)) > leaves
    tree = grow_tree(
        view.planes * _LAB_LIKE[:planes], alive, grid_step(luma.size, SEGMENTS), COMPACTNESS, options.depth
    )
    sparse = np.zeros((planes, luma.size), np.float32)
    if len(tree.pixels):
        weights = half_lambda / np.maximum(tree.largest(change), _LEAST_CHANGE)
        values, leaves = remainder.reshape(planes, -1).T[tree.pixels], leaves.ravel()[tree.pixels]
        sparse.T[tree.pixels] = tree_prox(
            values, tree.parents, tree.owners, weights, leaf_weights=leaves, norm=options.norm
        )
    return sparse.reshape(view.planes.shape)
