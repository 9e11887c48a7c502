"""The default detector, on scenes with known truth and on real footage."""

from dataclasses import replace

import numpy as np
import pytest

import sparsight
from footage import frames_of
from sparsight.scenes import Camera, PointTarget, Scene
from thermal import rows_of, with_shutter
from wild import tally

SHAKY = Camera(pan=(0.2, 0.1), shake=0.8)
BASE = Scene(120, (96, 128), SHAKY, [PointTarget((30, 30), (0.8, 0.45), peak=25)])


def assert_found(scene, frames=None, pd=0.98, tracks=None, false=0.02, **options):
    result = sparsight.detect(scene if frames is None else frames, **options)
    scores = sparsight.score_points(rows_of(result), scene.labels(), (scene.frames, *scene.shape), radius=2)
    assert scores.pd >= pd
    assert scores.false_per_frame <= false
    assert len(result.tracks) == (len(scene.targets) if tracks is None else tracks)
    return result


@pytest.mark.parametrize(
    "camera",
    [Camera(), SHAKY, Camera(turn=0.3), Camera(zoom=0.002), Camera(shake=5)],
    ids=["still", "shaky", "turning", "zooming", "jumping"],
)
def test_cameras(camera):
    assert_found(replace(BASE, frames=80, camera=camera))


def test_a_pan_of_many_frame_widths():
    scene = replace(BASE, frames=250, camera=Camera(pan=(4, 0), shake=0.7), targets=[PointTarget((20, 20), (4.3, 0.2))])
    assert assert_found(scene).tracks[0].speed == pytest.approx(4.3, abs=0.15)


@pytest.mark.parametrize(("speed", "frames"), [(0.01, 320), (0.05, 200), (0.25, 100), (3, 38), (10, 30)])
def test_speeds(speed, frames):
    scene = Scene(frames, (64, 320 if speed > 5 else 128), targets=[PointTarget((8, 30), (speed, 0))], texture=2)
    assert assert_found(scene).tracks[0].speed == pytest.approx(speed, rel=0.2)


@pytest.mark.parametrize("sigma", [0.4, 1.5, 2.5])
@pytest.mark.parametrize("peak", [40, -40])
def test_sizes_and_polarities(sigma, peak):
    result = assert_found(replace(BASE, frames=80, targets=[replace(BASE.targets[0], peak=peak, sigma=sigma)]))
    assert {d.polarity for d in result.detections} == {np.sign(peak)}


def test_a_bright_target_does_not_hide_a_dim_or_a_dark_one():
    targets = [PointTarget((25, 25 + 25 * row), (0.7, 0.1), peak=peak) for row, peak in enumerate([120, 9, -20])]
    assert_found(replace(BASE, targets=targets))
    assert len(sparsight.detect(replace(BASE, targets=targets), polarity="dark").tracks) == 1


def test_a_target_too_faint_for_one_frame():
    scene = replace(BASE, frames=200, camera=Camera(), targets=[PointTarget((30, 30), (0.25, 0.1), peak=3.5)])
    assert_found(scene, pd=0.9)
    maps = [each.images["scores"] for each in sparsight.detect_stream(scene, images=["scores"], time_sums=False)]
    at_target = [scores[round(y), round(x)] for scores, (_, x, y) in zip(maps, scene.labels(), strict=True)]
    assert np.median(at_target) < np.median([scores.max() for scores in maps])


def test_identities_survive_a_crossing():
    targets = [PointTarget((20, 20), (0.8, 0.5)), PointTarget((20, 70), (0.8, -0.5))]
    # While they touch they are one candidate, between the two.
    tracks = assert_found(replace(BASE, frames=100, camera=Camera(), targets=targets), pd=0.95, false=0.05).tracks
    assert sorted(round(track.last_y - track.first_y, -1) for track in tracks) == [-50, 50]


def test_a_gap_is_bridged_and_marked():
    whole = PointTarget((30, 30), (0.8, 0.45))
    parts = [replace(whole, last=49), replace(whole, start=whole.position(58), first=58)]
    result = assert_found(replace(BASE, targets=[whole]), list(replace(BASE, targets=parts)))
    assert [d.frame for d in result.detections if d.bridged] == list(range(50, 58))
    assert (result.tracks[0].detections, result.tracks[0].bridged) == (120, 8)


def faults(frames):
    random, (count, height, width) = np.random.default_rng(1), frames.shape
    blinking = np.zeros(frames.shape)
    for y, x in random.integers(3, (height - 3, width - 3), (8, 2)):
        blinking[:, y, x] = 70 * np.repeat(random.random(count) < 0.5, random.integers(1, 20))[:count]
    return {
        "none": frames,
        "blinking": frames + blinking,
        "fixed stripes": frames + random.normal(0, 4, width),
        "flickering stripes": frames + random.normal(0, 2, (count, 1, width)) + random.normal(0, 1, (count, height, 1)),
        "fixed pattern": frames + random.normal(0, 4, (height, width)),
        "gain drift": frames * np.linspace(0.8, 1.2, count)[:, None, None],
        "repeats": frames[np.arange(count) // 3 * 3],
        "shutter": with_shutter(frames),
    }


@pytest.mark.parametrize("camera", [Camera(), SHAKY], ids=["still", "shaky"])
@pytest.mark.parametrize("fault", faults(np.zeros((60, 9, 9))))
def test_the_sensors_faults_give_no_detections(camera, fault):
    frames = np.array(list(replace(BASE, camera=camera, targets=[], stuck_pixels=6)))
    assert sparsight.detect(faults(frames)[fault].round()).detections == []


@pytest.mark.parametrize("fault", ["blinking", "flickering stripes", "fixed pattern", "gain drift"])
def test_the_sensors_faults_hide_no_target(fault):
    assert_found(BASE, faults(np.array(list(BASE)))[fault].round())


def test_a_track_goes_on_through_a_shutter():
    result = sparsight.detect(with_shutter(np.array(list(BASE))))
    assert [(track.first_frame, track.last_frame) for track in result.tracks] == [(0, 119)]


def test_a_fixed_pattern_does_not_capture_the_registration_of_a_soft_scene():
    ground = Scene(60, (48, 64), Camera(pan=(0.15, 0)), noise=0, texture=12)
    random = np.random.default_rng(0)
    pattern = random.normal(0, 3, (192, 256)) + random.normal(0, 2, 256)
    quarter = np.diag([0.25, 0.25, 1])
    frames = [sparsight.warp(ground.background(t), quarter, pattern.shape) + pattern for t in range(60)]
    result = sparsight.detect(frames + random.normal(0, 1, (60, 192, 256)))
    assert result.poses[-1].to_ground[0, 2] == pytest.approx(59 * 0.6, rel=0.1)
    assert result.detections == []


@pytest.mark.parametrize(("noise", "peak", "sigma"), [(1.5, 25, 0.9), (0.3, 140, 2.5), (0, 60, 1)])
def test_a_featureless_sky(noise, peak, sigma):
    target = replace(BASE.targets[0], peak=peak, sigma=sigma)
    assert_found(replace(BASE, texture=0, noise=noise, camera=Camera(), frames=40, targets=[target]))


@pytest.mark.parametrize("shape", [(3, 8, 8), (70, 9, 40), (130, 31, 17)])
@pytest.mark.parametrize("noise", [0, 1])
def test_an_empty_scene_gives_an_empty_table(shape, noise):
    assert sparsight.detect(90 + noise * np.random.default_rng(0).normal(size=shape)).detections == []


@pytest.mark.parametrize(
    "convert", [lambda f: f.astype(np.uint16) * 64 + 3000, lambda f: f / 100 + 293.15, lambda f: 255 - f]
)
def test_depth_gain_offset_and_polarity_change_nothing(convert):
    frames = np.array(list(BASE))
    plain, converted = (
        np.array([(d.frame, d.x, d.y, d.score) for d in sparsight.detect(f).detections])
        for f in (frames, convert(frames))
    )
    np.testing.assert_allclose(converted[:, :3], plain[:, :3], atol=0.05)
    np.testing.assert_allclose(converted[:, 3], plain[:, 3], rtol=0.05)  # Kelvin in float32 is rounded.


def test_sensitivity_moves_the_limit():
    scene = replace(BASE, targets=[replace(BASE.targets[0], peak=10)])
    assert sparsight.detect(scene).detections
    assert not sparsight.detect(scene, sensitivity=0.1).detections


def test_scores_are_in_units_of_the_noise():
    for noise in (1.5, 6):
        stream = sparsight.detect_stream(
            Scene(60, (64, 64), noise=noise), images=["scores"], time_sums=False, large_spots=False
        )
        assert np.sqrt(np.mean([each.images["scores"] ** 2 for each in stream])) == pytest.approx(0.95, abs=0.12)


def test_threads_do_not_change_the_result():
    assert sparsight.detect(BASE, threads=1).detections == sparsight.detect(BASE, threads=3).detections


def test_results_come_within_the_stated_delay():
    read = 0

    def stream():
        nonlocal read
        for frame in Scene(900, (32, 32)):
            read += 1
            yield frame

    delays = [read - each.frame.index for each in sparsight.detect_stream(stream(), threads=1)]
    assert len(delays) == 900
    assert max(delays) <= 525


@pytest.mark.parametrize(
    "clip",
    [
        *("infrared/hui/hui18_0000", "infrared/halmstad/bird_002", "infrared/sky/easy3"),
        *("wild/flying/drone_045", "wild/flying/drone_003", "wild/flying/drone_063"),
        pytest.param("wild/turret/uav07", marks=pytest.mark.slow),
    ],
)
def test_real_footage(data, clip):
    hits, targets, false, frames, has_one_track = tally(sparsight.detect(frames_of(data / clip)), data / clip)
    assert hits >= 0.97 * targets
    assert false <= 0.1 * frames
    assert has_one_track


def test_a_target_far_above_the_range_of_float_footage_keeps_its_height():
    t, y, x = np.ogrid[:30, :96, :128]
    spot = 5000 * np.exp(-((x - 20 - 3 * t) ** 2 + (y - 48) ** 2) / 2)
    frames = np.float32(
        280 + np.sin(x / 7) * np.cos(y / 9) + spot + np.random.default_rng(0).normal(0, 0.05, spot.shape)
    )
    results = list(sparsight.detect_stream(frames, images=["target"]))
    assert [each.images["target"].max() for each in results] == pytest.approx([5000] * 30, rel=0.1)
    assert [row.x for each in results for row in each.detections] == pytest.approx(range(20, 110, 3), abs=0.1)
