"""Parts, resuming, batches, forks, threads and memory."""

import csv
import json
import multiprocessing
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import cv2
import numpy as np
import pytest

import sparsight
from sparsight.io.images import encode_png
from sparsight.scenes import PointTarget, Scene, SolidObject

SCENE = Scene(
    1200,
    (48, 96),
    targets=[PointTarget((4, 12), (0.4, 0), 90 + 300 * turn, 300 + 300 * turn) for turn in range(4)],
    objects=[SolidObject((-12, 34), (1, 0), 140, size=(16, 14))],
    texture=8,
)
OPTIONS = "--part", 200, "--line", "50,0,50,20"


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    path = tmp_path_factory.mktemp("long") / "long.npy"
    np.save(path, list(SCENE))
    return path


@pytest.fixture(scope="module")
def unbroken(recording, cli):
    cli("detect", recording, "-o", recording.with_name("unbroken"), *OPTIONS)
    return contents(recording.with_name("unbroken"))


def contents(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and path.name != "run.json"
    }


@contextmanager
def running(*command):
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("waited a minute")


def test_tracks_are_unbroken_across_parts(unbroken):
    tracks = [row for row in csv.DictReader(unbroken["tracks.csv"].decode().splitlines()) if float(row["first_y"]) < 20]
    assert [(int(row["first_frame"]), int(row["last_frame"])) for row in tracks] == [
        (90, 300),
        (390, 600),
        (690, 900),
        (990, 1199),
    ]
    assert len(unbroken["crossings.csv"].splitlines()) == 5
    assert len(unbroken["frames.csv"].splitlines()) == 1201


def test_segment_in_parts(recording, tmp_path):
    record = sparsight.segment_to_folder(
        recording, tmp_path, part=200, end="600f", lines=["50,20,50,47"], background=True, min_area=50
    )
    assert (record["frames"], record["tracks"], record["counts"]["line 1 right"]) == (600, 1, 1)
    assert len(list((tmp_path / "masks").iterdir())) == 600


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_broken_run_resumes_to_the_same_result(cli, recording, unbroken, tmp_path, how):
    arguments = "detect", recording, "-o", tmp_path, *OPTIONS
    with running(sys.executable, "-m", "sparsight", *arguments) as process:
        wait_for((first := tmp_path / ".sparsight-parts/0000/run.json").exists)
        process.send_signal(how)
        assert process.wait() != 0
    assert [path.name for path in tmp_path.iterdir() if not path.name.startswith(".")] == []
    assert "--resume" in cli(*arguments, fails=True)
    assert "other input or options" in cli(*arguments, "--resume", "--sensitivity", 2, fails=True)
    first.write_text(first.read_text().replace('"warnings": []', '"warnings": ["from before"]'))
    cli(*arguments, "--resume")
    assert contents(tmp_path) == unbroken
    assert "from before" in (tmp_path / "run.json").read_text()


def test_one_bad_recording_does_not_stop_a_batch(cli, recording, unbroken, tmp_path):
    (tmp_path / "=bad.mp4").write_text("no video")
    assert "1 of 2 recordings failed" in cli(
        "batch", "detect", tmp_path / "=bad.mp4", recording, "-o", tmp_path / "out", *OPTIONS, fails=True
    )
    bad, good = csv.DictReader((tmp_path / "out/batch.csv").read_text().splitlines())
    assert (bad["folder"], bad["status"]) == ("'=bad", "failed")
    assert (good["status"], good["frames"], good["crossings"]) == ("done", "1200", "4")
    assert contents(tmp_path / "out/long") == unbroken


def test_dask_with_a_worker_killed_half_way(recording, unbroken, tmp_path):
    dask, address_file = Path(sys.executable).with_name("dask"), tmp_path / "scheduler.json"
    common = (
        "--scheduler-file",
        address_file,
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    )
    with ExitStack() as stack:
        stack.enter_context(running(dask, "scheduler", "--port", 0, *common))
        wait_for(lambda: address_file.exists() and address_file.read_text().endswith("}"))
        workers = [
            stack.enter_context(running(dask, "worker", "--no-nanny", "--nthreads", 1, *common)) for _ in range(2)
        ]
        address = json.loads(address_file.read_text())["address"]
        command = "batch", "detect", recording, "-o", tmp_path / "out", "--scheduler", address, *OPTIONS
        client = stack.enter_context(running(sys.executable, "-m", "sparsight", *command))
        parts = tmp_path / "out/long/.sparsight-parts"
        wait_for(
            lambda: len(list(parts.glob("*/run.json"))) >= 2 and len(list(parts.glob("*/.sparsight-unfinished"))) == 2
        )
        workers[0].kill()
        assert client.wait(120) == 0
    assert contents(tmp_path / "out/long") == unbroken


def both_jobs(frames):
    return sparsight.detect(frames, threads=2).detections, sparsight.segment(frames, threads=2).objects


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_forks_and_python_threads(recording):
    frames = np.load(recording)[100:220]
    expected = both_jobs(frames)
    assert all(expected)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(both_jobs, [frames] * 3)) == [expected] * 3
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(both_jobs, [frames] * 2).get(60) == [expected] * 2


def peak_bytes(job, frames, tmp_path, *options):
    """Of the command, with these frames or this folder as its input."""
    code = "import sys, atexit; from sparsight.cli import main\n"
    code += "atexit.register(lambda: print(open('/proc/self/status').read())); main()"
    if not isinstance(frames, Path):
        np.save(tmp_path / "stack.npy", frames)
        frames = tmp_path / "stack.npy"
    command = [sys.executable, "-c", code, job, frames, "-o", tmp_path / "out", "--overwrite", *options]
    status = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return 1024 * int(status.split("VmHWM:")[1].split()[0])


@pytest.mark.slow
@pytest.mark.parametrize("job", ["detect", "segment"])
def test_memory_does_not_grow_with_the_frames(job, tmp_path):
    frames = np.tile(list(Scene(200, (192, 256), targets=SCENE.targets, objects=SCENE.objects)), (30, 1, 1))
    assert peak_bytes(job, frames, tmp_path) < 1.25 * peak_bytes(job, frames[:600], tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("job", "limit", "options"),
    [("detect", 2, []), ("detect", 2, ["--preset", "paper"]), ("segment", 2, []), ("segment", 1.2, [])],
)
def test_full_hd_stays_within_the_limit(job, limit, options, tmp_path):
    ground = Scene(shape=(1200, 2100), colour=job == "segment").render(0)
    frames = np.array([np.roll(ground, (index // 2, index), (0, 1))[:1080, :1920] for index in range(170)])
    assert (
        peak_bytes(
            job, frames if job == "segment" else frames * np.uint16(60), tmp_path, "--memory", str(limit), *options
        )
        < limit * 1e9
    )


@pytest.mark.slow
def test_memory_does_not_grow_with_a_folder_of_images(tmp_path):
    peaks, images = [], list(map(encode_png, Scene(200, (240, 320), objects=SCENE.objects, colour=True)))
    for count in (600, 6000):
        (tmp_path / f"{count}").mkdir()
        for index in range(count):
            (tmp_path / f"{count}/{index}.png").write_bytes(images[index % 200])
        peaks.append(peak_bytes("segment", tmp_path / f"{count}", tmp_path))
    assert peaks[1] < 1.25 * peaks[0]


@pytest.mark.slow
@pytest.mark.parametrize("options", [["detect", "--scores", "--masks"], ["segment", "--no-masks"]])
def test_4k_stays_within_the_default_limit(options, tmp_path):
    ground = cv2.resize(Scene(shape=(540, 960), colour=options[0] == "segment").render(0), (3840, 2160))
    frames = np.array([np.roll(ground, index % 3, 1) + np.uint8(index % 2) for index in range(40)])
    assert peak_bytes(options[0], frames, tmp_path, *options[1:]) < 2e9
