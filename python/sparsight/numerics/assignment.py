"""Optimal assignment."""

import numpy as np

from sparsight.base.arrays import Floats


def best_pairs(gains: Floats) -> list[tuple[int, int]]:
    """Rows and columns one to one, with the greatest sum. No gain is negative, and a pair without one is left out."""
    rows, columns = np.nonzero(gains)
    if len(set(rows)) < len(rows) or len(set(columns)) < len(columns):
        from scipy.optimize import linear_sum_assignment  # Slow to import, and so only where pairs compete.

        rows, columns = linear_sum_assignment(gains, maximize=True)
    return [(i, j) for i, j in zip(rows.tolist(), columns.tolist(), strict=True) if gains[i, j] > 0]
