"""Targets of any size and motion, through any camera, among clutter."""

import csv
from dataclasses import replace

import cv2
import numpy as np
import pytest

import sparsight
from crowds import emergence
from footage import frames_of
from sparsight.io.encoding import VideoWriter
from sparsight.scenes import Camera, PointTarget, Scene, add_spot
from wild import tally

GROUND = Scene(100, (120, 160), texture=8)
PAN = replace(GROUND, camera=Camera(pan=(1, 0.3)), texture=15, targets=[PointTarget((20, 60), (1.6, 0.3), peak=30)])
Y, X = np.mgrid[:120, :160]


def with_points(points, peak=70, sigma=1.3, scene=GROUND):
    """From rows of frame, x, y."""
    frames = np.array(list(scene), np.float32)
    for frame, x, y in points:
        add_spot(frames[int(frame)], x, y, peak, sigma)
    return frames.round().clip(0, 255).astype(np.uint8)


def path(x, y):
    return np.column_stack(np.broadcast_arrays(np.arange(max(np.size(x), np.size(y))), x, y))


def assert_follows(frames, points, tracks=1, radius=3):
    result = sparsight.detect(frames)
    assert sparsight.score_points(result, points, radius=radius).pd >= 0.95
    assert len(result.tracks) == tracks
    return result


@pytest.mark.parametrize(
    "axes",
    [lambda _: (4, 4), lambda _: (15, 13), lambda _: (18, 2), lambda t: (1 + t / 7, 1 + t / 9)],
    ids=["small", "large", "long", "nearing"],
)
def test_an_object_is_one_row_with_its_box_and_outline(axes):
    bodies = [np.hypot((X - 25 - 1.1 * t) / axes(t)[0], (Y - 40 - 0.4 * t) / axes(t)[1]) <= 1 for t in range(100)]
    frames = [frame + 70 * body for frame, body in zip(np.array(list(GROUND), np.float32), bodies, strict=True)]
    results = list(sparsight.detect_stream(frames, images=["mask"]))
    assert [[row.track for row in each.detections] for each in results] == [[1]] * 100
    for each, body in list(zip(results, bodies, strict=True))[20::20]:
        [row] = each.detections
        assert (row.left, row.top, row.width, row.height) == pytest.approx(cv2.boundingRect(body.view(np.uint8)), abs=2)
        assert not (body & ~each.images["mask"]).any()
        assert not (each.images["mask"] & ~cv2.dilate(body.view(np.uint8), np.ones((3, 3))).view(bool)).any()


@pytest.mark.parametrize(
    "points",
    [
        path(np.r_[np.arange(20, 70), np.full(900, 70), np.arange(70, 120)], 60),
        path(np.repeat([30, 45, 52, 80, 95], 20), np.repeat([30, 38, 60, 55, 70], 20)),
        path(*(80 + np.random.default_rng(0).normal(0, 1, (2, 100)).cumsum(axis=1))),
        path(80 + 8 * np.cos(np.arange(100) / 8), 60 + 5 * np.sin(np.arange(100) / 5)),
        path(np.arange(100) + 10, 50)[::2],
        path(np.arange(100) + 10, 50)[np.arange(100) % 10 < 5],
        path(np.arange(100) * 6 - 280, 50)[50:54],
        path(np.arange(100) * 16 - 790, 50)[50:60],
    ],
    ids=["rests", "darts", "wanders", "hovers", "strobes", "blinks", "lasts four frames", "a tenth of the width"],
)
def test_ways_of_moving(points):
    assert_follows(with_points(points, scene=replace(GROUND, frames=max(int(points[-1, 0]) + 1, 100))), points)


def test_a_streak():
    points = path(np.arange(100) * 12 - 580, 50)[50:59]
    smear = [(frame, x + offset, y) for frame, x, y in points for offset in np.arange(-6, 6.5, 0.5)]
    assert_follows(with_points(smear, peak=15), points)


def test_a_target_that_the_camera_holds_in_the_middle():
    points = path(np.full(100, 80), 60)
    assert_follows(with_points(points, sigma=1.8, scene=replace(PAN, targets=[])), points)


def test_a_crowd_of_hundreds():
    counts = sparsight.detect(emergence(500, 250, (240, 320), 3)).count(lines=["160,0,160,239"]).counts
    assert counts["line 1", "right"] == pytest.approx(450, rel=0.07)


def lettered(frames):
    for index, frame in enumerate(frames):
        cv2.putText(frame, f"AZ 245 12:{index // 25:02d}", (4, 14), cv2.FONT_HERSHEY_PLAIN, 1, 255)
        cv2.rectangle(frame, (110, 75), (150, 110), 255)
    return frames


def with_telemetry(frames):
    frames[:, -2:] = np.random.default_rng(0).integers(0, 256, (len(frames), 2, 160))
    return frames


@pytest.mark.parametrize(
    "change",
    [lettered, with_telemetry, lambda frames: np.pad(frames, ((0, 0), (0, 30), (0, 40)))],
    ids=["text", "telemetry", "bars"],
)
def test_what_is_drawn_on_the_picture_neither_holds_the_camera_nor_makes_tracks(change):
    result = assert_follows(change(np.array(list(PAN))), PAN.labels())
    assert sum(pose.from_previous[0, 2] for pose in result.poses) == pytest.approx(-99, abs=4)


def test_a_cut_starts_afresh():
    views = [replace(GROUND, frames=60, seed=row, targets=[PointTarget((20, row), (1.5, 0))]) for row in (30, 50)]
    result = sparsight.detect([frame for view in views for frame in view])
    assert [(track.first_frame, track.last_frame) for track in result.tracks] == [(0, 59), (60, 119)]


def snow(count):
    random = np.random.default_rng(0)
    return np.column_stack([np.arange(100).repeat(count), random.uniform(0, (160, 120), (100 * count, 2))])


@pytest.mark.parametrize("count", [1, 20])
def test_snow_gives_no_track_and_hides_none(count):
    points = path(np.arange(100) * 1.3 + 10, 50)
    assert_follows(with_points([*snow(count), *points], sigma=1), points)


def test_swaying_gives_no_track():
    random, ground = np.random.default_rng(0), replace(GROUND, texture=25).background(0)
    phases = cv2.GaussianBlur(random.normal(0, 60, (120, 160)), (0, 0), 8)
    sways = (np.float32(1.5 * np.sin(phases + t / 4)) for t in range(150))
    frames = [cv2.remap(ground, np.float32(X) + sway, np.float32(Y), cv2.INTER_CUBIC, None, 2) for sway in sways]
    assert sparsight.detect((frames + random.normal(0, 1.5, (150, 120, 160))).round()).tracks == []


def test_compression_gives_no_track(tmp_path):
    video = VideoWriter(tmp_path / "empty.mp4", 30)
    for frame in Scene(600, (240, 320), texture=12):
        video.write(np.dstack([frame] * 3))
    video.close()
    assert sparsight.detect(tmp_path / "empty.mp4").tracks == []


def test_a_higher_sensitivity_loses_nothing_and_changes_no_confidence():
    targets = [PointTarget((20, 12 * peak), (0.4, 0.1), peak=peak) for peak in range(2, 9)]
    candidates = sparsight.find_candidates(with_points(snow(1), 30, scene=replace(GROUND, targets=targets)))
    found = [
        {(row.frame, row.x, row.y, row.confidence) for row in sparsight.link(candidates, sensitivity=each).detections}
        for each in (0.5, 1, 4)
    ]
    assert set() < found[0] < found[1] <= found[2]
    assert min(row[3] for row in found[1]) >= 0.5


@pytest.mark.parametrize("part", [9000, 100])
def test_what_is_set_aside_is_listed_with_its_reason(tmp_path, part):
    lamp, mover = path(np.full(200, 40), 90)[120:180], path(np.arange(200) * 0.6 + 20, 30)
    np.save(tmp_path / "in.npy", with_points([*lamp, *mover], scene=replace(GROUND, frames=200)))
    result = sparsight.detect_to_folder(tmp_path / "in.npy", tmp_path / "out", part=part)
    [aside] = csv.DictReader((tmp_path / "out/set_aside.csv").read_text().splitlines())
    assert (aside["first_frame"], aside["last_frame"], aside["reason"]) == ("120", "179", "does not move")
    assert (float(aside["x"]), float(aside["y"])) == pytest.approx((40, 90), abs=0.5)
    [confidence] = result.to_dataframe("tracks")["confidence"]
    assert 0.9 < confidence < 1


def test_a_large_slow_target_in_a_dark_glow_is_found_from_the_start(data):
    clip = data / "wild/flying/airplane_072"
    found = tally(sparsight.detect(frames_of(clip)), clip)
    assert found.hits >= 0.99 * found.targets
    assert found.has_one_track
