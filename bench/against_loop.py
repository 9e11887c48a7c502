"""Whole processes, from an H.264 file of real footage to tracks on one thread, beside OpenCV's MOG2 loop."""

import harness

# isort: split
import subprocess
import sys
import tempfile
from contextlib import closing
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import cv2

import sparsight
from sparsight.io.encoding import VideoWriter

_FRAMES = 600
_DRONE, _PEOPLE = "infrared/halmstad/drone_151/video.mp4", "wild/crowds/people/video.mp4"
CASES = [
    ("detect", _DRONE, (640, 512)),
    ("detect", _DRONE, (1920, 1080)),
    ("segment", _PEOPLE, (768, 576)),
    ("segment", _PEOPLE, (1920, 1080)),
]
_DECODE = """import av, sys
with av.open(sys.argv[1]) as file:
    file.streams.video[0].cctx.thread_count = 1
    sum(1 for _ in file.decode(video=0))"""


def write_video(path: Path, footage: str, size: tuple[int, int], count: int = _FRAMES) -> None:
    """The footage at that size, played forwards and backwards in turn."""
    frames = [frame.pixels for frame in sparsight.open_frames(harness.data_folder() / footage)]
    with closing(VideoWriter(path, 30)) as video:
        for pixels in islice(cycle(frames + frames[-2:0:-1]), count):
            video.write(cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC))


def row(job: str, footage: str, size: tuple[int, int], scratch: Path) -> list[object]:
    write_video(video := scratch / "video.mp4", footage, size)
    ours = ["-m", "sparsight", job, video, "-o", scratch / job, "--overwrite", "--threads", "1"]
    commands = {
        "loop": [Path(__file__).with_name("mog2_loop.py"), video, "grey" if job == "detect" else "colour"],
        "ours": ours + ["--no-masks", "--objects"] * (job == "segment"),
        "decoding": ["-c", _DECODE, video],
    }
    run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)
    jobs = {name: partial(run, [sys.executable, *command]) for name, command in commands.items()}
    loop, own, decoding = harness.best_times(jobs, rounds=2 if size[0] < 1000 else 1).values()
    rates = round(_FRAMES / own), round(_FRAMES / loop)
    return [f"`{job}`, {size[0]} × {size[1]}", f"{loop / own:.2f}", *rates, f"{decoding / own:.0%}"]  # noqa: RUF001


if __name__ == "__main__":
    harness.print_machine()
    with tempfile.TemporaryDirectory() as folder:
        header = ["Whole process", "Times the loop", "Our frames a second", "The loop's", "Decoding alone, of our time"]
        harness.print_table(header, (row(*case, Path(folder)) for case in CASES))
