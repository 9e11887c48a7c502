"""Finds what moves in a video, with no training and no tuning."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sparsight.api import *  # noqa: F403
else:
    # NumPy and OpenCV load on first use, so that the command line starts at once and can size their thread pools.
    def __getattr__(name: str) -> object:
        api = import_module("sparsight.api")
        if name != "__all__" and name not in api.__all__:
            raise AttributeError(f"module 'sparsight' has no attribute {name!r}")
        globals()[name] = getattr(api, name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __getattr__("__all__")
