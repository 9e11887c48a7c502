import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sparsight
from checks import low_rank_tensor, relative_error
from reference import lstt

shapes = st.tuples(st.integers(1, 70), st.integers(1, 70), st.integers(1, 9))
precisions = st.sampled_from([np.float32, np.float64])
TOLERANCE = {np.float32: 5e-5, np.float64: 1e-10}


@st.composite
def tensors(draw):
    """Random, and the kinds that break eigensolvers: rank-deficient, graded, and with equal singular values."""
    shape, random = draw(shapes), np.random.default_rng(draw(st.integers(0, 1000)))
    noise = random.normal(size=shape)
    kinds = [
        lambda: noise,
        lambda: noise + 1000,
        lambda: low_rank_tensor(random, shape, 2),
        lambda: noise * np.logspace(0, -12, shape[1])[:, None],
        lambda: np.ones(shape),
        lambda: np.repeat(noise[:, :1], shape[1], axis=1),
        lambda: np.eye(*shape[:2])[..., None] * noise[0, 0],
        lambda: np.linalg.qr(random.normal(size=(70, 70)))[0][:, : shape[1], None] * noise[0, 0],
        lambda: (noise > 1.5) + np.eye(*shape[:2])[..., None],
    ]
    return draw(st.sampled_from(kinds))()


def fourier_singular_values(x):
    return np.linalg.svd(np.moveaxis(np.fft.fft(x), 2, 0), compute_uv=False)


@given(tensors(), precisions)
def test_the_tube_transform_is_numpys(x, dtype):
    spectrum = sparsight.tube_transform(x.astype(dtype))
    assert relative_error(spectrum, np.fft.rfft(x)) < TOLERANCE[dtype] / 50
    assert relative_error(sparsight.inverse_tube_transform(spectrum, x.shape[2]), x) < TOLERANCE[dtype] / 50


def test_the_t_product_is_a_circular_convolution_of_slices():
    random = np.random.default_rng(0)
    a, b = random.normal(size=(4, 3, 6)), random.normal(size=(3, 5, 6))
    expected = np.stack([sum(a[..., j] @ b[..., k - j] for j in range(6)) for k in range(6)], axis=2)
    assert relative_error(sparsight.t_product(a, b), expected) < 1e-13


@given(tensors(), precisions, st.floats(-9, 0.2), st.sampled_from([1e-25, 1, 1e25]))
def test_singular_value_thresholding_matches_lapack(x, dtype, log_share, scale):
    threshold = fourier_singular_values(x).max() * 10**log_share
    actual = sparsight.psvt((x * scale).astype(dtype), threshold * scale)
    assert actual.dtype == dtype
    assert np.linalg.norm(actual / scale - lstt.psvt(x, threshold, 0)) < TOLERANCE[dtype] * np.linalg.norm(x)


@given(shapes, st.integers(0, 80), st.floats(0, 40), st.sampled_from([0, 1e5]))
def test_protected_values_are_kept(shape, rank, threshold, offset):
    x = np.random.default_rng(0).normal(size=shape) + offset
    difference = sparsight.psvt(x, threshold, rank) - lstt.psvt(x, threshold, rank)
    assert np.linalg.norm(difference) < 1e-10 * np.linalg.norm(x)


def test_single_precision_keeps_values_far_below_the_largest():
    x = (1000 + np.random.default_rng(0).normal(size=(256, 100, 1))).astype(np.float32)
    expected = lstt.psvt(x.astype(float), 15, 1)
    assert relative_error(sparsight.psvt(x, 15, 1) - 1000, expected - 1000) < 0.01


@given(tensors(), precisions)
def test_t_svd(x, dtype):
    u, s, v = sparsight.t_svd(x.astype(dtype))
    rebuilt = sparsight.t_product(sparsight.t_product(u, s), sparsight.t_transpose(v))
    assert relative_error(rebuilt, x) < TOLERANCE[dtype]
    identity = np.zeros(s.shape)
    identity[..., 0] = np.eye(len(s))
    for factor in (u, v):
        assert relative_error(sparsight.t_product(sparsight.t_transpose(factor), factor), identity) < TOLERANCE[dtype]
    assert relative_error(np.einsum("iif->fi", np.fft.fft(s)).real, fourier_singular_values(x)) < TOLERANCE[dtype]


@given(tensors(), st.integers(0, 3))
def test_partial_tubal_nuclear_norm(x, rank):
    values = fourier_singular_values(x)
    actual = sparsight.partial_tubal_nuclear_norm(x, rank)
    assert actual == pytest.approx(values[:, rank:].sum(), abs=1e-11 * values.sum())


def test_a_zero_tensor():
    zero = np.zeros((5, 4, 3))
    assert not sparsight.psvt(zero, 1, 1).any()
    assert not sparsight.t_svd(zero).s.any()
    assert sparsight.partial_tubal_nuclear_norm(zero) == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sparsight.psvt(np.ones((3, 3)), -1), "threshold"),
        (lambda: sparsight.psvt(np.ones((3, 3)), np.nan), "threshold"),
        (lambda: sparsight.psvt(np.ones((3, 3)), 1, -1), "protected_rank"),
        (lambda: sparsight.t_svd(np.full((3, 3, 2), np.inf)), "infinite"),
        (lambda: sparsight.t_product(np.ones((3, 3, 2)), np.ones((4, 3, 2))), "shapes"),
        (lambda: sparsight.inverse_tube_transform(np.ones((3, 3, 2)), 7), "cannot give 7"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
