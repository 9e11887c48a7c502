"""An aligned stack as tensors, one for each band of rows (LSTT Section 2.2)."""

from collections.abc import Callable

from sparsight.base.arrays import Floats
from sparsight.base.store import Stack
from sparsight.base.threads import Workers


def band_tensor(stack: Stack, top: int, rows: int) -> Floats:
    """The (n, L, r) tensor of Eq. 3."""
    tensor: Floats = stack[:, top : top + rows].transpose(2, 0, 1)
    return tensor


def for_each_band(stack: Stack, band: int, workers: Workers, solve: Callable[[Floats, slice, slice], None]) -> None:
    """Calls solve(tensor, the rows of the stack that it answers for, the same rows in the tensor).

    A short last band reaches back into the one before, so that it is as tall as the others.
    """
    height = stack.shape[1] * bool(stack.shape[2])
    last_top = max(height - band, 0)
    last = band_tensor(stack, last_top, band).copy("K")  # The band before it may overwrite its top.

    def run(top: int) -> None:
        tensor = last if top > last_top else band_tensor(stack, top, band)
        solve(tensor, slice(top, top + band), slice(max(top - last_top, 0), None))

    workers.run(run, range(0, height, band))
