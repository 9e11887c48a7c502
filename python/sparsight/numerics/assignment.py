"""Optimal assignment."""

import numpy as np

from sparsight.base.arrays import Array, Floats


def best_pairs(gains: Floats) -> list[tuple[int, int]]:
    """Rows and columns one to one, with the greatest sum. No gain is negative, and a pair without one is left out."""
    # If each row, or each column, can have its first choice, nothing is better.
    rows, columns = _first_choices(gains)
    if len(set(columns)) < len(columns):
        columns, rows = _first_choices(gains.T)
    if len(set(rows)) < len(rows):
        from scipy.optimize import linear_sum_assignment  # Slow to import, and so only where pairs compete.

        rows, columns = linear_sum_assignment(gains, maximize=True)
    return sorted((i, j) for i, j in zip(rows.tolist(), columns.tolist(), strict=True) if gains[i, j] > 0)


def _first_choices(gains: Floats) -> tuple[Array, Array]:
    rows = np.flatnonzero(gains.any(axis=1))
    return rows, gains[rows].argmax(axis=1) if len(rows) else rows
