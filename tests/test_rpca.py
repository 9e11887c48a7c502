import numpy as np
import pytest
from pyrpca import rpca_pcp_ialm

import sparsight
from checks import gross_errors, low_rank_tensor, relative_error
from footage import grey_frames, real_bands
from reference.lstt import algorithm_1
from sparsight.scenes import PointTarget, Scene


@pytest.fixture(scope="module")
def band():
    scene = Scene(40, (10, 90), targets=[PointTarget((5, 4), (2, 0)), PointTarget((80, 6), (-1.5, 0), peak=-40)])
    return np.array(list(scene), float).transpose(2, 0, 1)


@pytest.mark.parametrize("scale", [1e-200, 1e-6, 1, 255, 1e200])
def test_defaults_recover_a_low_rank_tensor_at_any_scale(scale):
    random = np.random.default_rng(0)
    low_rank, sparse = low_rank_tensor(random, (100, 100, 20), 5), gross_errors(random, (100, 100, 20), 0.1)
    result = sparsight.tensor_rpca((low_rank + sparse) * scale)
    assert result.converged
    assert result.residual < 1e-7
    assert relative_error(result.low_rank / scale, low_rank) < 1e-5
    assert relative_error(result.sparse / scale, sparse) < 1e-5


@pytest.mark.parametrize("clip", ["hui06_0000", "hui17_0000"])
def test_real_bands_agree_with_the_reference(data, clip):
    for x in real_bands(data / "infrared/hui" / clip, 50):
        expected = algorithm_1(x)
        for dtype, tolerance in ((np.float32, 0.03), (np.float64, 1e-7)):
            result = sparsight.tensor_rpca(x.astype(dtype), preset="paper")
            assert np.linalg.norm(result.sparse - expected.sparse) <= tolerance * np.linalg.norm(expected.sparse)
        assert result.iterations == expected.iterations
        assert result.residual == pytest.approx(expected.residual)
        assert relative_error(result.low_rank, expected.low_rank) < 1e-10


def test_the_clip_that_breaks_lapack(data):
    for x in real_bands(data / "infrared/halmstad/drone_156", 10, start=100):
        result = sparsight.tensor_rpca(x, preset="paper")
        assert result.converged
        assert relative_error(result.low_rank + result.sparse, x) == pytest.approx(result.residual, rel=0.01)


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize(
    ("options", "reference_options"),
    [
        ({}, {}),
        ({"protected_rank": 0}, {"protected_rank": 0}),
        ({"protected_rank": 3}, {"protected_rank": 3}),
        ({"sign": "positive"}, {"lowest": 0}),
        ({"sign": "negative"}, {"highest": 0}),
        ({"weights": np.linspace(0.5, 3, 10)}, {"prior": np.linspace(0.5, 3, 10)}),
    ],
)
def test_options_agree_with_the_reference(band, wide, options, reference_options):
    x = band.transpose(1, 0, 2) if wide else band
    result, expected = sparsight.tensor_rpca(x, preset="paper", **options), algorithm_1(x, **reference_options)
    assert result.iterations == expected.iterations
    assert relative_error(result.sparse, expected.sparse) < 1e-7


def test_an_infinite_weight_forbids_an_entry(band):
    weights = np.where(np.arange(90) < 45, np.inf, 1)[:, None, None]
    sparse = sparsight.tensor_rpca(band, preset="paper", weights=weights).sparse
    assert not sparse[:45].any()
    assert sparse[45:].any()


@pytest.mark.parametrize("shape", [(80, 60, 5), (60, 80, 5)])
def test_missing_entries_are_filled_in(shape):
    random = np.random.default_rng(1)
    low_rank, missing = low_rank_tensor(random, shape, 2), random.random(shape) < 0.15
    x = np.where(missing, np.nan, low_rank + gross_errors(random, shape, 0.03))
    result = sparsight.tensor_rpca(x, missing=missing, rho=1.2)
    assert relative_error(result.low_rank, low_rank) < 1e-5
    assert not result.sparse[missing].any()


@pytest.mark.parametrize("iterations", [1, 2, 7])
def test_a_run_that_is_cut_short_returns_the_parts_of_its_residual(iterations):
    x = np.random.default_rng(3).normal(size=(400, 60, 4))
    result = sparsight.tensor_rpca(x, max_iterations=iterations)
    assert relative_error(result.low_rank + result.sparse, x) == pytest.approx(result.residual)


@pytest.mark.parametrize("shape", [(300, 80), (80, 300), (2500, 30)])
def test_matrix_rpca_agrees_with_pyrpca(shape):
    random = np.random.default_rng(2)
    x = low_rank_tensor(random, (*shape, 1), 4)[..., 0] + gross_errors(random, shape, 0.1)
    assert_agrees_with_pyrpca(x)


def test_matrix_rpca_agrees_with_pyrpca_on_real_video(data):
    frames = grey_frames(data / "infrared/sky/easy1")
    assert_agrees_with_pyrpca(np.array([frame.pixels[::2, ::2].ravel() for frame in frames], float).T)


def assert_agrees_with_pyrpca(x):
    low_rank, sparse = rpca_pcp_ialm(x, max(x.shape) ** -0.5, verbose=False)
    result = sparsight.matrix_rpca(x)
    assert relative_error(result.low_rank, low_rank) < 1e-5
    assert relative_error(result.sparse, sparse) < 1e-5


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("kind", ["zero", "flat", "repeated", "one entry", "one tube", "one frame"])
def test_degenerate_input(band, kind, dtype, preset):
    x = {
        "zero": band * 0,
        "flat": band * 0 + 7,
        "repeated": np.repeat(band[:, :1], 40, axis=1),
        "one entry": band[:1, :1, :1],
        "one tube": band[:1, :1],
        "one frame": band[:, :1],
    }[kind].astype(dtype)
    result = sparsight.tensor_rpca(x, preset=preset)
    assert result.converged
    assert np.linalg.norm(result.low_rank + result.sparse - x) <= 1e-3 * np.linalg.norm(x)
    if kind in ("zero", "flat") or preset == "paper":
        assert not result.sparse.any()


def test_running_out_of_iterations_is_reported(band):
    result = sparsight.tensor_rpca(band, max_iterations=2)
    assert (result.iterations, result.converged) == (2, False)
    assert result.residual == pytest.approx(relative_error(result.low_rank + result.sparse, band))


@pytest.mark.parametrize("shape", [(200, 60, 10), (9000, 40, 1)])
def test_results_depend_on_neither_threads_nor_layout(shape):
    random = np.random.default_rng(3)
    x = (low_rank_tensor(random, shape, 3) + gross_errors(random, shape, 0.1)).astype(np.float32)
    x.flags.writeable = False
    expected = sparsight.tensor_rpca(x, threads=1)
    for threads, layout in ((2, np.asfortranarray(x)), (5, x[::-1].copy()[::-1]), (3, x.astype(">f4"))):
        result = sparsight.tensor_rpca(layout, threads=threads)
        assert np.array_equal(result.low_rank, expected.low_rank)
        assert np.array_equal(result.sparse, expected.sparse)


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (np.ones((4, 4)), {}, r"3 axes.*\(4, 4\)"),
        (np.ones((4, 0, 2)), {}, "empty"),
        (np.ones((4, 4, 2), complex), {}, "real numbers"),
        (np.full((4, 4, 2), np.nan), {}, "NaN"),
        (np.full((4, 4, 2), -np.inf, np.float32), {}, "infinite"),
        (np.ma.masked_equal(np.ones((4, 4, 2)), 1), {}, "masked"),
        *(
            (np.ones((4, 4, 2)), {name: value}, name)
            for name, value in [
                ("preset", "Paper"),
                ("threads", 0),
                ("weights", -1),
                ("weights", np.nan),
                ("weights", np.ones(3)),
                ("missing", np.ones((4, 4), bool)),
                ("sign", "up"),
                ("protected_rank", -1),
                ("protected_rank", 1.5),
                ("sparsity_weight", 0),
                ("rho", 0.5),
                ("tolerance", np.nan),
                ("max_iterations", 0),
                ("max_iteration", 5),
            ]
        ),
    ],
)
def test_bad_input_is_named(x, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sparsight.tensor_rpca(x, **options)


@pytest.mark.parametrize("share", [0.1, 0.5, 0.6])
@pytest.mark.parametrize("slices", [1, 4])
def test_the_default_fills_in_most_of_a_tensor(share, slices):
    random = np.random.default_rng(0)
    low, gone = low_rank_tensor(random, (120, 80, slices), 3), random.random((120, 80, slices)) < share
    result = sparsight.tensor_rpca(np.where(gone, np.nan, low), missing=gone)
    assert (result.converged, relative_error(result.low_rank, low) < 0.02) == (True, True)


def test_missing_must_hold_truth_values():
    x = np.where(np.eye(9), np.nan, 1)
    for missing in (np.ma.masked_invalid(x), x):
        with pytest.raises(sparsight.InputError, match="truth values"):
            sparsight.matrix_rpca(x, missing=missing)
