"""The first guess at which samples show the background where. It works on small copies.

These are (samples, planes, H, W) in half precision, as they would otherwise be the largest thing in a small run.
"""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from sparsight.base.arrays import Floats, Mask
from sparsight.segmentation.ghosts import find_ghosts
from sparsight.segmentation.model import NOISE_FLOOR
from sparsight.segmentation.relight import in_light_of

_PATCH = 4
_RECURRING_SHARE = 0.12  # The background of a patch must show in about this share of the samples.
_NEAR_MEDIAN = 30
_GHOST_TRIALS, _MOST_TURNS = 24, 6
_LEAST_SUPPORT, _LEAST_SUPPORT_SHARE = 3, 0.04


def near_median(samples: Floats) -> Mask:
    near: Mask = np.abs(samples[:, 0] - np.median(samples[:, 0].astype(np.float32), axis=0)) < _NEAR_MEDIAN
    return near


def even_out_light(samples: Floats) -> None:
    """In place. Under a light that keeps changing, a flat object would recur more exactly than the ground."""
    usual = np.median(samples[:: 1 + len(samples) // 16].astype(np.float32), axis=0)
    floor = np.broadcast_to(NOISE_FLOOR[: len(usual)], usual.shape).copy()
    for sample in samples:
        sample -= in_light_of(sample.astype(np.float32), usual, floor) - usual


def recurring(samples: Floats) -> Mask:
    """The background is what comes back most exactly, patch by patch, even if it is hidden most of the time."""
    count, planes, height, width = samples.shape
    rows, cols = height // _PATCH, width // _PATCH
    grid = samples[..., : rows * _PATCH, : cols * _PATCH].reshape(count, planes, rows, _PATCH, cols, _PATCH)
    neighbours = min(max(2, int(count * _RECURRING_SHARE)), count - 1)

    def rows_of_patches() -> Iterator[Floats]:
        """Each is (cols, samples, values). All at once would be a second copy of the samples."""
        return (row.astype(np.float32, order="C").reshape(cols, count, -1) for row in grid.transpose(2, 4, 0, 1, 3, 5))

    def tightness(row: Floats) -> Floats:
        row = row - row.mean(axis=1, keepdims=True)
        energy = np.square(row).sum(axis=2)
        squares = energy[:, :, None] + energy[:, None] - 2 * row @ row.transpose(0, 2, 1)
        nearest = np.sort(squares, axis=2)[..., 1 : neighbours + 1]
        mean: Floats = np.sqrt(np.maximum(nearest, 0)).sum(axis=2) / (max(neighbours, 1) * _PATCH)
        return mean

    spread = np.array([tightness(row) for row in rows_of_patches()])
    # What is near the lens is blurred, and so recurs more exactly than it deserves.
    detail = np.array([_texture(row[..., : _PATCH**2]) for row in rows_of_patches()])
    cost = np.log1p(spread) - np.log1p(detail) / 3
    # Neighbouring patches, and faintly all patches, vote too, so that the choices fit together.
    cost += np.dstack([cv2.blur(cost[..., sample], (5, 5)) for sample in range(count)]) + cost.mean(axis=(0, 1)) / 2
    best = cost.argmin(axis=2)[..., None]
    gaps = (row - np.take_along_axis(row, own[..., None], 1) for row, own in zip(rows_of_patches(), best, strict=True))
    distance = np.array([np.linalg.norm(gap, axis=2) for gap in gaps]) / _PATCH
    alike = np.moveaxis(distance <= 2 * np.take_along_axis(spread, best, 2) + 3, 2, 0)
    y, x = (np.minimum(np.arange(size) // _PATCH, cells - 1) for size, cells in ((height, rows), (width, cols)))
    return np.asarray(alike.take(y, axis=1).take(x, axis=2))


def _texture(patches: Floats) -> Floats:
    """By the middle step between neighbours. The outline of things that keep to one lane is no texture."""
    squares = patches.reshape(*patches.shape[:-1], _PATCH, _PATCH)
    steps = np.concatenate([np.diff(squares, axis=axis).reshape(*patches.shape[:-1], -1) for axis in (-1, -2)], axis=-1)
    return np.asarray(2 * np.sort(np.abs(steps), axis=-1)[..., steps.shape[-1] // 2])


def remove_ghosts(samples: Floats, shown: Mask) -> None:
    """Corrects `shown` in place where it has taken an object that stood still for the background."""
    weight = np.divide(1, np.maximum(shown.sum(axis=0), 1), dtype=np.float32)

    def mean_where_shown(images: Iterable[Floats]) -> Floats:
        return np.asarray(sum(image * (weight * mask) for image, mask in zip(images, shown, strict=True)))

    base = mean_where_shown(samples)
    variance = mean_where_shown(np.square(sample - base) for sample in samples) + NOISE_FLOOR[: len(base)] ** 2
    trials = samples[:: 1 + len(samples) // _GHOST_TRIALS]
    for sample in (each.astype(np.float32) for each in [*trials, *trials]):
        differs = (np.square(sample - base) / variance).sum(axis=0) > 16
        for region in find_ghosts(sample, base, differs):
            # What lies behind must come back as it was, or it is only something else that passes.
            inside = samples[:, :, region].astype(np.float32)
            gap = np.abs(sample[:, region] - base[:, region]).mean()
            support = np.quantile(np.abs(inside - sample[:, region]).mean(axis=1), 0.65, axis=1) < 0.35 * gap
            # An object stands once or twice. What keeps coming back is the ground, behind something near.
            turns = np.count_nonzero(np.diff(support[support | (shown[:, region].mean(axis=1) > 0.5)]))
            if support.sum() >= max(_LEAST_SUPPORT, _LEAST_SUPPORT_SHARE * len(samples)) and turns <= _MOST_TURNS:
                base[:, region], shown[:, region] = np.median(inside[support], axis=0), support[:, None]
