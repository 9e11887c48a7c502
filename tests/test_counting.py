import csv
import json
import shutil
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

import sparsight
from crowds import emergence, identity_switches
from situations import STILL_CAMERA
from sparsight.counting.gates import Line, Paths, Sketch, Zone
from sparsight.scenes import PointTarget, Scene

# Two fly right and one flies left, in two bursts.
SCENE = Scene(
    220,
    (96, 128),
    targets=[
        PointTarget((5, 20), (3, 0), 5, 44),
        PointTarget((122, 50), (-3, 0), 10, 49, sigma=1.6),
        PointTarget((5, 80), (2, 0), 150, 209),
    ],
    texture=8,
)


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def write_video(path, frames, stamps=None, codec="ffv1", **options):
    with av.open(path, "w") as file:
        stream = file.add_stream(
            codec, 25, options, width=128, height=96, pix_fmt="gray" if codec == "ffv1" else "yuv420p"
        )
        stream.cctx.time_base = Fraction(1, 1000)
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels, "gray")
            frame.pts, frame.time_base = stamps[index] if stamps else 40 * index, Fraction(1, 1000)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    """Split in the middle of two tracks."""
    folder, frames = tmp_path_factory.mktemp("night"), list(SCENE)
    write_video(folder / "<b>part9.mkv", frames[:25])
    write_video(folder / "<b>part10.mkv", frames[25:])
    return folder


@pytest.fixture(scope="module")
def result():
    return sparsight.detect(SCENE, fps=25)


def passes(gate, path):
    """Of the middle one of three paths alike, which must not run into each other."""
    count = len(path)
    found = gate.passes(Paths(np.tile(path, (3, 1)), np.arange(3 * count) % count == 0, np.full(3 * count, 2.0)))
    pairs = zip(found.at.tolist(), found.is_positive.tolist(), strict=True)
    return [(at - count, gate.directions[side]) for at, side in pairs if at // count == 1]


@pytest.mark.parametrize(
    ("xs", "y", "expected"),
    [
        ([0, 20, 40, 60, 80], 50, [(3, "right")]),
        ([80, 60, 40, 20], 50, [(2, "left")]),
        ([0, 48, 53, 47, 54, 46, 52, 90], 50, [(2, "right")]),
        ([0, 48, 53, 47, 54, 46], 50, [(2, "right")]),
        ([0, 48, 53, 47, 54, 10], 50, []),
        ([0, 90, 0, 90], 50, [(1, "right"), (2, "left"), (3, "right")]),
        ([0, 40, 60, 80], 101, []),
    ],
)
def test_what_counts_as_crossing_a_line(xs, y, expected):
    path = np.array([(x, y) for x in xs], float)
    for ends in ((50, 0, 50, 100), (50, 100, 50, 0)):
        assert passes(Line(Sketch("", "", "line", ends)), path) == expected


def test_a_zone():
    mask = np.zeros((100, 100), bool)
    mask[30:70, 30:70] = True
    path = np.array([(x, 50) for x in (0, 28, 31, 29, 32, 50, 75, 99)], float)
    assert passes(Zone(Sketch("", "", "zone", ()), mask), path) == [(2, "in"), (6, "out")]


def test_twenty_separate_targets_are_counted_exactly():
    targets = [
        PointTarget((3 if row % 4 else 156, 8 + 12 * row), (2 + row / 5 if row % 4 else -3, 0), 3 * row)
        for row in range(20)
    ]
    counts = sparsight.detect(Scene(130, (256, 160), targets=targets)).count(lines=["80,0,80,255"]).counts
    assert counts == {("line 1", "right"): 15, ("line 1", "left"): 5}


@pytest.mark.parametrize(("speed", "width"), [(6, 320), (24, 640)])
def test_a_crowd(speed, width):
    scene = emergence(100, 25, (200, width), speed)
    result = sparsight.detect(scene)
    counts = result.count(lines=[(160, 0, 160, 199)]).counts
    assert counts["line 1", "right"] == pytest.approx(90, abs=3)
    assert counts["line 1", "left"] == pytest.approx(10, abs=1)
    assert identity_switches(scene, result.detections) <= 15


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ({}, [20, 50, 80]),
        ({"include": ["0,0,127,60"]}, [20, 50]),
        ({"exclude": [[(0, 40), (127, 40), (127, 60), (0, 60)]]}, [20, 80]),
        ({"include": [np.arange(96)[:, None] + np.zeros(128) > 70]}, [80]),
        ({"min_area": 8}, [50]),
        ({"fastest": 2.5}, [80]),
        ({"max_duration": 2}, [20, 50]),
    ],
)
def test_regions_and_limits(result, query, rows):
    answers = result.count(lines=["64,0,64,95"], **query)
    assert [round(track.first_y) for track in answers.tracks] == rows
    assert [round(crossing.y) for crossing in answers.crossings] == rows


def test_names_speeds_and_time_in_zones(result):
    answers = result.count(lines=["Tür = 64,0,64,95", "9,0,9,95"], zones={"pond": (40, 70, 79, 95)}, scale=0.1)
    assert [gate.name for gate in answers.gates] == ["Tür", "line 2", "pond"]
    assert [track.speed_m_s for track in answers.tracks] == pytest.approx([7.5, 7.5, 5], rel=0.02)
    assert [(each.track, each.duration_s) for each in answers.dwell] == [(3, pytest.approx(0.8, abs=0.04))]


def test_the_least_sure_crossing_is_the_one_whose_track_ends_on_the_line(result):
    crossings = result.count(lines=["7,40,7,95"]).crossings + result.count(lines=["64,0,64,30"]).crossings
    assert min(crossings, key=lambda each: each.sureness).doubt == "its track begins or ends on the gate"
    assert crossings[-1].sureness > 0.8


@pytest.mark.parametrize("as_source", [list, iter])
def test_the_scene_has_the_frames_pixels_and_the_overlay_its_marks(tmp_path, as_source):
    result = sparsight.detect_to_folder(as_source(list(SCENE)[:50]), tmp_path, lines=["100,0,100,60"], video=True)
    assert np.array_equal(cv2.imread(str(tmp_path / "scene.png"), 0), SCENE.render(0))
    x, y, _ = np.array(result["to_summary"]) @ (100, 35, 1)
    assert cv2.imread(str(tmp_path / "summary.png"))[round(y), round(x), ::-1].tolist() == pytest.approx(
        [255, 235, 60], abs=35
    )
    pictures = [frame.pixels.astype(int) for frame in sparsight.open_frames(tmp_path / "overlay.mp4")]
    is_coloured = np.ptp(pictures[20], axis=2) > 50  # At three times the size.
    assert is_coloured[:180, 301].all()
    assert is_coloured[50:72, 140:162].sum() > 30
    counts = [picture[-28:-15, :130] for picture in pictures]
    assert np.abs(counts[45] - counts[3]).max() > 100 > np.abs(counts[10] - counts[3]).max()


def test_totals_and_events(result):
    answers = result.count(lines=["64,0,64,95"], interval=5)
    assert [(t.time_s, t.direction, t.crossings) for t in answers.totals] == [
        (0, "left", 1),
        (0, "right", 1),
        (5, "left", 0),
        (5, "right", 1),
    ]
    assert [(e.tracks, e.crossings) for e in answers.events] == [(2, 2), (1, 1)]
    assert [e.time_s for e in answers.events] == pytest.approx([0.2, 6], abs=0.13)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"lines": ["1,2,3"]}, "not a list of coordinates"),
        ({"lines": ["5,5,5,5"]}, "two different ends"),
        ({"lines": ["500,0,500,90"]}, "misses the 128x96 frame"),
        ({"lines": ["120,0,120,190"]}, "far outside the 128x96 frame"),
        ({"lines": ["a=5,0,5,9"], "zones": {"a": "0,0,9,9"}}, "two lines or zones are named 'a'"),
        ({"scale": -1}, "scale must be above 0"),
        ({"lines": "1,2,3,4"}, "must be a list"),
        ({"include": [np.ones((5, 5), bool)]}, "must be 128x96"),
        ({"min_area": 9, "max_area": 3}, "least"),
        ({"clock": "tonight"}, "clock cannot be"),
    ],
)
def test_a_bad_query_is_named(result, query, message):
    with pytest.raises(sparsight.InputError, match=message):
        result.count(**query)


def test_from_split_files_to_the_page(cli, browse, night, tmp_path):
    options = "--line", "64,0,64,95", "--clock", "2027-06-01 23:59:55", "--report", "--clips"
    assert "line 1 right: 2" in cli("detect", night, "-o", tmp_path, *options)
    assert len(table(tmp_path / "tracks.csv")) == 3
    last = table(tmp_path / "crossings.csv")[-1]
    assert (last["frame"], last["time_s"], last["clock"]) == ("180", "7.2", "2027-06-02 00:00:02.200")
    for name in ("detections", "tracks", "events", "counts"):
        assert {"time_s", "clock"} <= table(tmp_path / f"{name}.csv")[0].keys()
    event = table(tmp_path / "events.csv")[1]
    assert len(list(sparsight.open_frames(tmp_path / "clips/event0002.mp4"))) == 220 - int(event["first_frame"]) + 25
    page = browse(tmp_path / "report.html")
    assert page.locator("h1").inner_text() == "Counts in <b>part9.mkv and 1 more"
    assert page.locator("#totals td").all_inner_texts()[:4] == ["line 1, left", "1", "line 1, right", "2"]
    assert page.locator("#crossings tbody tr").last.inner_text().split("\t")[:2] == ["2027-06-02 00:00:02.2", "180"]
    assert cv2.imread(str(tmp_path / "activity.png")).shape[1] > 1000
    assert page.locator("figure img").count() == 2
    assert (tmp_path / page.locator("a").last.get_attribute("href")).exists()


def test_a_recount_needs_no_footage_and_loses_no_rows(cli, night, tmp_path):
    out = tmp_path / "out"
    cli("detect", shutil.copytree(night, tmp_path / "copy"), "-o", out, "--masks", "--line", "64,0,64,95")
    everything = (out / "detections.csv").read_text()
    shutil.rmtree(tmp_path / "copy")
    cv2.imwrite(str(tmp_path / "top.png"), (np.indices((96, 128))[0] < 30) * np.uint8(255))
    assert "zone 1 in: 1" in cli("count", out, "--include", tmp_path / "top.png", "--zone", "50,0,90,95", "--report")
    assert {row["track"] for row in table(out / "detections.csv")} == {"1"}
    assert "--objects" not in cli("count", out, "--clips", fails=True)
    assert "tracks: 3" in cli("count", out)
    assert (out / "detections.csv").read_text() == everything
    assert not (out / "crossings.csv").exists()
    assert len(json.loads((out / "run.json").read_text())["files"]) > 220


def test_a_variable_frame_rate(tmp_path):
    write_video(tmp_path / "clip.mkv", list(SCENE)[:4], [500, 540, 700, 710])
    assert [frame.time_s for frame in sparsight.open_frames(tmp_path / "clip.mkv")] == pytest.approx(
        [0, 0.04, 0.2, 0.21]
    )


@pytest.mark.parametrize("x264", ["keyint=20", "keyint=20:open-gop=1:b-adapt=0:scenecut=0"])
@pytest.mark.parametrize(("start", "end"), [(2.36, "0:04"), ("59f", "100f")])
def test_start_and_end_give_the_same_frames_as_a_whole_read(tmp_path, x264, start, end):
    write_video(tmp_path / "clip.mp4", SCENE, codec="h264", **{"x264-params": x264})
    whole = list(sparsight.open_frames(tmp_path / "clip.mp4"))[59:100]
    part = list(sparsight.open_frames(tmp_path / "clip.mp4", start=start, end=end))
    assert [frame.index for frame in part] == list(range(59, 100))
    assert [frame.time_s for frame in part] == pytest.approx([frame.time_s for frame in whole])
    assert np.array_equal([frame.pixels for frame in part], [frame.pixels for frame in whole])


def test_an_excerpt_of_split_files(night):
    assert [track.first_frame for track in sparsight.detect(night, start=5).tracks] == pytest.approx([150], abs=3)


def test_a_video_that_was_cut_off_is_refused(night, tmp_path):
    (tmp_path / "cut.mkv").write_bytes((night / "<b>part10.mkv").read_bytes()[:400_000])
    with pytest.raises(sparsight.InputError, match=r"cut\.mkv is cut off"):
        list(sparsight.open_frames(tmp_path / "cut.mkv"))


def test_objects_have_identities_and_go_to_mot(tmp_path):
    record = sparsight.segment_to_folder(STILL_CAMERA, tmp_path, masks=False, lines=["80,0,80,119"], mot=True)
    assert (record["tracks"], record["counts"]) == (2, {"line 1 left": 1, "line 1 right": 1})
    assert not (tmp_path / "masks").exists()
    rows = np.loadtxt(tmp_path / "mot.txt", delimiter=",")
    # At frame 60 the first object's centre is (70, 36), and it is 34 x 22.
    assert rows[rows[:, 0] == 61][0] == pytest.approx([61, 1, 54.5, 26.5, 34, 22, 1, -1, -1, -1], abs=1.1)


def test_a_result_of_format_1_still_opens(tmp_path):
    result = shutil.copytree(Path(__file__).with_name("stored") / "result-1", tmp_path / "out")
    (tmp_path / "labels.csv").write_text("frame,x,y\n" + "".join(f"{t},{6 + 2 * t},{10 + t}\n" for t in range(16)))
    assert sparsight.evaluate(result, tmp_path / "labels.csv").f_measure == 1
    [crossing] = sparsight.count(result, lines=["21,0,21,31"], report=True).crossings
    assert (crossing.frame, crossing.time_s, crossing.direction) == (8, 0.32, "right")
