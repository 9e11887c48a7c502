"""Array types, and the conversion of a caller's numbers for the core."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparsight.base.errors import require

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Indices = NDArray[np.int32]


def as_floats(values: ArrayLike, name: str, axes: tuple[int, ...]) -> Floats:
    """Single precision stays single and all else becomes double. Copies only to change type or alignment."""
    require(not np.ma.is_masked(values), f"{name} is a masked array; pass its data, with its mask as `missing`")
    array = np.asarray(values)
    require(array.dtype.kind in "biuf", f"{name} must hold real numbers, not {array.dtype}")
    require(array.ndim in axes, f"{name} must have {' or '.join(map(str, axes))} axes, but has shape {array.shape}")
    require(array.size, f"{name} is empty: its shape is {array.shape}")
    single = array.dtype.kind == "f" and array.dtype.itemsize <= 4
    return np.require(array, np.float32 if single else np.float64, "A")


HALF = np.uint16  # For the upper halves of floats (bfloat16), which NumPy lacks. The core narrows and widens them.
