"""What the Python benchmarks share. Import it before NumPy: it gives each side one thread and the best BLAS kernels."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(variable, None)
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package is compiled once, and so must a checkout be.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")
# The plain NumPy references, which are the baselines, live with the tests.
TESTS = str(Path(__file__).parents[1] / "tests")
sys.path.append(TESTS)


def data_folder() -> Path:
    if "SPARSIGHT_DATA" not in os.environ:
        sys.exit("this benchmark needs the labelled footage; set SPARSIGHT_DATA to its folder")
    return Path(os.environ["SPARSIGHT_DATA"])


def best_times(jobs: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """In seconds. The jobs take turns, so that a slow spell of the machine hits them all."""
    best = dict.fromkeys(jobs, float("inf"))
    for _ in range(rounds):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            best[name] = min(best[name], time.perf_counter() - start)
    return best


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, as the docs hold it."""
    for row in (header, ["---"] * len(header)):
        print("|", " | ".join(row), "|")
    for cells in rows:
        print(
            "|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True
        )
    print()


def print_machine() -> None:
    import numpy  # noqa: F401 - loads the BLAS that is reported.
    from threadpoolctl import threadpool_info

    import sparsight

    kernels = {pool["architecture"] for pool in threadpool_info() if "numpy" in pool["filepath"]}
    print(f"{sparsight.build_info()}; NumPy's BLAS kernels: {', '.join(kernels)}\n")


def compare_processes(commands: Mapping[str, Sequence[object]], frames: int, rounds: int = 3) -> None:
    """Each command gets an empty folder as its last argument. The first is the baseline."""
    with tempfile.TemporaryDirectory() as scratch:

        def run(command: Sequence[object]) -> None:
            subprocess.run([*map(str, command), tempfile.mkdtemp(dir=scratch)], check=True, stdout=subprocess.DEVNULL)

        seconds = best_times({name: partial(run, command) for name, command in commands.items()}, rounds)
    baseline = next(iter(seconds.values()))
    print_table(
        ["Whole process", "Seconds", "Frames a second", "Times the first"],
        ([name, f"{t:.2f}", round(frames / t), f"{baseline / t:.1f}"] for name, t in seconds.items()),
    )
