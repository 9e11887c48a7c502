"""Which Sparsight this is."""

from typing import NamedTuple

__version__ = "0.1.0"


class BuildInfo(NamedTuple):
    version: str
    transform: str  # "fftw" or "dense"
    instruction_level: str  # "baseline", "avx2" or "avx512"


def build_info() -> BuildInfo:
    """Which build is loaded.

    Returns:
        The `version`, the `transform` ("fftw" or "dense") and the `instruction_level`.
    """
    from sparsight._native import core

    return BuildInfo(__version__, core.transform_name(), core.instruction_level())
