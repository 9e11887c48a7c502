"""One frame of the footage."""

from dataclasses import dataclass, field

import numpy as np

from sparsight.base.arrays import Array, Mask

USUAL_FPS = 30  # Stands in for an unknown rate.


@dataclass(frozen=True)
class Frame:
    """A picture, and its place in the input.

    Attributes:
        index: The 0-based position in the input.
        source: The name of the file that holds it; empty for an array.
        time_s: Seconds since the input began. None if it has no timestamps and no rate was given.
        pixels: (H, W) grey or (H, W, 3) RGB.
        missing: Where the input had patches of NaN. The pixels there are filled in from round about.
    """

    index: int
    source: str
    time_s: float | None
    pixels: Array = field(repr=False)
    missing: Mask | None = field(default=None, repr=False)

    def blank(self) -> Frame:
        """The same, with pixels that take no room."""
        return Frame(self.index, self.source, self.time_s, np.broadcast_to(np.uint8(0), self.pixels.shape))
