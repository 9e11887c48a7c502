"""Times whole `sparsight segment` processes beside OpenCV's GSOC reading the same files and writing its masks."""

import harness

# isort: split
import argparse
import sys
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", help="the Python of an environment that has opencv-contrib-python-headless")
    peer = parser.parse_args().peer
    frames = harness.data_folder() / "video/cdnet/baseline/highway/input"
    ours = [sys.executable, "-m", "sparsight", "segment", frames, "--threads"]
    harness.print_machine()
    harness.compare_processes(
        {
            "GSOC": [peer, Path(__file__).with_name("gsoc.py"), frames],
            "segment, 1 thread": [*ours, 1, "-o"],
            "segment, 2 threads": [*ours, 2, "-o"],
        },
        len(list(frames.iterdir())),
    )


if __name__ == "__main__":
    main()
