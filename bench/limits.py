"""The main kernels' rates beside this machine's limits on one core: NumPy's large matrix product, and a large copy."""

import harness

# isort: split
from collections.abc import Callable
from functools import partial

import numpy as np

import sparsight
from sparsight._native import core
from sparsight.base.arrays import Array
from sparsight.base.threads import Workers
from sparsight.motion.geometry import resample, translation
from sparsight.numerics.over_time import temporal_median

Work = tuple[Callable[[], object], float]  # A call, and the operations or bytes that it cannot do without.


def noise(*shape: int, dtype: type = np.float32) -> Array:
    return np.random.default_rng(0).standard_normal(shape, dtype)


def product(dtype: type) -> Work:
    square = noise(2000, 2000, dtype=dtype)
    return partial(np.matmul, square, square), 2 * 2000**3


def thresholding(rows: int, cols: int, slices: int, dtype: type) -> Work:
    """Half a Gram matrix and one product for each Fourier slice; a complex one costs four real ones."""
    real = 2 - slices % 2
    x = noise(slices, cols, rows, dtype=dtype).T
    return partial(sparsight.psvt, x, 1.0, threads=1), 3 * rows * cols**2 * (real + 2 * (slices - real))


def memory_kernels() -> dict[str, Work]:
    stack, planes = noise(40, 1080, 1920), [np.abs(noise(3, 1080, 1920)) + offset for offset in (100, 101, 3)]
    spare, image = np.zeros_like(stack), stack[0].nbytes
    return {
        "copy": (partial(np.copyto, spare, stack), 2 * stack.nbytes),
        "Median of 40 frames": (partial(temporal_median, stack, 1, Workers(1)), stack.nbytes),
        "Sub-pixel shift": (partial(resample, stack[0], translation(0.3, 0.6), (1080, 1920), 0, spare[0]), 2 * image),
        "Evidence, colour": (partial(core.weigh_evidence, *planes, True, True), 10 * image),
    }


def rows_beside_first(work: dict[str, Work], unit: str) -> list[list[str]]:
    seconds = harness.best_times({name: call for name, (call, _) in work.items()}, rounds=7)
    (_, limit), *rates = ((name, work[name][1] / each / 1e9) for name, each in seconds.items())
    return [[name, f"{rate:.0f} {unit}", f"{limit:.0f} {unit}", f"{rate / limit:.0%}"] for name, rate in rates]


if __name__ == "__main__":
    harness.print_machine()
    tall = {"limit": product(np.float64), "psvt, 76,800 x 200, float64": thresholding(76_800, 200, 1, np.float64)}
    band = {"limit": product(np.float32), "psvt, 256 x 100 x 10, float32": thresholding(256, 100, 10, np.float32)}
    rows = rows_beside_first(tall, "GFLOPS") + rows_beside_first(band, "GFLOPS")
    harness.print_table(["Kernel", "Rate", "Limit", "Share"], rows + rows_beside_first(memory_kernels(), "GB/s"))
