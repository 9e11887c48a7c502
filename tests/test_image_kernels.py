import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparsight.base.threads import Workers
from sparsight.motion.geometry import resample, transform_points
from sparsight.numerics.over_time import temporal_quantiles


@given(st.integers(1, 70), st.floats(0, 1, width=32), st.integers(1, 4), st.booleans(), st.booleans())
@pytest.mark.filterwarnings("ignore:All-NaN")
def test_the_temporal_quantiles_are_numpys(count, share, least, subtract, magnitudes):
    random, shape = np.random.default_rng(count), (2 * count, 5, 29)
    both = np.where(random.random(shape) < 0.2, np.nan, random.normal(size=shape)).astype(np.float32)
    stack, minus = both[::2], both[1::2] if subtract else None
    values = stack - minus if subtract else stack
    values = np.abs(values) if magnitudes else values
    expected = np.where(np.isfinite(values).sum(axis=0) >= least, np.nanquantile(values, [share, 0.5], axis=0), np.nan)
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
