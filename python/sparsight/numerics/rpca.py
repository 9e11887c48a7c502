"""Robust PCA of tensors and matrices: a low-rank part plus a sparse one."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal, TypedDict, Unpack, get_args

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from sparsight._native import core
from sparsight.base.arrays import Array, Floats, as_floats
from sparsight.base.errors import InputError, require, require_choice
from sparsight.base.keywords import Keyword, shows
from sparsight.base.threads import resolve_threads

_PRESETS = {"default": core.RpcaOptions, "paper": core.RpcaOptions.paper}
# Below this many entries for each thread, starting it costs more than it saves.
_ENTRIES_A_THREAD = 16_384
_SLOWEST_GROWTH = 0.04  # It still reaches the tolerance within the default iterations.


class RpcaOptions(TypedDict, total=False):
    """What a call may change of its preset. The defaults are the core's."""

    protected_rank: Annotated[int, "How many singular values of each Fourier slice go unpenalised."]
    sparsity_weight: Annotated[float | None, "Lambda. None is 1 / sqrt(r max(n, L))."]
    sign: Annotated[Literal["both", "positive", "negative"], "Of the sparse part."]
    reweight: Annotated[bool, "Weigh each entry by 1 / (|S| + epsilon) from the second iteration on."]
    epsilon: Annotated[float, "In the units of x."]
    weigh_first: Annotated[bool, "Whether `weights` hold in the first iteration too."]
    mu: Annotated[float | None, "The first penalty. None takes it from the norm of x."]
    rho: Annotated[float, "The penalty's growth in each iteration."]
    mu_growth_limit: Annotated[float, "Its growth in all."]
    tolerance: Annotated[float | None, "On the residual. None is 1e-7, or 1e-5 in single precision."]
    stop_on_stable_support: Annotated[bool, "Stop when the count of non-zeros repeats."]
    max_iterations: Annotated[int, "The most that run."]


_KEYWORDS = [
    Keyword(name, get_args(hint)[0], getattr(default, "name", default), get_args(hint)[1])
    for name, hint in RpcaOptions.__annotations__.items()
    for default in [getattr(core.RpcaOptions(), name)]
]


@dataclass(frozen=True)
class RpcaResult:
    """What the solver gives.

    Attributes:
        low_rank: Of the shape of x.
        sparse: The same.
        iterations: How many ran.
        converged: A stopping test was met before the iterations ran out.
        residual: |low_rank + sparse - x| / |x| in the Frobenius norm, over the observed entries.
    """

    low_rank: Floats
    sparse: Floats
    iterations: int
    converged: bool
    residual: float


@shows(_KEYWORDS)
def tensor_rpca(
    x: ArrayLike,
    *,
    preset: str = "default",
    weights: ArrayLike | None = None,
    missing: ArrayLike | None = None,
    threads: int | None = None,
    **options: Unpack[RpcaOptions],
) -> RpcaResult:
    """Splits a tensor into a part of low tubal rank and a sparse part.

    Args:
        x: (n, L, r). Float32 is solved in single precision, and all else in double.
        preset: "default" solves the convex problem at any scale of the data. "paper" is Algorithm 1 of the LSTT paper,
            whose constants suit grey levels of 0 to 255. The keywords change it.
        weights: Scale the cost of each entry of the sparse part. They broadcast to the shape of x.
        missing: Where this is true x is ignored, the low-rank part is filled in and the sparse part is zero.
        threads: By default, all cores.

    Returns:
        Both parts, and how the solver ended.
    """
    return _solve(as_floats(x, "x", (3,)), preset, weights, missing, threads, options)


@shows(_KEYWORDS)
def matrix_rpca(
    x: ArrayLike,
    *,
    preset: str = "default",
    weights: ArrayLike | None = None,
    missing: ArrayLike | None = None,
    threads: int | None = None,
    **options: Unpack[RpcaOptions],
) -> RpcaResult:
    """`tensor_rpca` for a matrix. By default this is principal component pursuit.

    Args:
        x: A matrix.
        preset: "default" or "paper".
        weights: Scale the cost of each entry of the sparse part. They broadcast to the shape of x.
        missing: Where this is true x is ignored, the low-rank part is filled in and the sparse part is zero.
        threads: By default, all cores.

    Returns:
        Both parts, and how the solver ended.

    Example:
        >>> import numpy as np, sparsight
        >>> x = np.ones((30, 20))
        >>> x[4, 7] = 9
        >>> round(float(sparsight.matrix_rpca(x).sparse[4, 7]), 3)
        8.0
    """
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
    is_plain = not np.ma.is_masked(missing) and (missing is None or np.isin(missing, (0, 1)).all())
    require(is_plain, "missing must hold truth values; of a masked array, give its .mask")
    absent = _by_entry(missing, "missing", x.shape, np.bool_)
    if absent is not None and preset == "default":
        weight = options.get("sparsity_weight")
        suited = _for_seen_share(1 - float(absent.mean()) or 1, absent.shape)
        options = suited | options | {"sparsity_weight": suited["sparsity_weight"] if weight is None else weight}
    return RpcaResult(
        *core.solve_rpca(
            np.atleast_3d(x),
            _by_entry(weights, "weights", x.shape, x.dtype),
            absent,
            _core_options(preset, options),
            min(resolve_threads(threads), 1 + x.size // _ENTRIES_A_THREAD),
        )
    )


def _for_seen_share(share: float, shape: tuple[int, ...]) -> RpcaOptions:
    """Lambda is that of Candes et al. for matrix completion. A fast penalty would freeze the gaps unfilled."""
    rho = 1 + max((core.RpcaOptions().rho - 1) * share**2.5, _SLOWEST_GROWTH)
    return {"sparsity_weight": (share * max(shape[:2]) * shape[2]) ** -0.5, "rho": rho}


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
        if name == "sign":
            require_choice(name, value, core.Sign.__members__)
            value = core.Sign.__members__[str(value)]
        try:
            setattr(resolved, name, value)
        except TypeError:
            raise TypeError(f"{name} cannot be {value!r}") from None
    return resolved
