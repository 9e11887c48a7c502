"""Every table of docs/results.md, in its order."""

import harness

# isort: split
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent


def commands(data: Path, scratch: str) -> list[list[object]]:
    def compare(folder: str, *options: object) -> list[object]:
        return [
            "-m",
            "sparsight",
            "compare",
            data / folder,
            "-o",
            tempfile.mkdtemp(dir=scratch),
            "--threads",
            1,
            *options,
        ]

    return [
        [HERE / "detect_accuracy.py", "--plot", HERE.parent / "docs/spots.svg"],
        [HERE / "detect_accuracy.py", "--parts"],
        [HERE / "live_accuracy.py"],
        compare("infrared"),
        compare("infrared", "--methods", "ipi,mslstipt", "--every", 30),
        compare("infrared/sirst", "--methods", "ipi"),
        compare("wild/flying", "--methods", "default,tophat,mpcm,stlcf", "--every", 5),
        [HERE / "lstt_tables.py", "--slow-every", 24],
        [HERE / "segment_accuracy.py"],
        [HERE / "segment_accuracy.py", "--paper"],
        compare("video", "--every", 5, "--methods", "default,paper,godec,mog2,knn"),
        *(
            compare(folder, "--every", 5, "--methods", "default,godec,mog2,knn")
            for folder in ("wild/fixed", "wild/short", "wild/moving")
        ),
        [HERE / "subtractors.py"],
        [HERE / "segment_accuracy.py", "--parts"],
        [HERE / "segment_accuracy.py", "--paper", "--parts"],
        [HERE / "counting.py"],
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for command in commands(harness.data_folder(), scratch):
            print("#", *command, end="\n\n", flush=True)
            subprocess.run([sys.executable, *map(str, command)], check=True)
