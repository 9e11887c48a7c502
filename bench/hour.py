"""A generated hour of 640x512 video, as sixty files of a minute, through one job to the page."""

import harness

# isort: split
import argparse
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from sparsight.io.encoding import VideoWriter
from sparsight.scenes import PointTarget, Scene, SolidObject

_A_MINUTE, _CROSSINGS = 1800, 6


def write_minute(path: Path, job: str) -> None:
    paths = [((-20, 60 + 70 * turn), (4, 0.2), 40 + 290 * turn, 210 + 290 * turn) for turn in range(_CROSSINGS)]
    movers = {
        "detect": {"targets": [PointTarget(*each) for each in paths]},
        "segment": {"objects": [SolidObject(*each, colour=(230,) * 3) for each in paths]},
    }
    with closing(VideoWriter(path, 30)) as video:
        for frame in Scene(_A_MINUTE, (512, 640), texture=12, **movers[job]):
            video.write(np.dstack([frame] * 3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["detect", "segment"])
    parser.add_argument("--minutes", type=int, default=60)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_minute(folder / "0.mp4", arguments.job)
        for minute in range(1, arguments.minutes):
            (folder / f"{minute}.mp4").hardlink_to(folder / "0.mp4")
        options = ["--line", "320,0,320,511", "--report", *["--no-masks"] * (arguments.job == "segment")]
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "sparsight", arguments.job, folder, "-o", folder / "out", *options], check=True
        )
        seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
        page = (folder / "out/report.html").stat().st_size
    row = [arguments.minutes, _CROSSINGS * arguments.minutes, round(seconds), round(peak / 1e3), round(page / 1e6, 1)]
    harness.print_table(["Minutes", "True crossings", "Seconds", "Peak MB", "Page MB"], [row])


if __name__ == "__main__":
    main()
