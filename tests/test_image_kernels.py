import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparsight._native import core
from sparsight.base.threads import Workers
from sparsight.motion.geometry import resample, transform_points
from sparsight.numerics.over_time import temporal_quantiles
from sparsight.segmentation.model import Lighting


@given(
    st.integers(1, 70),
    st.floats(0, 1, width=32),
    st.integers(1, 4),
    st.booleans(),
    st.booleans(),
    st.booleans(),
)
@pytest.mark.filterwarnings("ignore:All-NaN")
def test_the_temporal_quantiles_are_numpys(count, share, least, subtract, magnitudes, in_halves):
    random, shape = np.random.default_rng(count), (2 * count, 5, 29)
    both = np.where(random.random(shape) < 0.2, np.nan, random.normal(size=shape)).astype(np.float32)
    halves = (both.view(np.uint32) >> 16).astype(np.uint16)
    both = (halves.astype(np.uint32) << 16).view(np.float32)
    stack, minus = both[::2], both[1::2] if subtract else None
    values = stack.astype(float) - (minus if subtract else 0)
    values = np.abs(values) if magnitudes else values
    expected = np.where(np.isfinite(values).sum(axis=0) >= least, np.nanquantile(values, [share, 0.5], axis=0), np.nan)
    if in_halves:
        stack, minus = halves[::2], halves[1::2] if subtract else None
    result = temporal_quantiles(stack, [share, 0.5], least, Workers(1), minus=minus, magnitudes=magnitudes)
    np.testing.assert_allclose(result, expected, atol=1e-4)


@given(st.floats(-3.2, 3.2), st.floats(0.5, 2), st.floats(-30, 30), st.floats(-2e-3, 2e-3))
def test_resampling_a_smooth_function(angle, scale, shift, tilt):
    def wave(points):
        return np.sin(points[..., 0] / 3) * np.cos(points[..., 1] / 4)

    grid = np.stack(np.meshgrid(np.arange(53), np.arange(41)), axis=2)
    cos, sin = scale * np.cos(angle), scale * np.sin(angle)
    transform = np.array([[cos, -sin, 20 + shift], [sin, cos, 20], [tilt, 0, 1]])
    result, sources = resample(wave(grid).astype(np.float32), transform, (41, 53), 2), transform_points(transform, grid)
    room = np.minimum(sources, [52, 40] - sources).min(axis=2)
    assert np.isnan(result[room < 1.99]).all()
    np.testing.assert_allclose(result[room > 2.01], wave(sources)[room > 2.01], atol=3e-3)


SHAPES = st.tuples(st.integers(1, 40), st.integers(1, 150))


def noise_of(*shape):
    return np.random.default_rng(shape).normal(0, 10, shape).astype(np.float32)


@given(SHAPES)
def test_the_filters_are_opencvs(shape):
    halved = cv2.pyrDown(image := noise_of(*shape))
    surround = cv2.pyrUp(cv2.GaussianBlur(halved, (5, 5), 0))[: shape[0], : shape[1]]

    def gaussian(side, sigma):
        return cv2.GaussianBlur(image, (side, side), sigma)

    for ours, theirs in [
        (core.fine_detail(image), gaussian(5, 0) - cv2.blur(image, (11, 11))),
        (core.spot_response(image, halved), gaussian(5, 0.9) - surround),
        (core.smoothed_size(image), np.abs(gaussian(5, 1))),
        (core.box_mean(image, 5), cv2.blur(image, (5, 5))),
        (core.box_mean(image, 15), cv2.blur(image, (15, 15))),
    ]:
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


@given(SHAPES, st.floats(1, 9))
def test_shrinking_takes_the_mean_of_each_cell(shape, factor):
    image, (height, width) = noise_of(*shape), (max(int(side / factor), 1) for side in shape)
    expected = image.repeat(height, 0).reshape(height, -1, shape[1]).mean(1).repeat(width, 1)
    np.testing.assert_allclose(
        core.shrink(image, height, width), expected.reshape(height, width, -1).mean(2), atol=1e-4
    )


@given(st.integers(1, 5), st.integers(0, 30), st.integers(0, 60), st.booleans())
def test_a_part_of_a_lit_background(vectors, top, left, has_field):
    basis, weights, field = noise_of(vectors, 3, 37, 71), noise_of(vectors) / 10, 1 + noise_of(5, 9) / 50
    gain = cv2.resize(field, (71, 37)) if has_field else 1
    expected = np.tensordot(weights, basis, 1) * gain
    expected[0] += 3 * gain + core.FLARE * (gain - 1)
    part = slice(top, top + 20), slice(left, left + 45)
    lit = Lighting(weights, 3, field if has_field else None).on(basis, part)
    np.testing.assert_allclose(lit, expected[:, *part], atol=1e-3)


@pytest.mark.parametrize("velocity", [(0, 0), (0.4, -0.2), (-0.4, 0.4)])
def test_a_sum_along_velocities_gathers_a_slow_spot(velocity):
    responses = np.zeros((15, 20, 70), np.float32)
    for t, response in enumerate(responses):
        right, down = (round(5 * each) * (t // 5 - 1) for each in velocity)
        response[10 + down, 40 + right], response[3, 5] = -4, np.nan
    sums = core.sum_along_velocities(
        [core.sum_terms(core.narrowed(each), np.full_like(each, 2)) for each in responses], 7
    )
    sums = core.widened(sums, False)
    luck = 3 * any(velocity)  # What the choice among the velocities is charged.
    assert sums[10, 40] == pytest.approx((-2 * 15 + luck) / 15**0.5, rel=2**-8)
    assert np.count_nonzero(sums) == 2
    assert np.isnan(sums[3, 5])
