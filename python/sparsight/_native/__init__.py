"""Loads the one build of the compiled core that suits this processor."""

import importlib
import os
from typing import TYPE_CHECKING

from sparsight._native._cpu import supported_levels

__all__ = ["LEVEL_VARIABLE", "core", "supported_levels"]

LEVEL_VARIABLE = "SPARSIGHT_CPU_LEVEL"


def _chosen_level() -> str:
    levels = supported_levels()
    level = os.environ.get(LEVEL_VARIABLE, "").lower() or levels[-1]
    if level not in levels:
        raise ImportError(f"{LEVEL_VARIABLE} is {level!r}, but this processor runs only: {', '.join(levels)}")
    return level


if TYPE_CHECKING:
    from sparsight._native import _core as core
else:
    core = importlib.import_module(f"{__name__}.{_chosen_level()}._core")
