"""Runs the tensor solver over an aligned stack, a band of rows at a time (LSTT Section 2.2)."""

from collections.abc import Callable

from sparsight.arrays import Floats
from sparsight.rpca import tensor_rpca
from sparsight.threads import Workers


def band_tensor(stack: Floats, top: int, rows: int) -> Floats:
    """The (n, L, r) tensor of Eq. 3, as a view."""
    return stack[:, top : top + rows].transpose(2, 0, 1)


def for_each_band(height: int, band: int, workers: Workers, solve: Callable[[int, int], bool]) -> int:
    """Calls solve(top, first new row), and counts the calls that return true.

    A short last band reaches back into the one before, so that it is as tall as the others.
    """
    return sum(workers.map(lambda first: solve(max(min(first, height - band), 0), first), range(0, height, band)))


def decompose(stack: Floats, low_rank: Floats | None, band: int, weight: float, workers: Workers) -> int:
    """Algorithm 1, with `weight` times the lambda of Eq. 25. The stack becomes its sparse part.

    Returns how many bands ran out of iterations.
    """
    last = band_tensor(stack, max(stack.shape[1] - band, 0), band).copy()  # The band before it may overwrite its top.

    def solve(top: int, first_new: int) -> bool:
        x = last if top < first_new else band_tensor(stack, top, band)
        result = tensor_rpca(
            x, preset="paper", sparsity_weight=weight / (max(x.shape[:2]) * x.shape[2]) ** 0.5, threads=1
        )
        band_tensor(stack, first_new, band)[...] = result.sparse[..., first_new - top :]
        if low_rank is not None:
            band_tensor(low_rank, first_new, band)[...] = result.low_rank[..., first_new - top :]
        return not result.converged

    return for_each_band(stack.shape[1] * bool(stack.size), band, workers, solve)
