"""Splits an aligned stack into background and targets, a band of rows at a time (LSTT Section 2.2)."""

from typing import NamedTuple

import numpy as np

from sparsight.arrays import Floats
from sparsight.rpca import tensor_rpca
from sparsight.threads import Workers


class Decomposition(NamedTuple):
    background: Floats  # Both (frames, rows, columns).
    sparse: Floats
    unconverged: int  # Bands.


def band_tensor(stack: Floats, top: int, rows: int) -> Floats:
    """The (n, L, r) tensor of Eq. 3, as a view."""
    return stack[:, top : top + rows].transpose(2, 0, 1)


def decompose(stack: Floats, band: int, workers: Workers) -> Decomposition:
    """A short last band reaches back into the one before, so that it is as tall as the others."""
    background, sparse = np.empty_like(stack), np.empty_like(stack)

    def solve(first_new: int) -> bool:
        top = max(min(first_new, stack.shape[1] - band), 0)
        result = tensor_rpca(band_tensor(stack, top, band), preset="paper", threads=1)
        band_tensor(background, first_new, band)[...] = result.low_rank[..., first_new - top :]
        band_tensor(sparse, first_new, band)[...] = result.sparse[..., first_new - top :]
        return not result.converged

    return Decomposition(background, sparse, sum(workers.map(solve, range(0, stack.shape[1] * bool(stack.size), band))))


def to_grey_levels(stack: Floats) -> tuple[float, float]:
    """Maps the stack in place to the 0 to 255 that the paper assumes. Returns the gain and offset that undo it."""
    # Not the extremes, or one hot pixel would set the scale. Nothing is clipped.
    low, high = np.percentile(stack[:: 1 + len(stack) // 8], [0.02, 99.98])
    if high == low:
        low, high = stack.min(), stack.max()
    gain = float(high - low) / 255 or 1.0
    stack -= low
    stack /= gain
    return gain, float(low)
