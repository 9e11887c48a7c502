import cv2
import numpy as np
import pytest

import sparsight
from sparsight.motion.camera import FollowCamera
from sparsight.motion.geometry import corners, transform_points
from sparsight.scenes import Camera, PointTarget, Scene, SolidObject


def worst_error(poses, truths, shape):
    """In pixels, at the corners, with the first frame as the reference."""
    points, to_first = corners(shape), np.linalg.inv(truths[0])
    return max(
        np.abs(transform_points(pose.to_ground, points) - transform_points(to_first @ truth, points)).max()
        for pose, truth in zip(poses, truths, strict=True)
    )


@pytest.mark.parametrize(
    ("motion", "camera", "tolerance"),
    [
        ("translation", Camera(pan=(1.3, -0.4), shake=3), 0.05),
        ("translation", Camera(pan=(19, 4)), 0.15),
        ("affine", Camera(pan=(1, 0), turn=0.4, zoom=0.003), 0.15),
        ("homography", Camera(shake=2, turn=0.2), 0.25),
    ],
)
@pytest.mark.parametrize("sift_every", [1, 50])
def test_known_motion_is_recovered_in_spite_of_what_moves(motion, camera, tolerance, sift_every):
    scene = Scene(20, camera=camera, objects=[SolidObject((60, 90), (5, 1), size=(60, 40))], stuck_pixels=5)
    poses = sparsight.register(scene, motion=motion, reference=0, sift_every=sift_every)
    assert worst_error(poses, [scene.to_ground(frame) for frame in range(20)], scene.shape) < tolerance
    assert min(pose.quality for pose in poses) > 0.7
    assert sift_every > 1 or {pose.method for pose in poses[1:]} == {"sift"}


def test_near_bats_over_a_faint_sky_do_not_move_a_fixed_camera(data):
    poses = sparsight.register(data / "wild/crowds/bats/video.mp4", reference=0)
    assert worst_error(poses, [np.eye(3)] * len(poses), (1024, 1024)) < 1
    assert "lost" not in {pose.method for pose in poses}


def test_perspective():
    image = Scene().render(0)
    tilt = np.array([[1.02, 0.01, -3], [0, 0.99, 2], [1e-4, -1e-4, 1]])
    poses = sparsight.register([image, sparsight.warp(image, tilt, image.shape)], motion="homography", reference=0)
    assert worst_error(poses, [np.eye(3), tilt], image.shape) < 0.2


def test_the_reference_is_the_middle_frame():
    poses = sparsight.register(Scene(5, camera=Camera(pan=(2, 0))))
    assert [pose.to_ground[0, 2] for pose in poses] == pytest.approx([-4, -2, 0, 2, 4], abs=0.03)


def test_phase_correlation_takes_over_where_sift_finds_too_little():
    ground = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(80, 80)).astype(np.float32), (0, 0), 1)
    ground += np.arange(80, dtype=np.float32) * 2  # The slope takes up SIFT's 8 bits.
    pose = sparsight.register([ground[:64, :64], ground[9:73, 13:77]], reference=0)[1]
    assert pose.method == "phase"
    assert pose.to_ground[:2, 2] == pytest.approx([13, 9], abs=0.05)


def test_a_blank_frame_is_flagged_and_the_run_goes_on():
    scene = Scene(6, camera=Camera(pan=(3, 0)))
    frames = list(scene)
    frames[3] = np.zeros_like(frames[3])
    poses = sparsight.register(frames, reference=0)
    assert [pose.method == "lost" for pose in poses] == [False, False, False, True, False, False]
    assert poses[5].to_ground[0, 2] == pytest.approx(15, abs=0.05)


def test_a_target_in_an_empty_sky_is_not_taken_for_the_ground():
    poses = sparsight.register(Scene(12, texture=0, targets=[PointTarget((60, 60), (1, 0.5), peak=120, sigma=2)]))
    assert max(np.abs(pose.to_ground - np.eye(3)).max() for pose in poses) < 0.2


def test_a_bold_object_on_faint_ground_does_not_drag_a_still_camera():
    scene = Scene(80, (48, 96), objects=[SolidObject((-12, 34), (1, 0), size=(16, 14))], texture=8)
    assert max(np.abs(pose.to_ground - np.eye(3)).max() for pose in sparsight.register(scene, motion="auto")) < 1


@pytest.mark.parametrize("move", [Camera(pan=(0.4, 0)), Camera(pan=(-7, 3)), Camera(turn=0.3), Camera(zoom=0.004)])
def test_a_camera_at_rest_is_seldom_fitted_and_yet_a_jolt_of_one_frame_is_seen(move, monkeypatch):
    fits, locate = [], FollowCamera._locate
    monkeypatch.setattr(FollowCamera, "_locate", lambda *arguments: fits.append(1) or locate(*arguments))
    scene = Scene(2, camera=move, noise=0, texture=25)
    order = [int(t == 23) for t in range(45)]
    frames = np.array(list(scene))[order] + np.random.default_rng(0).normal(0, 0.5, (45, *scene.shape))
    poses = sparsight.register(frames.astype(np.float32), motion="affine")
    assert worst_error(poses, [scene.to_ground(t) for t in order], scene.shape) < 0.15
    assert len(fits) < 12
