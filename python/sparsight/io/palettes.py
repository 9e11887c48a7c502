"""False colour, as thermal cameras paint it, turned back into one value for each pixel."""

from functools import cache

import cv2
import numpy as np

from sparsight.base.arrays import Array, Floats

_KNOWN = cv2.COLORMAP_JET, cv2.COLORMAP_TURBO
_SAMPLES, _CELL, _LEVELS = 2000, 24, 256
# In levels of RGB: how vivid a palette is, how near to it compression leaves a colour, and how much of it a scene uses.
_VIVID, _NEAR, _SHORTEST = 100, 10, 300
_LUMA = np.array([0.299, 0.587, 0.114])
_DROPPED_BITS = 2


class Palette:
    def __init__(self, colours: Floats) -> None:
        """From cold to warm."""
        from scipy.spatial import KDTree

        cells = np.indices((256 >> _DROPPED_BITS,) * 3).reshape(3, -1).T * 2**_DROPPED_BITS + (2**_DROPPED_BITS - 1) / 2
        self._table = np.asarray(KDTree(colours).query(cells)[1], np.uint8).reshape((256 >> _DROPPED_BITS,) * 3)

    def undo(self, pixels: Array) -> Array:
        return (
            np.asarray(self._table[tuple(np.moveaxis(pixels >> _DROPPED_BITS, 2, 0))]) if pixels.ndim == 3 else pixels
        )


def find_palette(pixels: Array) -> Palette | None:
    """None for true colour, and for a palette that only grows brighter, whose luma serves."""
    if pixels.ndim != 3 or pixels.dtype != np.uint8:
        return None
    samples = pixels.reshape(-1, 3)[np.random.default_rng(0).integers(0, pixels.size // 3, _SAMPLES)].astype(np.float32)
    # Black, white and grey may be text or a border.
    vivid = samples[np.ptp(samples, axis=1) > _VIVID]
    if len(vivid) < _SAMPLES / 2:
        return None
    # A known palette also holds the colours that this frame lacks.
    for colours in (*map(_known, _KNOWN), _curve_through(samples)):
        distances = np.linalg.norm(vivid[:, None] - colours, axis=2)
        first, last = np.quantile(distances.argmin(axis=1), [0.01, 0.99]).astype(int)
        used, luma = np.linalg.norm(np.diff(colours[first : last + 1], axis=0), axis=1).sum(), colours @ _LUMA
        turns_back = (np.maximum.accumulate(luma) - luma).max() > 3 * _NEAR
        if distances.min(axis=1).mean() < _NEAR and used > _SHORTEST and turns_back:
            return Palette(colours)
    return None


@cache
def _known(code: int) -> Floats:
    return cv2.applyColorMap(np.arange(_LEVELS, dtype=np.uint8)[None], code)[0, :, ::-1].astype(np.float32)


def _curve_through(samples: Floats) -> Floats:
    """The longest path in the shortest tree over the commoner colours. Its redder end is the warm one."""
    from scipy.sparse.csgraph import minimum_spanning_tree, shortest_path

    _, cell, counts = np.unique(samples // _CELL, axis=0, return_inverse=True, return_counts=True)
    nodes = np.array(
        [samples[cell.ravel() == at].mean(axis=0) for at in np.flatnonzero(counts >= min(2, int(counts.max())))]
    )
    tree = minimum_spanning_tree(np.linalg.norm(nodes[:, None] - nodes, axis=2))
    lengths, before = shortest_path(tree, directed=False, return_predecessors=True)
    start, end = np.unravel_index(lengths.argmax(), lengths.shape)
    path = [int(end)]
    while path[-1] != start:
        path.append(int(before[start, path[-1]]))
    along = lengths[end, path]
    curve = np.column_stack([np.interp(np.linspace(0, along[-1], _LEVELS), along, each) for each in nodes[path].T])
    warmth = curve @ (1, 0, -0.5)
    return curve if warmth[-_LEVELS // 4 :].mean() > warmth[: _LEVELS // 4].mean() else curve[::-1]
