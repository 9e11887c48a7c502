"""Live runs: from Python, from pipes and files, and from real servers that are killed half-way."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sparsight
from servers import Lines, Server, broker, free_port, program, rtsp_server, watching
from sparsight.counting.alerts import Alerts
from sparsight.counting.answers import answer
from sparsight.counting.observations import Observations, rows_from
from sparsight.io.addresses import without_secrets
from sparsight.io.frame_table import frame_row
from sparsight.io.streams import Notice, open_stream
from sparsight.motion.estimator import UNREGISTERED
from sparsight.runs.reopening import footage_of
from sparsight.scenes import Camera, PointTarget, Scene, SolidObject
from sparsight.tracking.present import Present
from test_counting import table, write_video

# Something is always in view after the first second: it enters every 40 frames, and takes 41 to pass.
TARGETS = [PointTarget((3, 20 + 25 * (n % 3)), (3, 0), 25 + 40 * n, 65 + 40 * n, peak=60) for n in range(5)]
SCENE = Scene(225, (96, 128), targets=TARGETS, texture=8)
LINE = "--line", "gate=64,0,64,95"


def y4m(frames, rate=25):
    """The header, and then each frame."""
    return [b"YUV4MPEG2 W128 H96 F%d:1 Cmono\n" % rate, *(b"FRAME\n" + frame.tobytes() for frame in frames)]


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    path = tmp_path_factory.mktemp("watch") / "film.mp4"
    write_video(path, SCENE, codec="h264", **{"x264-params": "keyint=10:bframes=0:crf=14"})
    return path


def publishing(film, *output):
    return Server("ffmpeg", "-re", "-stream_loop", -1, "-i", film, "-c", "copy", *output)


@pytest.mark.parametrize("camera", [Camera(), Camera(pan=(0.4, 0.1), shake=1)])
def test_a_detector_gives_each_target_at_once_and_soon(camera):
    scene = Scene(
        120,
        camera=camera,
        targets=[PointTarget((60, 60), (1, 0.5), peak=70), PointTarget((200, 150), (-2, 0), 60, peak=70)],
    )
    detector, reused, tracks = sparsight.LiveDetector(), np.zeros(scene.shape, np.uint8), set()
    for t, frame in enumerate(scene):
        reused[:] = frame
        found = detector.apply(reused)
        if 25 <= t < 60 or t >= 68:
            assert np.array([(each.x, each.y) for each in found]) == pytest.approx(scene.points(t), abs=1)
        tracks |= {each.track for each in found}
    assert tracks == {1, 2}


def test_a_detector_starts_afresh_after_a_cut_or_a_change_of_size():
    scenes = [Scene(50, targets=[PointTarget((60, 60), (2, 1))], seed=seed) for seed in range(2)]
    detector = sparsight.LiveDetector()
    found = [detector.apply(frame) for scene in (*scenes, replace(scenes[0], shape=(128, 200))) for frame in scene]
    assert [[each.track for each in rows] for rows in found[49::50]] == [[1], [2], [3]]


@given(st.lists(st.integers(-14, 14), min_size=2, max_size=60))
def test_live_crossings_are_those_of_a_count(steps):
    frames = [sparsight.Frame(t, "", t / 25, np.zeros((96, 128))) for t in range(len(steps))]
    rows = [
        sparsight.Detection(t, "", 64.5 + x, 40, 9, 5, 1, confidence=1) for t, x in enumerate(np.cumsum(steps).tolist())
    ]
    query = sparsight.Query(lines=["64,0,64,95"], zones=["40,10,80,70"])
    alerts = Alerts(query, (96, 128), True)
    events = [
        e
        for frame, row in zip(frames, rows, strict=True)
        for e in alerts.push(Present(frame, UNREGISTERED, [row], [], {1}))
    ]
    live = [(e["frame"], e["gate"], e["direction"]) for e in [*events, *alerts.end_all_but(set())] if "gate" in e]
    counted = answer(Observations(rows_from(rows), [frame_row(each, np.eye(3)) for each in frames]), query).crossings
    assert sorted(live) == sorted((each.frame, each.gate, each.direction) for each in counted)


def test_a_pipe_is_answered_before_it_ends_and_never_skipped(cli, tmp_path):
    parts = y4m(SCENE)
    with watching("detect", "-", "-o", tmp_path, *LINE, stdin=subprocess.PIPE) as run:
        run.process.stdin.write(b"".join(parts[:41]))
        run.process.stdin.flush()
        start = run.until("start")
        run.process.stdin.write(b"".join(parts[41:]))
        run.process.stdin.close()
        assert (run.until(None), run.process.wait()) == ("", 0)
    assert start["frame"] <= 35
    for event in run.of_kind("start", "update", "crossing", "end"):
        target = replace(TARGETS[event["track"] - 1], last=None)
        assert (event["x"], event["y"]) == pytest.approx(target.position(event["frame"]), abs=1)
        assert event["time_s"] == pytest.approx(event["frame"] / 25)
    assert [len(run.of_kind(kind)) for kind in ("start", "crossing", "end")] == [5, 5, 5]
    assert run.events[-2] == {
        "event": "stopped",
        "frames": 225,
        "skipped": 0,
        "tracks": 5,
        "counts": {"gate left": 0, "gate right": 5},
    }
    assert [int(row["frame"]) for row in table(tmp_path / "crossings.csv")] == [
        e["frame"] for e in run.of_kind("crossing")
    ]
    assert "line 1 right: 5" in cli("count", tmp_path, "--line", "12,0,12,95")  # It was passed before the alert.


def test_segment_from_a_named_pipe_with_filters(tmp_path):
    solids = [SolidObject((-15, y), (3, 0), 20, size=size) for y, size in ((25, (26, 16)), (70, (12, 8)))]
    os.mkfifo(pipe := tmp_path / "pipe")
    with watching("segment", pipe, *LINE, "--min-area", 150, "--scale", 0.1) as run:
        pipe.write_bytes(b"".join(y4m(Scene(90, (96, 128), objects=solids, texture=10))))
        run.until(None)
    assert [(e["event"], round(e["y"])) for e in run.of_kind("start", "crossing", "end")] == [
        ("start", 25),
        ("crossing", 25),
        ("end", 25),
    ]
    assert run.of_kind("update")[20]["speed_m_s"] == pytest.approx(7.5, rel=0.2)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_played_file_cleanly(film, tmp_path, how):
    with watching("detect", film, "-o", tmp_path) as run:
        run.until("start")
        run.process.send_signal(how)
        assert (run.until(None), run.process.wait()) == ("", 0)
    assert [each["event"] for each in run.events[-3:-1]] == ["end", "stopped"]
    assert len(table(tmp_path / "frames.csv")) == run.events[-2]["frames"] < 225


def test_after_a_kill_the_result_opens_with_its_clips_and_goes_on(cli, tmp_path):
    options = "detect", "-", "-o", tmp_path, *LINE, "--clips"
    with watching(*options, stdin=subprocess.PIPE) as run:
        run.process.stdin.write(b"".join(y4m(SCENE)[:161]))
        run.process.stdin.flush()
        while not any(b"\n155," in path.read_bytes() for path in tmp_path.glob("journal/*frames.csv")):
            time.sleep(0.1)
    for path in tmp_path.glob("journal/*"):
        path.write_bytes(path.read_bytes() + b"160,,12.\0\0\0")
    assert "gate right: 3" in cli("count", tmp_path, *LINE, "--report")
    [frame] = footage_of(tmp_path, sparsight.FolderResult(tmp_path)).pending_among(lambda at, _: at == 45, False)
    assert frame.load()[20, 63].mean() - SCENE.background(45)[20, 63] > 30
    assert "--resume" in cli("watch", *options, fails=True)
    with watching(*options, "--resume", stdin=subprocess.PIPE) as run:
        run.process.stdin.write(b"".join(y4m(SCENE)[:61]))
        run.process.stdin.close()
        assert run.until("start")["track"] == 5
        run.until(None)
    assert sparsight.FolderResult(tmp_path).counts["gate right"] == 4


def test_the_disk_is_bounded_and_the_latest_stays(tmp_path):
    (source := tmp_path / "film.y4m").write_bytes(b"".join(y4m(list(SCENE) * 6, rate=300)))
    events = list(sparsight.watch("detect", source, tmp_path / "out", keep=2e-4))
    assert sum(path.stat().st_size for path in (tmp_path / "out").rglob("*.csv")) < 2e5
    frames = [int(row["frame"]) for row in table(tmp_path / "out/frames.csv")]
    assert (frames[0] > 0, frames[-1], events[-1]["tracks"]) == (True, 1349, 30)


def test_an_rtsp_camera_that_drops_and_stalls_is_reconnected(cli, film, tmp_path):
    port, password, out = free_port(), "p@ss#w0rd", tmp_path / "out"
    camera = publishing(film, "-f", "rtsp", "-rtsp_transport", "tcp", f"rtsp://127.0.0.1:{port}/yard")
    with rtsp_server(tmp_path, port, password) as server, camera:
        refusal = cli("watch", "detect", f"rtsp://guard:badw0rd@127.0.0.1:{port}/yard", fails=True)
        with watching("detect", f"rtsp://guard:{quote(password)}@127.0.0.1:{port}/yard", "-o", out, *LINE) as run:
            run.until("crossing")
            server.kill()
            run.until("disconnected")
            assert len(run.of_kind("start")) == len(run.of_kind("end"))
            camera.kill()
            server.start()
            camera.start()
            run.until("connected")
            run.until("crossing")
            server.process.send_signal(signal.SIGSTOP)
            run.until("disconnected")
            run.process.terminate()
            errors = run.until(None)
    assert (run.process.returncode, "401" in refusal) == (0, True)
    for name in ("track", "frame", "time_s"):
        values = [each[name] for each in run.of_kind("start")]
        assert values == sorted(set(values))
    assert len(table(out / "crossings.csv")) == len(run.of_kind("crossing"))
    assert "w0rd" not in refusal + errors + json.dumps(run.events) + (out / "run.json").read_text()


def test_a_camera_that_outruns_its_reader_is_skipped_and_the_delay_does_not_grow(film):
    url = f"http://127.0.0.1:{free_port()}/feed"
    with publishing(film, "-f", "mpegts", "-listen", 1, url):
        stream, frames, told = open_stream(url, None), [], 0
        for item in stream.read(True, lambda: len(frames) == 20):
            if isinstance(item, Notice):
                told += item.details.get("frames", 0)
            else:
                frames.append(item)
                time.sleep(0.2)
    # The reader took four seconds, and would otherwise be less than one into the stream.
    assert frames[-1].time_s > 3
    assert frames[-1].index + 1 == 20 + stream.skipped >= 20 + told > 20


def test_a_broker_that_is_killed_does_not_stop_the_run_and_misses_no_crossing(tmp_path):
    port, parts = free_port(), y4m(SCENE)
    listener = program("mosquitto_sub"), "-h", "127.0.0.1", "-p", port, "-t", "field/east"
    url = f"mqtt://me:s3cret@127.0.0.1:{port}/field/east"
    with broker(tmp_path, port) as server, watching("detect", "-", *LINE, "--mqtt", url, stdin=subprocess.PIPE) as run:

        def feed(first, end):
            run.process.stdin.write(b"".join(parts[first:end]))
            run.process.stdin.flush()

        with Lines(*listener) as heard:
            time.sleep(0.5)
            feed(0, 61)
            assert heard.until("crossing") == run.until("crossing")
        server.kill()
        feed(61, 101)
        missed = run.until("crossing")
        run.process.send_signal(signal.SIGSTOP)  # Until someone listens again.
        server.start()
        with Lines(*listener) as heard:
            time.sleep(0.5)
            run.process.send_signal(signal.SIGCONT)
            while heard.until("crossing") != missed:
                pass
            feed(101, None)
            run.process.stdin.close()
            assert heard.until("stopped")["tracks"] == 5
        errors = run.until(None)
    assert ("takes nothing" in errors, "s3cret" in errors) == (True, False)


@pytest.mark.parametrize("command", [("watch", "detect"), ("detect", "-o", "out"), ("watch", "pipe")])
def test_a_playlist_cannot_open_the_network(cli, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as trap:
        playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nhttp://127.0.0.1:{trap.getsockname()[1]}/a.ts\n#EXT-X-ENDLIST\n"
        if "pipe" in command:
            os.mkfifo("list.m3u8")
            with watching("detect", "list.m3u8") as run:
                (tmp_path / "list.m3u8").write_text(playlist)
                assert "cannot be read" in run.until(None)
        else:
            (tmp_path / "list.m3u8").write_text(playlist)
            assert "cannot be read" in cli(*command, "list.m3u8", fails=True)
        trap.setblocking(False)
        with pytest.raises(BlockingIOError):
            trap.accept()


def test_the_other_commands_point_to_watch(cli, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    url = "rtsp://me:s3cret@127.0.0.1:9/x"
    for command in (("detect", "-"), ("segment", pipe), ("detect", url), ("batch", "segment", url)):
        message = cli(*command, "-o", tmp_path / "out", fails=True)
        assert ("sparsight watch" in message, "s3cret" in message) == (True, False)
    assert "s3cret" not in cli("watch", "detect", "-", url, fails=True)
    assert "cannot be read" in cli("watch", "detect", "/dev/video63", fails=True)


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("rtsp://me:se/cr@et#@cam:554/main", "rtsp://cam:554/main"),
        ("http://cam/video.cgi?user=me&pwd=secret", "http://cam/video.cgi"),
        ("http://cam/video.cgi?pwd=se@cret", "http://..."),
        ("rtsp://cam/user=me_password=secret_channel=1", "rtsp://cam/user"),
    ],
)
def test_secrets_are_cut_from_an_address(url, shown):
    assert without_secrets(url) == shown


def test_a_journal_of_format_1_still_opens(tmp_path):
    result = shutil.copytree(Path(__file__).with_name("stored") / "journal-1", tmp_path / "out")
    [crossing] = sparsight.count(result, lines=["64,0,64,95"], report=True).crossings
    assert (crossing.track, crossing.frame, crossing.direction) == (1, 46, "right")


@pytest.mark.slow
@pytest.mark.parametrize("job", ["detect", "segment"])
def test_memory_is_flat_over_a_million_frames(job, tmp_path):
    movers = (
        {"targets": [PointTarget((2, 12), (1, 0), 20)]}
        if job == "detect"
        else {"objects": [SolidObject((-5, 12), (1, 0), 20, size=(8, 6))]}
    )
    loop = b"".join(y4m(Scene(100, (24, 48), texture=8, **movers))[1:])
    command = [sys.executable, "-m", "sparsight", "watch", job, "-", "-o", tmp_path / "out", "--line", "24,0,24,23"]
    with (
        (tmp_path / "events").open("wb") as events,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=events) as run,
    ):
        run.stdin.write(b"YUV4MPEG2 W48 H24 F30:1 Cmono\n")
        pages = []
        for _ in range(10_000):
            run.stdin.write(loop)
            pages.append(int(Path(f"/proc/{run.pid}/statm").read_text().split()[1]))
    last = json.loads((tmp_path / "events").read_bytes().splitlines()[-1])
    assert last["frames"] == 1_000_000
    assert last["counts"]["line 1 right"] > 9900
    assert max(pages) < 1.05 * max(pages[:500])
