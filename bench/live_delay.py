"""From a frame's arrival in a pipe to its line, for both jobs at 640 x 512 and 30 frames a second."""

import harness

# isort: split
import json
import subprocess
import sys
import threading
import time

import numpy as np

from footage import grey_frames
from sparsight.base.arrays import Array
from sparsight.scenes import PointTarget, Scene, SolidObject

FPS, FRAMES, WARM_S = 30, 600, 3


def delays(job: str, frames: list[Array]) -> list[object]:
    command, sent, seconds = [sys.executable, "-m", "sparsight", "watch", job, "-"], {}, {}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:

        def feed() -> None:
            with run.stdin as pipe:
                pipe.write(b"YUV4MPEG2 W640 H512 F%d:1 Cmono\n" % FPS)
                start = time.perf_counter() + WARM_S
                for index, frame in enumerate(frames):
                    # From when it is due, so that a full pipe counts as delay.
                    sent[index] = start + index / FPS
                    time.sleep(max(sent[index] - time.perf_counter(), 0))
                    pipe.write(b"FRAME\n" + frame.tobytes())
                    pipe.flush()

        threading.Thread(target=feed).start()
        for event in map(json.loads, run.stdout):
            if event["event"] in ("start", "update"):
                seconds[event["frame"]] = time.perf_counter() - sent[event["frame"]]
    return [len(seconds), *(round(1000 * each) for each in np.percentile(list(seconds.values()), [50, 99, 100]))]


if __name__ == "__main__":
    points = [PointTarget((5, 60 + 70 * n), (4, 0.3), 100 * n) for n in range(6)]
    solids = [SolidObject((-20, 60 + 70 * n), (4, 0.3), 100 * n) for n in range(6)]
    turret = harness.data_folder() / "wild/turret"
    footage = {
        ("detect", "generated, fixed camera"): lambda: list(Scene(FRAMES, (512, 640), targets=points)),
        **{
            ("detect", clip.name): lambda clip=clip: [f.pixels for f in grey_frames(clip)]
            for clip in sorted(turret.iterdir())
        },
        ("segment", "generated, fixed camera"): lambda: list(Scene(FRAMES, (512, 640), objects=solids)),
    }
    rows = ([*key, *delays(key[0], frames())] for key, frames in footage.items())
    harness.print_table(["Job", "Footage", "Frames with a line", "Median, ms", "99th percentile", "Most"], rows)
