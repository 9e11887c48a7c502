"""What is computed depends on the footage and the method's options alone, and nothing that was computed is lost."""

from dataclasses import replace

import numpy as np
import pytest

import sparsight
from situations import MOVERS, STILL_CAMERA
from sparsight.base import store
from sparsight.scenes import Camera, PointTarget, Scene
from test_frames import write_images

POINTS = Scene(130, (96, 128), Camera(pan=(0.2, 0.1), shake=0.8), [PointTarget((30, 30), (0.7, 0.4), peak=40)])
SOLIDS = replace(STILL_CAMERA, frames=60, camera=Camera(shake=1.5))
TIGHT = 0.255  # Gigabytes: a few megabytes more than the libraries take.


@pytest.fixture
def files(monkeypatch):
    """The temporary files that the store opens."""
    opened, real = [], store.tempfile.TemporaryFile
    monkeypatch.setattr(store.tempfile, "TemporaryFile", lambda: opened.append(1) or real())
    return opened


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_memory_outputs_and_threads_do_not_change_detect(preset, files):
    frames, names = np.array(list(POINTS)), ["scores", "mask", "target", "background"]
    plain = sparsight.detect(frames, preset=preset, threads=1).detections
    roomy = list(sparsight.detect_stream(frames, preset=preset, images=names))
    assert not files
    tight = list(sparsight.detect_stream(frames, preset=preset, images=names, memory=TIGHT, threads=3))
    assert files
    assert len(plain) >= 130
    assert [row for each in tight for row in each.detections] == plain
    for one, other in zip(roomy, tight, strict=True):
        np.testing.assert_equal(dict(one.images), dict(other.images))
        assert np.array_equal(other.frame.pixels, frames[other.frame.index])


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("once", [False, True])
def test_memory_does_not_change_segment(preset, once, files):
    frames = np.array(list(SOLIDS))[:: 1 if preset == "default" else 3]
    roomy = sparsight.segment(frames, preset=preset)
    tight = sparsight.segment(iter(frames) if once else frames, preset=preset, memory=TIGHT)
    assert files
    assert roomy.objects == tight.objects != []
    assert np.array_equal(roomy.masks, tight.masks)


def test_bit_depth_does_not_change_the_paper_preset():
    frames = np.array(list(POINTS))[:40]
    shallow, deep = (sparsight.detect(each, preset="paper").detections for each in (frames, frames * np.uint16(257)))
    assert len(shallow) >= 40
    np.testing.assert_allclose([row[2:6] for row in deep], [row[2:6] for row in shallow], rtol=1e-3)


@pytest.mark.parametrize("job", [sparsight.detect_to_folder, sparsight.segment_to_folder])
@pytest.mark.slow
def test_an_overlay_does_not_change_a_run_in_parts(job, tmp_path):
    scene = Scene(520, (48, 96), targets=[PointTarget((4, 12), (0.16, 0))], objects=[replace(MOVERS[0], first=200)])
    np.save(tmp_path / "long.npy", list(scene))
    plain, drawn = (
        job(tmp_path / "long.npy", tmp_path / f"{v}", part=100, masks=False, video=v) for v in (False, True)
    )
    assert plain.to_dataframe().equals(drawn.to_dataframe())
    assert set(drawn.files) - set(plain.files) == {"overlay.mp4"}
    overlay = [frame.pixels.astype(int) for frame in sparsight.open_frames(tmp_path / "True/overlay.mp4")]
    assert len(overlay) == 520
    assert np.ptp(overlay[250], axis=2).max() > 60  # Grey footage has colour only where it is marked.


@pytest.mark.parametrize("span", [3000, 90])
def test_shake_is_no_part_of_an_objects_speed(span, tmp_path):
    scene = replace(STILL_CAMERA, camera=Camera(shake=2), objects=[replace(MOVERS[0], start=(22, 60), velocity=(1, 0))])
    frames = np.array(list(scene))
    result = sparsight.segment(frames, span=span)
    assert max(result.tracks, key=lambda track: track.detections).speed == pytest.approx(1, abs=0.15)
    steps = [np.linalg.inv(scene.to_ground(t)) @ scene.to_ground(t - 1) for t in range(1, 120)]
    errors = [(pose.from_previous - step)[:2] @ [80, 60, 1] for pose, step in zip(result.poses[1:], steps, strict=True)]
    assert np.abs(errors).max() < 0.7
    table = sparsight.segment_to_folder(frames, tmp_path, span=span, masks=False).to_dataframe("tracks")
    assert table.speed.tolist() == pytest.approx([track.speed for track in result.tracks])


def failing(scene, count):
    yield from map(scene.render, range(count))
    raise ConnectionError("the camera is gone")


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    ("job", "scene", "options"),
    [
        ("detect", POINTS, {}),
        ("detect", POINTS, {"preset": "paper"}),
        ("detect", POINTS, {"method": "stlcf"}),
        ("segment", SOLIDS, {}),
        ("segment", SOLIDS, {"method": "godec"}),
    ],
)
def test_the_frames_before_an_error_are_delivered(job, scene, options, threads):
    stream, results = getattr(sparsight, f"{job}_stream"), []
    with pytest.raises(ConnectionError):
        results.extend(stream(failing(scene, 40), threads=threads, **options))
    whole = list(stream(map(scene.render, range(40)), **options))
    rows = (lambda each: each.detections) if job == "detect" else (lambda each: each.objects())
    assert list(map(rows, results)) == list(map(rows, whole))


@pytest.mark.parametrize("job", ["detect", "segment"])
def test_whole_runs_keep_what_came_before_an_error(job, tmp_path):
    with pytest.raises(ConnectionError) as caught:
        getattr(sparsight, job)(failing(POINTS, 40))
    assert len(caught.value.partial_result.poses) == 40
    with pytest.raises(ConnectionError):
        getattr(sparsight, f"{job}_to_folder")(failing(POINTS, 40), tmp_path)
    assert "failed after 40 frames" in sparsight.FolderResult(tmp_path).warnings[-1]
    for count in (0, 2):
        with pytest.raises(ConnectionError):
            getattr(sparsight, job)(failing(POINTS, count))


@pytest.mark.parametrize("stream", [sparsight.detect_stream, sparsight.segment_stream])
@pytest.mark.parametrize("damage", [b"no image", None])
def test_the_images_before_a_bad_one_are_delivered(stream, damage, tmp_path):
    write_images(tmp_path, [frame[: 50 if t == 30 else None] for t, frame in enumerate(SOLIDS)], "{}.png")
    if damage:
        (tmp_path / "30.png").write_bytes(damage)
    results = []
    with pytest.raises(sparsight.InputError, match=r"30\.png"):
        results.extend(stream(tmp_path))
    assert len(results) == 30
