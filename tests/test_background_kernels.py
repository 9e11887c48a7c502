"""The core's steps on backgrounds and remainders, against NumPy, SciPy and known truth."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from reference import lstt
from sparsight._native import core
from sparsight.base.levels import Levels, Picture
from sparsight.base.stage import Workshop
from sparsight.motion.pyramid import Pyramid
from sparsight.segmentation.regression import Observation, regress

SHAPES = st.tuples(st.integers(3, 40), st.integers(3, 90))


def noise_of(*shape):
    return np.random.default_rng(shape).normal(0, 10, shape).astype(np.float32)


def with_gaps(values):
    return np.where(np.random.default_rng(0).random(values.shape) < 0.1, np.float32("nan"), values)


def halves(values):
    return core.narrowed(values.reshape(-1, values.shape[-1])).reshape(values.shape)


def floats(halves):
    return (halves.astype(np.uint32) << 16).view(np.float32)


def test_16_bits_keep_the_whole_range():
    values = np.array([[0.1, -3e-16, 1234.567, 1e30, 0, np.nan, -np.nan] * 7], np.float32)
    np.testing.assert_allclose(floats(halves(values)), values, 2**-8)
    np.testing.assert_array_equal(core.widened(halves(values), False), floats(halves(values)))
    np.testing.assert_array_equal(core.widened(halves(values), True), np.nan_to_num(floats(halves(values))))


@given(SHAPES, st.sampled_from([np.uint8, np.uint16, np.float32]), st.sampled_from([1, 3, -1]), st.booleans())
def test_any_piece_of_a_picture_has_the_planes_of_bt601(shape, dtype, step, is_bgr):
    pixels = np.random.default_rng(shape).integers(0, 256, (*shape, 3)).astype(dtype)[..., :: -1 if is_bgr else 1]
    red, green, blue = np.moveaxis((pixels - 4.0) * 1.5, 2, 0)
    luma = 0.299 * red + 0.587 * green + 0.114 * blue
    planes, picture = np.array([luma, 0.713 * (red - luma), 0.564 * (blue - luma)]), Picture(pixels, Levels(3, 1.5, 4))
    part, places = (slice(1, None, step), slice(2, None, step)), np.array([0, 5, luma.size - 1])
    for _ in ("from the pixels", "from the whole planes"):
        np.testing.assert_allclose(picture.part(*part), planes[:, *part], atol=1e-3)
        np.testing.assert_allclose(picture.at(places), planes.reshape(3, -1)[:, places], atol=1e-3)
        np.testing.assert_allclose(picture.bare().luma, luma, atol=1e-3)
        np.testing.assert_allclose(picture.planes, planes, atol=1e-3)


@given(SHAPES, st.sampled_from([0, 5]))
def test_a_remainder_loses_its_clipped_stripes_and_keeps_its_gaps(shape, limit):
    image, base = with_gaps(noise_of(2, *shape))
    clipped = (image - base).clip(-limit, limit)
    stripes = sum(
        np.nansum(clipped, axis, keepdims=True) / np.isfinite(clipped).sum(axis, keepdims=True).clip(30)
        for axis in (0, 1)
    )
    np.testing.assert_allclose(
        floats(core.subtract_base(image.copy(), base, limit)), image - base - stripes, 2**-8, 1e-3
    )


@given(SHAPES)
def test_spots_are_marked_with_a_margin(shape):
    image, limit = noise_of(*shape), np.full(shape, 6, np.float32)
    expected = ndimage.binary_dilation(np.abs(cv2.GaussianBlur(image, (5, 5), 1)) > limit, np.ones((3, 3)))
    np.testing.assert_array_equal(core.mark_spots(image, limit), expected)


@given(SHAPES, st.sampled_from([1, 2]))
def test_a_response_is_unknown_where_the_remainder_is(shape, step):
    known = with_gaps(noise_of(*shape))
    image, offset = noise_of(2, *known[::step, ::step].shape)
    expected = np.where(np.isnan(known[::step, ::step]), np.nan, core.spot_response(image, cv2.pyrDown(image)) - offset)
    np.testing.assert_allclose(
        floats(core.known_response(image, cv2.pyrDown(image), offset, halves(known), step)), expected, 2**-8, 1e-3
    )


@pytest.mark.parametrize("shape", [(20, 10, 75), (30, 5, 9), (4, 1, 64)])
def test_a_band_loses_the_papers_low_rank_part(shape):
    frames, rows, width = shape
    band = halves(with_gaps(noise_of(*shape) + noise_of(frames, 1, 1) * noise_of(rows, width) / 5))
    spots, limit = noise_of(*shape) > 15, np.full((rows, width), 30, np.float32)
    tamed = np.where(spots, 0, np.nan_to_num(floats(band).astype(float)).clip(-30, 30)).transpose(2, 0, 1)
    low_rank = lstt.psvt(tamed, 0.7 * 8 * rows**0.5 * (width**0.5 + frames**0.5), 0).transpose(1, 2, 0)
    expected = floats(band) - low_rank
    core.subtract_low_rank(band, spots.view(np.uint8), limit, 8)
    assert np.abs(low_rank).max() > 3
    np.testing.assert_allclose(floats(band), expected, 2**-8, 0.01)


def test_an_outline_is_all_that_is_joined_to_its_peak():
    y, x = np.mgrid[:150, :90]
    hook = (np.abs(np.hypot(x - 40, y - 64) - 7) < 2) & ~((x > 40) & (np.abs(y - 64) < 3))
    image = cv2.GaussianBlur(100 * hook.astype(np.float32), (0, 0), 1)
    response = core.narrowed(core.spot_response(image, cv2.pyrDown(image)).clip(0))
    [found], labels = core.find_objects(image, None, [(response, np.full_like(image, 0.1), None)], None, 3)
    smoothed = cv2.GaussianBlur(image, (3, 3), 0)
    assert np.array_equal(labels, smoothed >= smoothed[labels > 0].min())
    assert (labels[hook] == 1).all()
    assert found["area"] == labels.sum() < 2.5 * hook.sum()


def test_the_detail_at_the_points_alone_matches_as_the_whole_does():
    key, frame = (Pyramid(cv2.GaussianBlur(noise_of(61, 83), (0, 0), 1) + each) for each in noise_of(2, 61, 83) / 5)
    still = np.eye(3).ravel().tolist()
    whole = core.align(key.points, frame.detail, core.Motion.translation, still, 0)[1:]
    assert 0.5 < whole[0] < 0.99
    assert core.match_in_place(key.points, frame.image) == pytest.approx(whole, abs=1e-4)


def test_a_pool_of_light_has_its_gain_and_an_object_has_none():
    y, x = np.mgrid[:60, :80]
    ground, noise = 100 + 2 * noise_of(60, 80), np.full((60, 80), 2, np.float32)
    gain = np.float32(1 + 0.5 * np.exp(-((x - 20) ** 2 + (y - 30) ** 2) / 200))
    seen = (ground + core.FLARE) * gain - core.FLARE
    seen[20:35, 58:70] = 220
    assert np.abs(core.local_gain(seen, ground, noise) - gain).max() < 0.1
    assert core.local_gain(ground + 1, ground, noise) is None


@given(SHAPES)
def test_the_distance_and_the_noise_of_each_region(shape):
    (frame, background), noise = noise_of(2, 3, *shape), 3 + np.abs(noise_of(3, *shape))
    labels, count = ndimage.label(ndimage.uniform_filter(noise_of(*shape), 7) > 0, np.ones((3, 3)))
    inside = labels * ndimage.binary_erosion(labels)
    areas, distances, contrasts = (
        np.bincount(inside.ravel(), each.ravel(), count + 1)[1:]
        for each in (np.ones(shape), *np.linalg.norm([(frame - background) / noise, frame - background], axis=1))
    )
    measures = core.region_strengths(frame, background, noise, labels, count + 1).reshape(-1, 3)[1:]
    np.testing.assert_allclose(measures[:, 1], distances / areas.clip(1), 1e-4)
    np.testing.assert_allclose(measures[:, 2], contrasts / (distances + 1e-9), 1e-4)


@pytest.mark.parametrize(("shift", "is_new"), [((0, 3), False), ((-3, 2), False), ((0, 0), True)])
def test_the_background_displaced_is_no_object(shift, is_new):
    background, labels = 100 + noise_of(1, 30, 50), np.zeros((30, 50), np.int32)
    frame, labels[4:21, 9:30] = background.copy(), 1
    frame[:, 5:20, 10:29] = 250 if is_new else np.roll(background, shift, (1, 2))[:, 5:20, 10:29]
    share = core.region_strengths(frame, background, np.ones_like(frame), labels, 2)[3]
    assert share > 0.5 if is_new else share == 0


def test_a_fit_in_groups_of_samples_is_the_weighted_mean():
    samples, weights = noise_of(23, 3, 170, 110), np.random.default_rng(0).choice(np.uint8([0, 1, 100]), (23, 170, 110))
    observations = (
        Observation(Picture(each), None, own, np.ones(1)) for each, own in zip(samples, weights, strict=True)
    )
    basis, variance, _ = regress(observations, np.ones_like(samples[0]), 1, Workshop())
    shares = np.broadcast_to(weights[:, None] + 0.01, samples.shape)
    np.testing.assert_allclose(basis[0], np.average(samples, 0, shares), atol=1e-3)
    np.testing.assert_allclose(variance, np.average((samples - basis) ** 2, 0, shares), atol=1e-2)


def test_running_means_move_only_where_they_may():
    (frame, background, mean), noise = noise_of(3, 3, 9, 37), np.full((3, 9, 37), 2, np.float32)
    limits, variance = np.random.default_rng(0).choice(np.uint8([0, 3, 9]), (9, 37)), np.ones_like(mean)
    step, errors = 0.25 * (limits > 0), np.minimum(np.abs(frame - background), limits)
    expected = mean + step * (frame - mean), 1 + step * (errors**2 - 1)
    core.learn_frame(frame, background, noise, limits, 0.25, mean, variance)
    np.testing.assert_allclose((mean, variance), expected, atol=1e-4)
