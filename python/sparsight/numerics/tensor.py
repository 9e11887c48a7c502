"""Tensor algebra under the t-product. Arrays are (n, L, r), and tubes run along the last axis."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sparsight._native import core
from sparsight.base.arrays import Array, Floats, as_floats
from sparsight.base.errors import require
from sparsight.base.threads import resolve_threads


class TSvd(NamedTuple):
    """x = u * s * v' under the t-product, with k = min(n, L)."""

    u: Floats  # (n, k, r)
    s: Floats  # (k, k, r), each frontal slice diagonal
    v: Floats  # (L, k, r)


def tube_transform(x: ArrayLike, *, threads: int | None = None) -> Array:
    """The unnormalised Fourier transform along the tubes.

    Args:
        x: An (n, L, r) tensor.
        threads: By default, all cores.

    Returns:
        The r // 2 + 1 distinct slices, as `numpy.fft.rfft(x, axis=2)` gives them.
    """
    packed = core.transform_tubes(as_floats(x, "x", (3,)), False, resolve_threads(threads))
    slices = packed.shape[2]
    spectrum = np.zeros((*packed.shape[:2], slices // 2 + 1), np.result_type(packed, np.complex64))
    spectrum.real[..., 0] = packed[..., 0]
    spectrum.real[..., 1:] = packed[..., 1::2]
    spectrum.imag[..., 1 : (slices + 1) // 2] = packed[..., 2::2]
    return spectrum


def inverse_tube_transform(spectrum: ArrayLike, slices: int, *, threads: int | None = None) -> Floats:
    """Undoes `tube_transform`.

    Args:
        spectrum: The distinct Fourier slices.
        slices: The number r of frontal slices.
        threads: By default, all cores.

    Returns:
        The real (n, L, r) tensor.
    """
    spectrum = np.asarray(spectrum)
    real = as_floats(spectrum.real, "spectrum", (3,))
    require(slices >= 1 and real.shape[2] == slices // 2 + 1, f"{real.shape[2]} Fourier slices cannot give {slices}")
    packed = np.empty((*real.shape[:2], slices), real.dtype)
    packed[..., 0] = real[..., 0]
    packed[..., 1::2] = real[..., 1:]
    packed[..., 2::2] = spectrum.imag[..., 1 : (slices + 1) // 2]
    return core.transform_tubes(packed, True, resolve_threads(threads))


def t_product(a: ArrayLike, b: ArrayLike, *, threads: int | None = None) -> Floats:
    """The t-product: a matrix product in each Fourier slice.

    Args:
        a: (n, k, r).
        b: (k, L, r).
        threads: By default, all cores.

    Returns:
        An (n, L, r) tensor.
    """
    a, b = as_floats(a, "a", (3,)), as_floats(b, "b", (3,))
    require(a.shape[1:] == b.shape[::2], f"shapes {a.shape} and {b.shape} are not (n, k, r) and (k, L, r)")
    left, right = (np.moveaxis(tube_transform(factor, threads=threads), 2, 0).copy() for factor in (a, b))
    return inverse_tube_transform(np.moveaxis(left @ right, 0, 2), a.shape[2], threads=threads)


def t_transpose(x: ArrayLike) -> Floats:
    """Transposes each frontal slice and reverses the order of all but the first.

    Args:
        x: An (n, L, r) tensor.

    Returns:
        An (L, n, r) tensor.
    """
    return np.roll(as_floats(x, "x", (3,)).transpose(1, 0, 2)[..., ::-1], 1, axis=2)


def t_svd(x: ArrayLike, *, threads: int | None = None) -> TSvd:
    """The thin tensor singular value decomposition.

    Args:
        x: An (n, L, r) tensor.
        threads: By default, all cores.

    Returns:
        `u`, `s` and `v`, with x = u * s * v' under the t-product.
    """
    u, tubes, v = core.t_svd(as_floats(x, "x", (3,)), resolve_threads(threads))
    return TSvd(u, tubes * np.eye(len(tubes), dtype=tubes.dtype)[..., None], v)


def partial_tubal_nuclear_norm(x: ArrayLike, protected_rank: int = 0, *, threads: int | None = None) -> float:
    """LSTT's Eq. 6.

    Args:
        x: A matrix, or an (n, L, r) tensor.
        protected_rank: How many of the largest singular values of each Fourier slice are left out.
        threads: By default, all cores.

    Returns:
        The sum of the others, over all r slices.
    """
    return core.partial_nuclear_norm(np.atleast_3d(as_floats(x, "x", (2, 3))), protected_rank, resolve_threads(threads))


def psvt(x: ArrayLike, threshold: float, protected_rank: int = 0, *, threads: int | None = None) -> Floats:
    """Partial singular value thresholding of a matrix, or of each Fourier slice of a tensor (LSTT Eq. 13).

    Args:
        x: A matrix, or an (n, L, r) tensor.
        threshold: What is taken off each singular value.
        protected_rank: How many of the largest stay as they are.
        threads: By default, all cores.

    Returns:
        An array of the shape of x.
    """
    x = as_floats(x, "x", (2, 3))
    result = core.psvt(np.atleast_3d(x), threshold, protected_rank, resolve_threads(threads))
    return result if x.ndim == 3 else result[..., 0]
