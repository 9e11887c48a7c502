"""The shift between two images by phase correlation, to the nearest pixel."""

import numpy as np

from sparsight.base.arrays import Floats
from sparsight.motion.geometry import translation


def phase_correlate(reference: Floats, image: Floats) -> Floats:
    """The translation from the reference to the image. Shifts of half the size or more wrap round."""
    from pyfftw.interfaces import numpy_fft  # Slow to import, and most runs never get here.

    window = np.outer(*(np.hanning(size) for size in image.shape)).astype(np.float32)
    first, second = numpy_fft.rfft2(np.stack([(each - each.mean()) * window for each in (reference, image)]), threads=1)
    cross = second * first.conj()
    magnitude = np.abs(cross)
    # Only frequencies above the noise are whitened; in a smooth scene the others would drown the peak.
    surface = numpy_fft.irfft2(cross / (magnitude + 10 * np.median(magnitude) + 1e-30), image.shape, threads=1)
    peak, size = np.array(np.unravel_index(surface.argmax(), image.shape)), np.array(image.shape)
    dy, dx = (peak + size // 2) % size - size // 2
    return translation(dx, dy)
