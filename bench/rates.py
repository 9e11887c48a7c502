"""Frames a second on one core: `watch` at 1080p, and `segment` under a camera that roams."""

import harness

# isort: split
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from against_loop import CASES, write_video

_FRAMES = 200
_SPARSIGHT = [sys.executable, "-m", "sparsight"]


def watching(job: str, footage: str, size: tuple[int, int], scratch: Path) -> list[object]:
    """A pipe is never skipped, so it is taken as fast as can be."""
    write_video(scratch / "video.mp4", footage, size, _FRAMES)
    remux = ["ffmpeg", "-v", "error", "-i", scratch / "video.mp4", "-c", "copy", "-f", "matroska", "-"]
    stream, start = subprocess.run(remux, capture_output=True, check=True).stdout, time.perf_counter()
    subprocess.run([*_SPARSIGHT, "watch", job, "-"], input=stream, stdout=subprocess.DEVNULL, check=True)
    return [f"`watch {job}`, {size[0]}x{size[1]}", f"{_FRAMES / (time.perf_counter() - start):.1f}", ""]


def roaming(clip: str, scratch: Path) -> list[object]:
    video, start = harness.data_folder() / "wild/moving" / clip / "video.mp4", time.perf_counter()
    subprocess.run([*_SPARSIGHT, "segment", video, "-o", scratch / clip], stdout=subprocess.DEVNULL, check=True)
    seconds, run = time.perf_counter() - start, json.loads((scratch / clip / "run.json").read_text())
    name = f"`segment`, `{clip}`, {run['width']}x{run['height']}"
    return [name, f"{run['frames'] / seconds:.1f}", f"{run['timings']['flow'] / seconds:.0%}"]


if __name__ == "__main__":
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as folder:
        rows = [watching(*case, Path(folder)) for case in CASES]
        rows += [roaming(clip, Path(folder)) for clip in ("parkour", "soapbox")]
    harness.print_table(["Whole process", "Frames a second", "Share of the stage that works by optical flow"], rows)
