"""What both jobs let a user say about tracks."""

from dataclasses import dataclass

from sparsight.base.options import Options, option

_FASTEST, _LEAST_FASTEST = 0.1, 30.0  # By default: of the frame's width, and in pixels.


@dataclass(frozen=True, kw_only=True)
class TrackOptions(Options):
    max_speed: float | None = option(
        None, "The fastest object, in pixels a frame over the ground.", most=1000, unset="a tenth of the width"
    )


def speed_limit(given: float | None, shape: tuple[int, ...]) -> float:
    return given or max(_FASTEST * shape[1], _LEAST_FASTEST)
