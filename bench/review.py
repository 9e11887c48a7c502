"""How quickly a review answers, on an hour of video with 10,000 tracks."""

import harness

# isort: split
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.request import Request, urlopen

import av
import numpy as np

import sparsight
from sparsight.scenes import Scene

FRAMES, TRACKS, LENGTH, LOOP = 108_000, 10_000, 100, 250


def write_hour(folder: Path) -> None:
    """One group of pictures over and over, and a result whose rows are made up to fill it."""
    with av.open(folder / "loop.mp4", "w") as file:
        stream = file.add_stream("h264", 30, {"x264-params": f"keyint={LOOP}"}, width=640, height=512)
        for pixels in Scene(LOOP, (512, 640)):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "gray")))
        file.mux(stream.encode())
    with av.open(folder / "hour.mp4", "w") as file:
        for turn in range(FRAMES // LOOP):
            with av.open(folder / "loop.mp4") as loop:
                own = file.streams[0] if turn else file.add_stream_from_template(loop.streams[0])
                for packet in (each for each in loop.demux() if each.size):
                    shift = round(turn * LOOP / 30 / packet.time_base)
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, own
                    file.mux(packet)
    result = sparsight.detect_to_folder(folder / "hour.mp4", folder / "out", end="20f", lines=["320,0,320,511"])
    (folder / "out/run.json").write_text(json.dumps(dict(result) | {"reading": {}}))
    random, steps = np.random.default_rng(0), np.arange(LENGTH)
    starts, heights = np.sort(random.integers(0, FRAMES - LENGTH, TRACKS)), random.uniform(10, 500, TRACKS)
    rows = sorted(
        (start + t, 20 + 6 * t, y, n)
        for n, (start, y) in enumerate(zip(starts, heights, strict=True), 1)
        for t in steps
    )
    tables = {
        "detections": (
            f"{t},h,{x},{y:.2f},9,5,{n},0,1,{t / 30:.3f},{x - 2},{y - 2:.0f},5,5,0.9\n" for t, x, y, n in rows
        ),
        "frames": (f"{t},h,{t / 30:.3f},640,512,none,1,1,0,0,0,1,0,0,0,1\n" for t in range(FRAMES)),
    }
    for name, lines in tables.items():
        path = folder / f"out/{name}.csv"
        path.write_text(path.read_text().partition("\n")[0] + "\n" + "".join(lines))


def timings(result: Path) -> dict[str, float]:
    start = time.perf_counter()
    command = [sys.executable, "-m", "sparsight", "review", result, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        address = re.search(r"http\S+", server.stdout.readline())[0]
        seconds = {"Open the result": time.perf_counter() - start}

        def timed(name: str, path: str, edit: dict[str, object] | None = None) -> bytes:
            start, body = time.perf_counter(), edit and json.dumps(edit).encode()
            reply = urlopen(Request(address + path, body, {"Content-Type": "application/json"})).read()
            seconds[name] = time.perf_counter() - start
            return reply

        gate = {"key": "k", "name": "door", "kind": "line", "points": [200, 0, 210, 511]}
        timed("Draw a line", "edit", {"action": "draw", "gate": gate})
        card = json.loads(timed("List its crossings", "crossings/0?gate=k&order=doubt"))["cards"][0]
        timed("Reject one", "edit", card | {"action": "reject", "gate": gate})
        time.sleep(0.8)
        timed("The same while the tables are written", "edit", card | {"action": "accept", "gate": gate})
        timed("Join two tracks", "edit", {"action": "join", "track": 5, "other": 90})
        time.sleep(4)
        timed("Jump to a frame", "frame/80125")
        timed("Step to the next", "frame/80126")
        timed("The boxes of 100 frames", "stretch/80100/100")
        timed("The line's pixels in 100 frames", "slit/80100/100?gate=k")
        timed("List what was set aside", "aside/0?gate=k")
        server.terminate()
        server.communicate()
    return seconds


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_hour(Path(scratch))
        harness.print_table(["In a review", "Seconds"], timings(Path(scratch, "out")).items())
