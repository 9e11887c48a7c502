"""What both jobs let a user say about tracks."""

from dataclasses import dataclass

from sparsight.base.options import Options, option


@dataclass(frozen=True, kw_only=True)
class TrackOptions(Options):
    max_speed: float | None = option(
        None, "The fastest object, in pixels a frame over the ground.", most=1000, unset="a tenth of the width"
    )
