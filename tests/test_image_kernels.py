import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparsight._native import core
from sparsight.registration.geometry import resample, transform_points


@given(st.integers(1, 70), st.floats(0, 1, width=32), st.integers(1, 4))
@pytest.mark.filterwarnings("ignore:All-NaN")
def test_the_temporal_quantile_is_numpys(count, share, least):
    random = np.random.default_rng(count)
    stack = np.where(random.random((count, 5, 29)) < 0.3, np.nan, random.normal(size=(count, 5, 29))).astype(np.float32)
    expected = np.where(np.isfinite(stack).sum(axis=0) >= least, np.nanquantile(stack, share, axis=0), np.nan)
    np.testing.assert_allclose(core.temporal_quantile(stack, share, least), expected, atol=1e-4)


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
