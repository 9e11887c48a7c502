import gc
import weakref
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import sparsight
from situations import MOVERS, SITUATIONS, STILL_CAMERA
from sparsight.scenes import Camera, Scene, SolidObject
from sparsight.segmentation.sampling import Sampler
from sparsight.segmentation.separate import ByEvidence


def f_measure(masks, scene, first=0):
    return sparsight.score_masks(masks[first:], map(scene.mask, range(first, scene.frames))).f_measure


@pytest.fixture(scope="module")
def frames():
    return np.array(list(STILL_CAMERA))


@pytest.mark.parametrize("name", SITUATIONS)
def test_hard_situations(name):
    scene, frames = SITUATIONS[name]()
    assert f_measure(sparsight.segment(frames).masks, scene) > 0.93


@pytest.mark.parametrize("name", ["shake", "lights dim", "lamp", "soft shadow", "leaves"])
def test_hard_situations_from_the_past_alone(name):
    scene, frames = SITUATIONS[name]()
    subtractor = sparsight.BackgroundSubtractor()
    masks = [subtractor.apply(frame[..., ::-1]) for frame in frames]
    assert f_measure(masks, scene, first=95) > 0.9


@pytest.mark.parametrize("options", [{}, {"norm": "max"}, {"first_guess": "plain"}])
@pytest.mark.parametrize("colour", [False, True])
def test_the_paper_preset(options, colour):
    fast = [replace(mover, start=(30, 60 + 99 * row), velocity=(9, 0)) for row, mover in enumerate(MOVERS)]
    scene = replace(STILL_CAMERA, frames=30, shape=(240, 320), camera=Camera(shake=2), objects=fast, colour=colour)
    assert f_measure(sparsight.segment(scene, preset="paper", **options).masks, scene) > 0.8


def test_an_empty_scene_has_empty_masks():
    assert not sparsight.segment(replace(STILL_CAMERA, objects=[], frames=30, noise=6)).masks.any()


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("footage", [np.zeros((3, 8, 8), np.uint8), np.full((9, 11, 300, 3), 290.0)])
def test_flat_footage(footage, preset):
    result = sparsight.segment(footage, preset=preset)
    assert not result.masks.any()
    np.testing.assert_allclose(result.background, footage[0], atol=0.01)


def test_the_background_and_the_objects(frames):
    each = list(sparsight.segment_stream(frames))[60]
    assert np.abs(each.background() - STILL_CAMERA.background(60).clip(0, 255)).mean() < 1
    found = sorted(each.objects(), key=lambda found: found.y)
    assert [(o.x, o.y) for o in found] == [pytest.approx(mover.position(60), abs=0.6) for mover in MOVERS]
    assert (found[0].width, found[0].height) == pytest.approx(MOVERS[0].size, abs=2)


@pytest.mark.parametrize(
    "convert",
    [
        lambda grey: np.repeat(grey[..., None], 3, 3),
        lambda grey: grey.astype(np.uint16) * 257,
        lambda grey: grey.astype(np.float32) / 255,
    ],
)
def test_the_form_of_the_frames_changes_nothing(frames, convert):
    grey = frames[::2, ..., 1]
    assert np.array_equal(sparsight.segment(convert(grey)).masks, sparsight.segment(grey).masks)


def test_thermal_footage_in_kelvin():
    scene = replace(STILL_CAMERA, colour=False)
    assert f_measure(sparsight.segment([frame / 40 + 285 for frame in scene]).masks, scene) > 0.9


def test_threads_do_not_change_the_result(frames):
    assert np.array_equal(sparsight.segment(frames, threads=1).masks, sparsight.segment(frames, threads=3).masks)


def test_an_iterator_is_read_once_and_not_far_ahead(frames):
    read = 0

    def stream():
        nonlocal read
        for index in range(1200):
            read += 1
            yield frames[index % len(frames)]

    for each in sparsight.segment_stream(stream(), threads=1):
        assert read - each.frame.index <= 501
    assert each.frame.index == 1199


def test_the_background_follows_slow_change():
    scene = replace(STILL_CAMERA, frames=900, objects=[replace(MOVERS[0], first=780)])
    later = replace(scene, seed=5)
    frames = [(scene.render(t) * (1 - t / 900) + later.render(t) * (t / 900)).astype(np.uint8) for t in range(900)]
    assert f_measure(sparsight.segment(frames, span=300, rank=1).masks, scene) > 0.93


@pytest.mark.parametrize("count", [3, 199, 200, 300, 301, 1234])
def test_stretches_cover_every_frame_with_samples_from_round_it(count):
    start, sampler = 0, Sampler(300, 200, 100, 20)
    for end, samples, followers in [*filter(None, (sampler.push(int) for _ in range(count))), sampler.flush()]:
        positions = [position for position, _ in samples]
        assert min(count, 9) <= len(positions) <= 20
        assert followers
        assert followers.keys() <= set(positions)
        assert positions[0] < start + 20
        assert end - 20 < positions[-1] < positions[0] + 300
        start = end
    assert start == count


def test_a_saved_background_is_applied_frozen(frames, tmp_path):
    model = sparsight.fit_background(frames)
    model.save(tmp_path / "model.npz")
    still = np.repeat(frames[60:61], 5, axis=0)  # A fresh fit would see no foreground here.
    masks = sparsight.segment(still, model=tmp_path / "model.npz").masks
    assert np.array_equal(masks, sparsight.segment(still, model=model).masks)
    assert sparsight.score_masks(masks[:1], [STILL_CAMERA.mask(60)]).f_measure > 0.93
    with pytest.raises(sparsight.InputError, match="exists"):
        model.save(tmp_path / "model.npz")
    with pytest.raises(sparsight.InputError, match="fit a new one"):
        sparsight.segment(frames[:, :50], model=model)


def test_a_background_of_format_1_still_opens():
    model = sparsight.BackgroundModel.load(Path(__file__).with_name("stored") / "background-1.npz")
    assert np.array_equal(model.image(), np.arange(16 * 24, dtype=np.uint16).reshape(16, 24) * 10 + 5000)


def test_a_file_that_is_no_background_is_refused(tmp_path):
    np.savez(tmp_path / "other.npz", basis=np.array([print], object))
    np.savez(tmp_path / "later.npz", sparsight_background=99)
    (tmp_path / "text.npz").write_text("words")
    for name, message in (("other", "not a saved"), ("text", "not a saved"), ("later", "later Sparsight")):
        with pytest.raises(sparsight.InputError, match=message):
            sparsight.BackgroundModel.load(tmp_path / f"{name}.npz")


def test_the_subtractor_in_an_opencv_loop(frames):
    subtractor, bgr = sparsight.BackgroundSubtractor(), frames[..., ::-1]
    for frame in bgr:
        mask = subtractor.apply(frame)
    assert (mask.dtype, mask.shape, set(np.unique(mask))) == (np.uint8, frame.shape[:2], {0, 255})
    background = subtractor.getBackgroundImage()
    assert np.abs(background[..., ::-1] - STILL_CAMERA.background(0).clip(0, 255)).mean() < 1
    for _ in range(40):
        subtractor.apply(bgr[0] // 2, learningRate=0)
    assert np.array_equal(subtractor.getBackgroundImage(), background)


def test_the_subtractor_starts_again_when_the_view_changes(frames):
    subtractor, other = sparsight.BackgroundSubtractor(), replace(STILL_CAMERA, objects=[], seed=9, texture=45)
    for frame in [*frames, *other]:
        mask = subtractor.apply(frame)
    assert not mask.any()


def test_a_real_video(data, cli, tmp_path):
    video = data / "video/sbi/CaVignal"
    cli("segment", video / "input", "-o", tmp_path, "--background", "--objects", "--video")
    assert sparsight.evaluate(tmp_path, video).f_measure > 0.95
    assert {"background.png", "background.npz", "objects.csv", "overlay.mp4"} < {
        path.name for path in tmp_path.iterdir()
    }


@pytest.mark.parametrize("size", [(4, 4), (3, 9), (40, 25)])
def test_looking_only_where_a_lattice_stirs_gives_the_mask_of_the_whole_frame(size):
    objects = [SolidObject((20 + 131 * n, 30 + 97 * n), (1.3, 0.7), size=size) for n in range(4)]
    scene = Scene(12, (400, 520), objects=objects, colour=True)
    model, separator = sparsight.fit_background(replace(scene, objects=())), ByEvidence(sparsight.SegmentOptions())
    views = [separator.view(frame, model) for frame in scene]
    whole = np.array([separator.separate(view, model).mask for view in views])
    assert whole.any(axis=(1, 2)).all()
    assert np.array_equal([separator.mask(view, model) for view in views], whole)


def test_a_background_is_freed_as_soon_as_the_next_is_fitted(frames):
    gc.collect()
    gc.disable()
    try:
        models = [weakref.ref(each.model) for each in sparsight.segment_stream(frames, span=12, threads=1)]
        assert len(set(map(id, models))) > 3
        assert models[0]() is None
    finally:
        gc.enable()
