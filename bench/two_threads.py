"""Each job on two threads against one, beside what two independent processes gain on this machine."""

import harness

# isort: split
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from against_loop import CASES, write_video


def run(arguments: list[object], threads: int, processes: int) -> None:
    command = [sys.executable, "-m", "sparsight", *map(str, arguments), "--threads", str(threads), "-o"]
    with tempfile.TemporaryDirectory() as scratch:
        started = [subprocess.Popen([*command, f"{scratch}/{n}"], stdout=subprocess.DEVNULL) for n in range(processes)]
        if any([process.wait() for process in started]):  # noqa: C419 - all must end before the folder goes.
            sys.exit(f"{command} failed")


def row(name: str, arguments: list[object]) -> list[str]:
    jobs = {str(case): partial(run, arguments, *case) for case in ((1, 1), (2, 1), (1, 2))}
    one, two, both = harness.best_times(jobs, rounds=2).values()
    return [name, *(f"{value:.2f}" for value in (one, two, one / two, 2 * one / both))]


def main() -> None:
    hui = harness.data_folder() / "infrared/hui/hui06_0000/frames"
    cases = {
        "detect, hui06_0000": ["detect", hui],
        "detect --preset paper, hui06_0000": ["detect", hui, "--preset", "paper"],
        "segment, highway": ["segment", harness.data_folder() / "video/cdnet/baseline/highway/input"],
    }
    with tempfile.TemporaryDirectory() as scratch:
        for job, footage, size in CASES[::2]:
            write_video(path := Path(scratch) / f"{job}.mp4", footage, size)
            cases[f"{job}, {size[0]}x{size[1]} H.264"] = [job, path, *["--no-masks", "--objects"] * (job == "segment")]
        header = ["Whole process", "1 thread, s", "2 threads, s", "Gain", "Gain of 2 processes"]
        harness.print_table(header, (row(*case) for case in cases.items()))


if __name__ == "__main__":
    main()
