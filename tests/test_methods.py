from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyrpca import rpca_pcp_ialm
from scipy import ndimage

import sparsight
from checks import relative_error
from reference import detectors, subtractors
from situations import STILL_CAMERA
from sparsight._native import core
from sparsight.baselines.detectors import DETECTORS
from sparsight.baselines.subtractors import SUBTRACTORS
from sparsight.scenes import Camera, PointTarget, Scene, SolidObject

SCENE = Scene(14, (80, 120), targets=[PointTarget((25, 25), (4, 2), peak=110)], texture=8)
FRAMES = np.array(list(SCENE))
IMAGES = FRAMES.astype(float)


def score_maps(method, frames=FRAMES, **parameters):
    stream = sparsight.detect_stream(frames, method=method, parameters=parameters, images=["scores"])
    return np.array([each.images["scores"] for each in stream])


@pytest.mark.parametrize("method", DETECTORS)
@pytest.mark.parametrize("convert", [lambda frames: frames, lambda frames: frames.astype(np.uint16) * 257])
def test_every_method_scores_a_plain_target_highest(method, convert):
    maps = score_maps(method, convert(FRAMES[:8]))
    assert len(maps) == 8
    for scores, (_, x, y) in list(zip(maps, SCENE.labels(), strict=False))[1:]:
        assert scores[round(y), round(x)] > 0.6 * scores.max() > 0


@pytest.mark.parametrize("method", DETECTORS)
def test_every_method_takes_black_and_tiny_frames(method):
    assert sparsight.detect(np.zeros((3, 9, 13), np.uint8), method=method).detections == []


@pytest.mark.parametrize("size", [4, 5])
def test_tophat(size):
    ours, theirs = score_maps("tophat", size=size)[0], ndimage.white_tophat(IMAGES[0], size)
    assert np.array_equal(ours[4:-4, 4:-4], theirs[4:-4, 4:-4])


def test_lcm_and_mpcm():
    lcm, mpcm = (score_maps(method, cells="3,7")[0] for method in ("lcm", "mpcm"))
    for y, x in [(0, 0), (25, 25), (26, 23), (79, 60), (40, 119)]:
        expected = np.max([detectors.cell_contrasts(IMAGES[0], y, x, cell) for cell in (3, 7)], axis=0).clip(0)
        assert (lcm[y, x], mpcm[y, x]) == pytest.approx(expected, rel=1e-4, abs=1e-3)


def test_tcf_and_stlcf():
    assert np.array_equal(score_maps("tcf")[9], IMAGES[9] - IMAGES[5:10].min(axis=0))
    spatial = np.abs(IMAGES[9] - (49 * ndimage.uniform_filter(IMAGES[9], 7, mode="nearest") - IMAGES[9]) / 48)
    expected = spatial / spatial.max() * np.abs(IMAGES[9] - IMAGES[6:13].mean(axis=0))
    assert relative_error(score_maps("stlcf")[9], expected) < 1e-4


def test_pstnn():
    assert relative_error(score_maps("pstnn", FRAMES[:1])[0], detectors.pstnn(IMAGES[0])) < 0.01


def test_pstnn_without_its_weights_keeps_more_of_the_clutter():
    weighted, plain = (score_maps("pstnn", FRAMES[:1], prior=each, reweight=each)[0] for each in (True, False))
    assert np.count_nonzero(plain) > 3 * np.count_nonzero(weighted)
    assert plain[25, 25] == plain.max()


def test_the_second_form_of_mslstipt_finds_the_target():
    for scores, (_, x, y) in zip(score_maps("mslstipt", FRAMES[:6], form=2), SCENE.labels(), strict=False):
        assert scores[round(y), round(x)] == scores.max() > 0


@pytest.mark.parametrize("method", ["mog2", "knn"])
def test_each_frame_keeps_its_own_background(method):
    frames = np.repeat(np.uint8([50, 200]), 60)[:, None, None, None] + np.zeros((16, 16, 3), np.uint8)
    results = list(sparsight.segment_stream(frames, method=method, parameters={"history": 10}))
    assert [results[at].background().mean() for at in (55, -1)] == pytest.approx([50, 200], abs=3)


@given(st.integers(0, 10_000), st.integers(1, 30))
def test_the_grid_cut_is_that_of_a_maximum_flow(seed, pair_cost):
    lean = np.random.default_rng(seed).integers(-30, 30, (13, 17), np.int32) // 5 * 5
    assert np.array_equal(core.cut_grid(lean, pair_cost), subtractors.cut(lean, pair_cost))


def test_the_windows_shrink_as_in_numpy():
    images = np.random.default_rng(0).normal(size=(19, 10, 14)).astype(np.float32)
    core.shrink_windows(ours := images.copy(), 0.4, 3)
    assert relative_error(ours, subtractors.shrink_windows(images, 0.4, 3)) < 1e-5


@pytest.mark.parametrize("method", ["decolor", "lsd", "dpgmm"])
def test_the_papers_rivals_agree_with_their_numpy_versions(method):
    movers = [SolidObject((5, 35), (4, 0), 10, size=(22, 16))]
    frames = np.array(list(Scene(30, (70, 90), objects=movers, texture=15, colour=method == "dpgmm")))
    parameters = {"light": False} if method == "dpgmm" else {"shrink": 1}
    ours = sparsight.segment(frames, method=method, parameters=parameters).masks
    assert sparsight.score_masks(ours, getattr(subtractors, method)(frames)).f_measure > 0.99


@pytest.mark.parametrize("method", SUBTRACTORS)
def test_every_subtractor_takes_flat_and_tiny_frames(method):
    assert not sparsight.segment(np.full((12, 9, 13), 90, np.uint8), method=method).masks[-1].any()


@pytest.mark.parametrize(
    ("most", "blocks"), [(1000, [range(0, 101, 10)]), (45, [range(0, 51, 10), range(60, 101, 10)])]
)
def test_ipi(most, blocks):
    layers = []
    for lefts in blocks:
        corners = [(top, left) for top in range(0, 61, 10) for left in lefts]
        matrix = np.array([IMAGES[0, top : top + 20, left : left + 20].ravel() for top, left in corners]).T
        sparse = rpca_pcp_ialm(matrix, 1 / 20, tol=1e-4, verbose=False)[1]
        for (top, left), column in zip(corners, sparse.T, strict=True):
            layers.append(np.full((80, 120), np.nan))
            layers[-1][top : top + 20, left : left + 20] = column.reshape(20, 20)
    scores = score_maps("ipi", FRAMES[:1], patch=20, most=most)[0]
    assert relative_error(scores, np.nanmedian(layers, axis=0).clip(0)) < 0.01


def test_single_frame_methods_take_images_of_different_sizes():
    images = [FRAMES[0], FRAMES[1, :60, :50]]
    assert [(d.frame, round(d.x)) for d in sparsight.detect(images, method="tophat").detections] == [(0, 25), (1, 29)]
    with pytest.raises(sparsight.InputError, match="first frame"):
        sparsight.detect(images, method="tcf")


@pytest.mark.parametrize(
    ("method", "parameters", "shake"),
    [
        ("pcp", {}, 0),
        ("pcp", {"align": "yes"}, 2),
        ("godec", {"frames": 50}, 0),
        ("decolor", {}, 0),
        ("lsd", {"shrink": 2}, 0),
        ("dpgmm", {}, 0),
        ("mog2", {"shadows": False}, 0),
        ("knn", {"shadows": False}, 0),
    ],
)
def test_subtractors(method, parameters, shake):
    fast = [replace(mover, velocity=(3 * mover.velocity[0], 0), first=70) for mover in STILL_CAMERA.objects]
    scene = replace(STILL_CAMERA, camera=Camera(shake=shake), objects=fast)
    result = sparsight.segment(scene, method=method, parameters=parameters)
    assert sparsight.score_masks(result.masks[70:], map(scene.mask, range(70, 120))).f_measure > 0.8
    assert result.background.shape[:2] == scene.shape


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "best"}, "method must be"),
        ({"method": "ipi", "parameters": {"size": 3}}, "a parameter of ipi"),
        ({"method": "ipi", "parameters": {"step": "ten"}}, "step cannot be"),
        ({"method": "ipi", "parameters": {"step": 0}}, "step must be positive"),
    ],
)
def test_bad_parameters_are_named(options, message):
    with pytest.raises(sparsight.InputError, match=message):
        sparsight.detect(FRAMES, **options)
