"""Light, leaves, shadows, fog and cameras that move, on scenes with known truth."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

import sparsight
from situations import through_a_window
from sparsight.scenes import Camera, Scene, SolidObject
from wild import masks_f_measure, read_masks

WALKER = SolidObject((-10, 80), (1.2, 0), first=60, size=(16, 30), colour=(225, 225, 225))
YARD = Scene(200, (120, 160), objects=[WALKER], texture=18, colour=True, noise=0)
Y, X = np.mgrid[:120, :160].astype(np.float32)


def recorded(frames, noise=1.5):
    frames = np.array(list(frames), np.float32)
    return (frames + np.random.default_rng(0).normal(0, noise, frames.shape)).round().clip(0, 255).astype(np.uint8)


def lit(gain, scene=YARD):
    return recorded(frame * np.atleast_3d(gain(t)) for t, frame in enumerate(scene))


def behind(ground):
    return recorded(np.where(YARD.mask(t)[..., None], YARD.render(t), ground(t)) for t in range(YARD.frames))


def truth_of(scene):
    return np.array([scene.mask(t) for t in range(scene.frames)])


def f_measure(masks, truth):
    return sparsight.score_masks(masks, truth).f_measure


def from_the_past(frames):
    subtractor = sparsight.BackgroundSubtractor()
    return np.array([subtractor.apply(frame[..., ::-1] if frame.ndim == 3 else frame) > 0 for frame in frames])


def leaves(t):
    random = np.random.default_rng(3)
    crown = np.where(cv2.GaussianBlur(random.normal(size=X.shape), (0, 0), 2) > 0, 200, 50).astype(np.float32)
    phases = cv2.GaussianBlur(random.normal(0, 60, X.shape), (0, 0), 8).astype(np.float32)
    sway = np.float32(1.5 + np.sin(t / 25)) * np.sin(phases + t / 3)
    swayed = cv2.remap(crown, X + sway, Y, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)
    return np.where((Y < 50)[..., None], swayed[..., None], YARD.background(0))


def night(t):
    day = YARD.background(0)
    return day if t < 110 else day.mean(axis=2, keepdims=True) * (0.4 + 0.6 * Y / 120)[..., None]


def with_a_clock(t):
    return cv2.putText(
        YARD.background(0).clip(0, 255).astype(np.uint8),
        f"21:{t // 10:02d}",
        (4, 20),
        cv2.FONT_HERSHEY_PLAIN,
        1.3,
        (255,) * 3,
        2,
    )


CHANGES = {
    "a black start": lambda: lit(lambda t: np.clip((t - 3) / 15, 0, 1)),
    "hunting exposure": lambda: lit(lambda t: 1.2 + 0.5 * np.sin(t / 9)),
    "a headlight": lambda: lit(lambda t: 1 + np.exp(-(((X - 4 * (t % 70) + 50) / 30) ** 2 + ((Y - 30) / 20) ** 2))),
    "mains bands": lambda: lit(lambda t: 1 + 0.12 * np.sin(Y / 7 + 0.37 * t)),
    "sun and cloud": lambda: lit(lambda t: 1 + 0.6 * (X + Y < 110) * np.clip(2 * np.sin(t / 15), 0, 1)),
    "night mode": lambda: behind(night),
    "leaves": lambda: behind(leaves),
}


@pytest.mark.parametrize("change", CHANGES)
def test_what_changes_the_ground_is_no_object(change):
    result = sparsight.segment(CHANGES[change]())
    assert f_measure(result.masks, truth_of(YARD)) > 0.9
    assert len(result.tracks) == 1


@pytest.mark.parametrize("change", ["a black start", "hunting exposure", "a headlight", "mains bands"])
def test_changes_of_light_from_the_past_alone(change):
    assert f_measure(from_the_past(CHANGES[change]()), truth_of(YARD)) > 0.85


def test_bands_leave_no_halo_round_what_enters_at_the_start():
    scene = replace(
        YARD, frames=60, colour=False, objects=[SolidObject((-10, 70), (1, 0), size=(20, 12), colour=(30,) * 3)]
    )
    frames = recorded(frame * (1 + 0.15 * np.sin(Y / 7 + 0.37 * t)) for t, frame in enumerate(scene))
    assert f_measure(from_the_past(frames), truth_of(scene)) > 0.85


def test_night_mode_from_the_past_alone():
    assert ((from_the_past(CHANGES["night mode"]()) & ~truth_of(YARD)).mean(axis=(1, 2)) > 0.1).sum() <= 1


def test_a_clock_gives_no_track_and_no_event():
    [event] = sparsight.segment(behind(with_a_clock)).count().events
    assert (event.tracks, event.first_frame) == (1, pytest.approx(63, abs=3))


@pytest.mark.parametrize("seed", range(3))
def test_a_late_gust_in_brief_footage_is_no_object(seed):
    def field(random, blur):
        values = cv2.GaussianBlur(random.normal(size=Y.shape).astype(np.float32), (0, 0), blur)
        return values / values.std()

    random = np.random.default_rng(seed)
    hedge, phase, give = np.where(field(random, 3) > 0, 200, 50).astype(np.float32), field(random, 5), field(random, 9)
    sways = (np.interp(t, [45, 52], [1, 4]) * np.sin(t / 3 + 2 * phase) * give.clip(0, 1) for t in range(64))
    result = sparsight.segment(
        recorded(
            cv2.remap(hedge, np.float32(X + each), Y, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT) for each in sways
        )
    )
    assert result.masks[52:].mean() < 0.01
    assert all(each.track < 0 for each in result.objects)


def test_a_hard_shadow_is_left_out():
    def shade(t):
        cast = cv2.GaussianBlur(np.roll(YARD.mask(t), -35, axis=0).astype(np.float32), (0, 0), 1)
        return 1 - 0.62 * cast

    result = sparsight.segment(lit(shade))
    assert f_measure(result.masks, truth_of(YARD)) > 0.93
    assert len(result.tracks) == 1
    assert result.model.shadow == pytest.approx(-np.log(0.38), abs=0.15)


def test_the_corners_of_a_soft_edged_shadow_are_no_objects():
    def shade(t):
        cast = (np.abs(X - 2 * (t % 90)) < 13) & (np.abs(Y - 25) < 11)
        return 1 - 0.6 * cv2.GaussianBlur(cast.astype(np.float32), (0, 0), 1.5)

    assert len(sparsight.segment(lit(shade)).tracks) == 1


@pytest.mark.parametrize("level", [35, 70])
def test_a_dark_grey_object_is_no_shadow(level):
    scene = replace(YARD, colour=False, texture=6, objects=[replace(WALKER, colour=(level,) * 3)])
    assert f_measure(sparsight.segment(recorded(scene)).masks, truth_of(scene)) > 0.93


def test_the_depth_of_shadows_is_saved(tmp_path):
    replace(sparsight.fit_background(recorded(YARD)[:9]), shadow=0.7).save(tmp_path / "model.npz")
    assert sparsight.BackgroundModel.load(tmp_path / "model.npz").shadow == 0.7


def test_fog():
    frames = recorded((170 + (frame[..., 1] - 100.0) / 16 for frame in YARD), noise=0.6)
    assert np.abs(frames[120].astype(int) - frames[0]).max() < 16
    assert f_measure(sparsight.segment(frames).masks, truth_of(YARD)) > 0.9


def test_the_tree_finds_what_is_faint_and_wide():
    scene = replace(YARD, objects=[replace(WALKER, size=(30, 30), velocity=(4, 0), start=(-20, 60))])
    ground = np.where(np.abs(Y - 60) < 25, 100, 2 * scene.background(0)[..., 1] - 100)
    frames = recorded((ground + 15 * scene.mask(t) for t in range(200)), noise=2)
    with_tree, without = (f_measure(sparsight.segment(frames, depth=d).masks, truth_of(scene)) or 0 for d in (3, 0))
    assert with_tree > without + 0.1


def test_rows_of_telemetry_do_not_set_the_scale():
    frames = recorded(YARD)[..., 1].astype(np.uint16) + 29_000
    frames[:, -2:] = np.random.default_rng(0).integers(0, 65_535, (2, 160))
    assert f_measure(sparsight.segment(frames).masks, truth_of(YARD)) > 0.93


def test_a_background_behind_something_blurred_and_near():
    ground, random = YARD.background(0), np.random.default_rng(0)
    frames = recorded(
        np.where((X < 90)[..., None] & (t % 10 < 7), 60 + random.normal(0, 1), ground) for t in range(100)
    )
    truth = [(X < 90) & (t % 10 < 7) for t in range(100)]
    assert f_measure(sparsight.segment(frames).masks, truth) > 0.9


def test_a_camera_that_pans_and_zooms():
    walkers = [replace(WALKER, start=(-10, row), first=first, velocity=(2, 0)) for row, first in ((90, 0), (150, 120))]
    scene = Scene(300, (240, 320), objects=walkers, texture=18, colour=True)
    frames, truth = through_a_window(np.array(list(scene)), truth_of(scene).view(np.uint8), pace=4)
    result = sparsight.segment(frames)
    assert f_measure(result.masks, truth > 0) > 0.9
    assert result.background.shape == frames[0].shape


def test_speeds_under_a_pan_are_over_the_ground():
    scene = replace(
        YARD, camera=Camera(pan=(1, 0)), noise=1.5, objects=[replace(WALKER, start=(70, 80), velocity=(1.8, 0))]
    )
    [track] = sparsight.segment(scene).tracks
    assert track.speed == pytest.approx(1.8, abs=0.15)


def test_a_pan_from_the_past_alone():
    scene = replace(YARD, camera=Camera(pan=(1, 0)), noise=1.5, objects=[replace(WALKER, start=(90, 80))])
    assert f_measure(from_the_past(np.array(list(scene))), truth_of(scene)) > 0.85


@pytest.mark.parametrize("with_object", [True, False])
def test_a_camera_that_roams_past_two_depths(with_object):
    far, near, body = (Scene(1, (120, 900), texture=25, colour=True, seed=seed).background(0) for seed in range(3))
    truth = np.array([np.hypot(X - 60 - t, Y - 45 - 10 * np.sin(t / 6)) < 16 * with_object for t in range(50)])
    frames = [np.where((Y < 90)[..., None], far[:, 5 * t :][:, :160], near[:, 9 * t :][:, :160]) for t in range(50)]
    looks = (np.roll(body[:, :160], (round(10 * np.sin(t / 6)), t), (0, 1)) + np.array([70, 0, -40]) for t in range(50))
    masks = sparsight.segment(recorded(map(np.where, truth[..., None], looks, frames, strict=True))).masks
    assert f_measure(masks, truth) > 0.75 if with_object else masks.mean() < 0.005


@pytest.mark.parametrize("lengths", [(200, 200), (300, 40)])
def test_a_cut_starts_another_background(lengths):
    scenes = [replace(YARD, frames=frames, seed=seed, noise=1.5) for seed, frames in enumerate(lengths)]
    frames, truth = np.concatenate([list(each) for each in scenes]), np.concatenate([truth_of(each) for each in scenes])
    assert f_measure(sparsight.segment(frames).masks, truth) > 0.93
    assert ((from_the_past(frames) != truth).mean(axis=(1, 2)) > 0.05).sum() <= 1


def test_the_subtractor_takes_what_opencvs_does():
    subtractor, frames = sparsight.BackgroundSubtractor(), recorded(YARD)
    for frame in frames[:20]:
        assert subtractor.apply(frame, np.empty(0, np.uint8)).shape == (120, 160)
    own = np.zeros((120, 160), np.uint8)
    assert subtractor.apply(frames[120], own) is own
    assert np.array_equal(subtractor.apply(cv2.UMat(frames[120]), learningRate=0).get(), own)
    assert own.any()
    subtractor.apply(frames[120], learningRate=5)
    assert not subtractor.apply(frames[120]).any()
    assert subtractor.apply(frames[0, :50]).shape == (50, 160)


@pytest.mark.parametrize(
    ("clip", "least"),
    [("fixed/hard_shadows", 0.88), ("moving/soapbox", 0.85), ("short/skiing", 0.6), ("short/chopper", 0.65)],
)
@pytest.mark.slow
def test_real_footage(data, clip, least):
    clip = data / "wild" / clip
    assert masks_f_measure(sparsight.segment(clip / "video.mp4").masks, read_masks(clip)) > least
