"""Times `tensor_rpca` under the paper preset beside the plain NumPy reference, on real bands."""

import harness

# isort: split
import argparse
from pathlib import Path

import numpy as np

import sparsight
from footage import real_bands
from reference.lstt import algorithm_1
from sparsight.base.arrays import Floats
from sparsight.base.threads import Workers

CLIPS = ("hui06_0000", "hui13_0000", "hui17_0000", "hui22_0000")


def solve_all(bands: list[Floats], across: int, within: int) -> None:
    with Workers(across) as workers:
        workers.run(lambda band: sparsight.tensor_rpca(band, preset="paper", threads=within), bands)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--save-bands", type=Path, help="also write the bands for bench_solver")
    path = parser.parse_args().save_bands
    singles = [band for clip in CLIPS for band in real_bands(harness.data_folder() / "infrared/hui" / clip, 30)]
    doubles = [band.astype(float) for band in singles]
    if path:
        path.write_bytes(b"".join(np.array(band.shape, np.int64).tobytes() + band.tobytes() for band in singles))
    harness.print_machine()
    seconds = harness.best_times(
        {
            "NumPy reference, float64": lambda: [algorithm_1(band) for band in doubles],
            "float64, 1 thread": lambda: solve_all(doubles, 1, 1),
            "float32, 1 thread": lambda: solve_all(singles, 1, 1),
            "float32, 2 threads in each band": lambda: solve_all(singles, 1, 2),
            "float32, 2 threads across bands": lambda: solve_all(singles, 2, 1),
        },
        rounds=5,
    )
    reference, single = seconds["NumPy reference, float64"], seconds["float32, 1 thread"]
    harness.print_table(
        [f"{len(singles)} real bands", "ms a band", "times the reference", "times one thread"],
        (
            [name, f"{1e3 * t / len(singles):.1f}", f"{reference / t:.1f}", f"{single / t:.2f}" * ("threads" in name)]
            for name, t in seconds.items()
        ),
    )


if __name__ == "__main__":
    main()
