"""The shift between two images by phase correlation, to the nearest pixel."""

import os
import threading

import numpy as np

from sparsight.base.arrays import Array, Floats
from sparsight.motion.geometry import translation

# pyFFTW's planner has a lock of its own, which no other thread may hold at a fork.
_planning = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_planning.acquire, after_in_parent=_planning.release, after_in_child=_planning.release)


def _transformed(kind: str, values: Array, shape: tuple[int, ...]) -> Array:
    with _planning:
        from pyfftw.interfaces import numpy_fft  # Slow to import, and most runs never get here.

        # Its threads are OpenMP's, which hang after a fork.
        return np.asarray(getattr(numpy_fft, kind)(values, shape, threads=1))


def phase_correlate(reference: Floats, image: Floats) -> Floats:
    """The translation from the reference to the image. Shifts of half the size or more wrap round."""
    window = np.outer(*(np.hanning(size) for size in image.shape)).astype(np.float32)
    first, second = _transformed(
        "rfft2", np.stack([(each - each.mean()) * window for each in (reference, image)]), image.shape
    )
    cross = second * first.conj()
    magnitude = np.abs(cross)
    # Only frequencies above the noise are whitened; in a smooth scene the others would drown the peak.
    surface = _transformed("irfft2", cross / (magnitude + 10 * np.median(magnitude) + 1e-30), image.shape)
    peak, size = np.array(np.unravel_index(surface.argmax(), image.shape)), np.array(image.shape)
    dy, dx = (peak + size // 2) % size - size // 2
    return translation(dx, dy)
