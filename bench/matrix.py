"""Times `matrix_rpca` beside pyrpca on 200 frames of `highway`, a 76,800 x 200 matrix, to the same residual."""

import harness

# isort: split
import cv2
import numpy as np
from pyrpca import rpca_pcp_ialm

import sparsight

_TOLERANCE = 1e-7  # pyrpca's default.


def main() -> None:
    paths = sorted((harness.data_folder() / "video/cdnet/baseline/highway/input").iterdir())[800:1000]
    x = np.array([cv2.imread(str(path), cv2.IMREAD_GRAYSCALE).ravel() for path in paths], float).T
    parts = {}

    def ours(threads: int) -> None:
        result = sparsight.matrix_rpca(x, tolerance=_TOLERANCE, threads=threads)
        parts[threads] = result.low_rank, result.sparse

    def theirs() -> None:
        parts["peer"] = rpca_pcp_ialm(x, len(x) ** -0.5, tol=_TOLERANCE, verbose=False)

    harness.print_machine()
    jobs = {"pyrpca": theirs, "matrix_rpca, 1 thread": lambda: ours(1), "matrix_rpca, 2 threads": lambda: ours(2)}
    seconds = harness.best_times(jobs, rounds=2)
    residuals = (np.linalg.norm(x - sum(each)) / np.linalg.norm(x) for each in parts.values())
    harness.print_table(
        ["76,800 x 200, float64", "Seconds", "Residual", "Times pyrpca"],
        (
            [name, f"{t:.1f}", f"{residual:.1e}", f"{seconds['pyrpca'] / t:.1f}"]
            for (name, t), residual in zip(seconds.items(), residuals, strict=True)
        ),
    )


if __name__ == "__main__":
    main()
