import numpy as np
import pytest

import sparsight
from sparsight.scenes import Camera, PointTarget, Scene


def paper_scores(scene, frames=None, **options):
    result = sparsight.detect(scene if frames is None else frames, preset="paper", **options)
    rows = [(d.frame, d.x, d.y, d.area) for d in result.detections]
    return sparsight.score_points(rows, scene.labels(), (scene.frames, *scene.shape), radius=1)


def test_the_papers_first_sequence(data, cli, tmp_path):
    clip = data / "infrared/hui/hui06_0000"
    cli("detect", clip / "frames", "-o", tmp_path, "--preset", "paper")
    scores = sparsight.evaluate(tmp_path, clip / "labels.csv")
    assert scores.pd >= 0.97
    assert scores.false_per_frame <= 1.2


@pytest.mark.parametrize(
    ("camera", "motion"), [(Camera(pan=(0.3, 0.1), shake=1), "translation"), (Camera(turn=0.15, zoom=0.001), "affine")]
)
def test_detections_are_in_each_frames_own_coordinates(camera, motion):
    scene = Scene(50, (96, 128), camera, [PointTarget((35, 25), (1.3, 0.9), peak=60)])
    scores = paper_scores(scene, motion=motion)
    assert scores.pd == 1
    assert scores.false_detections == 0


def test_the_last_rows_and_frames_get_a_result():
    scene = Scene(43, (47, 128), targets=[PointTarget((10, 44), (2.5, 0), peak=60)])
    assert paper_scores(scene, window=20).pd == 1


def test_a_pan_longer_than_the_frame():
    scene = Scene(60, (96, 128), Camera(pan=(3, 0)), [PointTarget((64, 20), (3, 1), peak=60)])
    assert paper_scores(scene).pd > 0.2


@pytest.mark.parametrize("convert", [lambda f: f.astype(np.uint16) * 3 + 7000, lambda f: f / 50 + 290.0])
def test_deep_frames_are_mapped_to_the_papers_scale(convert):
    scene = Scene(40, (96, 128), targets=[PointTarget((25, 25), (1.5, 1), peak=60)])
    frames = [convert(frame) for frame in scene]
    assert paper_scores(scene, frames).pd == 1
    background = next(sparsight.detect_stream(frames, preset="paper", images=["background"])).images["background"]
    assert np.abs(background - frames[0]).mean() < 0.1 * frames[0].std()


def test_the_rebuilt_images():
    scene = Scene(40, (96, 128), Camera(pan=(0.5, 0)), [PointTarget((45, 25), (1.5, 1), peak=60)])
    first = next(sparsight.detect_stream(scene, preset="paper", images=["target", "mask", "background"]))
    assert np.unravel_index(first.images["target"].argmax(), scene.shape) == (25, 45)
    assert first.images["mask"][25, 45]
    assert first.images["mask"].sum() == first.detections[0].area
    assert np.isnan(first.images["background"][:, :19]).all()
    assert np.abs(first.images["background"] - scene.background(0))[2:-2, 21:-2].mean() < 1.5


@pytest.mark.parametrize("level", [0, 90])
def test_flat_footage_gives_no_detections(level):
    result = sparsight.detect(np.full((8, 9, 40), level, np.uint8), preset="paper")
    assert result.detections == []
    assert "could not be registered" in result.run.warnings[0]


def test_threads_do_not_change_the_result():
    scene = Scene(30, (64, 96), Camera(shake=1), [PointTarget((25, 25), (1.5, 1))], stuck_pixels=2)
    one, three = (sparsight.detect(scene, preset="paper", threads=threads).detections for threads in (1, 3))
    assert one == three
    assert one
