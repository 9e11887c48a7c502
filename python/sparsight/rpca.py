"""Robust PCA of tensors and matrices: a low-rank part plus a sparse one."""

from dataclasses import dataclass, replace
from typing import Literal, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from sparsight._native import core
from sparsight.arrays import Array, Floats, as_floats
from sparsight.errors import InputError, require_choice
from sparsight.threads import resolve_threads

_PRESETS = {"default": core.RpcaOptions, "paper": core.RpcaOptions.paper}
# Below this many entries for each thread, starting it costs more than it saves.
_ENTRIES_A_THREAD = 16_384


class RpcaOptions(TypedDict, total=False):
    """What a call may change of its preset. docs/python.md gives the values of each preset."""

    protected_rank: int  # How many singular values of each Fourier slice go unpenalised.
    sparsity_weight: float  # lambda
    sign: Literal["both", "positive", "negative"]  # Of the sparse part.
    reweight: bool  # Weigh each entry by 1 / (|S| + epsilon) from the second iteration on.
    epsilon: float
    weigh_first: bool  # Whether `weights` hold in the first iteration too.
    mu: float  # The first penalty.
    rho: float  # Its growth in each iteration.
    mu_growth_limit: float  # Its growth in all.
    tolerance: float  # On the residual.
    stop_on_stable_support: bool
    max_iterations: int


@dataclass(frozen=True)
class RpcaResult:
    low_rank: Floats
    sparse: Floats
    iterations: int
    converged: bool  # A stopping test was met before the iterations ran out.
    residual: float  # |low_rank + sparse - x| / |x| in the Frobenius norm, over the observed entries.


def tensor_rpca(
    x: ArrayLike,
    *,
    preset: str = "default",
    weights: ArrayLike | None = None,
    missing: ArrayLike | None = None,
    threads: int | None = None,
    **options: Unpack[RpcaOptions],
) -> RpcaResult:
    """Splits an (n, L, r) array into a part of low tubal rank and a sparse part.

    The default preset solves the convex problem at any scale of the data. `preset="paper"` is Algorithm 1 of the LSTT
    paper, whose constants suit grey levels of 0 to 255. `weights` scale the cost of each entry of the sparse part.
    Where `missing` is true x is ignored, the low-rank part is filled in and the sparse part is zero. Both broadcast to
    the shape of x. Float32 is solved in single precision, and integers and float64 in double.
    """
    return _solve(as_floats(x, "x", (3,)), preset, weights, missing, threads, options)


def matrix_rpca(
    x: ArrayLike,
    *,
    preset: str = "default",
    weights: ArrayLike | None = None,
    missing: ArrayLike | None = None,
    threads: int | None = None,
    **options: Unpack[RpcaOptions],
) -> RpcaResult:
    """`tensor_rpca` for a matrix. By default this is principal component pursuit."""
    result = _solve(as_floats(x, "x", (2,)), preset, weights, missing, threads, options)
    return replace(result, low_rank=result.low_rank[..., 0], sparse=result.sparse[..., 0])


def _solve(
    x: Floats,
    preset: str,
    weights: ArrayLike | None,
    missing: ArrayLike | None,
    threads: int | None,
    options: RpcaOptions,
) -> RpcaResult:
    return RpcaResult(
        *core.solve_rpca(
            np.atleast_3d(x),
            _by_entry(weights, "weights", x.shape, x.dtype),
            _by_entry(missing, "missing", x.shape, np.bool_),
            _core_options(preset, options),
            min(resolve_threads(threads), 1 + x.size // _ENTRIES_A_THREAD),
        )
    )


def _by_entry(values: ArrayLike | None, name: str, shape: tuple[int, ...], dtype: DTypeLike) -> Array | None:
    if values is None:
        return None
    array = np.require(values, dtype, "A")
    try:
        return np.atleast_3d(np.broadcast_to(array, shape))
    except ValueError:
        raise InputError(f"{name} has shape {array.shape}, which does not broadcast to that of x, {shape}") from None


def _core_options(preset: str, options: RpcaOptions) -> core.RpcaOptions:
    require_choice("preset", preset, _PRESETS)
    resolved = _PRESETS[preset]()
    for name, value in options.items():
        if name not in RpcaOptions.__annotations__:
            raise TypeError(f"unknown option {name!r}; the options are {', '.join(RpcaOptions.__annotations__)}")
        if name == "sign":
            require_choice(name, value, core.Sign.__members__)
            value = core.Sign.__members__[str(value)]
        try:
            setattr(resolved, name, value)
        except TypeError:
            raise TypeError(f"{name} cannot be {value!r}") from None
    return resolved
