"""Tree-structured sparsity: nested groups, and the proximal operator of their norm."""

import numpy as np
from numpy.typing import ArrayLike

from sparsight._native import core
from sparsight.base.arrays import Floats, Indices, as_floats
from sparsight.base.errors import require, require_choice

_NORMS = core.GroupNorm.__members__


def tree_prox(
    values: ArrayLike,
    parents: ArrayLike,
    owners: ArrayLike,
    weights: ArrayLike = 1.0,
    *,
    leaf_weights: ArrayLike = 0.0,
    norm: str = "l2",
) -> Floats:
    """The proximal operator of a norm over nested groups.

    Args:
        values: (items,) or (items, channels).
        parents: For each group, the group that holds it, which must come before it. -1 means none.
        owners: For each item, the smallest group that holds it. -1 means none.
        weights: Of the groups, or one number for all.
        leaf_weights: Of the items, each of which is a group of its own; or one number for all.
        norm: "l2" or "max".

    Returns:
        The s that minimises |s - values|^2 / 2 plus the weighted sum of the norms of its groups.

    Example:
        >>> import sparsight
        >>> sparsight.tree_prox([3.0, 4.0, 0.5], [-1, -1], [0, 0, 1], 2.5).tolist()
        [1.5, 2.0, 0.0]
    """
    require_choice("norm", norm, _NORMS)
    array = as_floats(values, "values", (1, 2))
    parents, owners = _as_indices(parents, "parents"), _as_indices(owners, "owners")
    groups, leaves = np.asarray(weights, array.dtype), np.asarray(leaf_weights, array.dtype)
    groups = np.full(len(parents), groups) if groups.ndim == 0 else groups
    result = core.tree_prox(array.reshape(len(array), -1), parents, owners, groups, leaves, _NORMS[norm])
    return result.reshape(array.shape)


def _as_indices(values: ArrayLike, name: str) -> Indices:
    array = np.asarray(values)
    if array.dtype != np.int32:
        require(not array.size or (array.dtype.kind in "iu" and np.abs(array).max() < 2**31), f"{name} must be indices")
    require(array.ndim == 1, f"{name} must have one axis, but has shape {array.shape}")
    return array.astype(np.int32, copy=False)
