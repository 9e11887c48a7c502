"""The `memory` option: what a run may hold at once."""

from sparsight.errors import require

USUAL_GB = 2.0
_LIBRARIES = 0.25e9


def frames_within(memory_gb: float, frame_bytes: float, share: float, least: int, shape: tuple[int, ...]) -> int:
    """How many frames that cost this much fit in a share of the limit. Refuses if that is under `least`."""
    count = int((memory_gb * 1e9 - _LIBRARIES) * share / frame_bytes)
    needed = (least * frame_bytes / share + _LIBRARIES) / 1e9
    require(
        count >= least,
        f"{least} frames of {shape[1]}x{shape[0]} need {needed:.1f} GB, not {memory_gb:g}; raise --memory",
    )
    return count
