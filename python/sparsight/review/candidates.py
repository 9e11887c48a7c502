"""The candidates of a whole run: to look at, to filter, and to link."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from sparsight.base.arrays import Array
from sparsight.base.errors import require
from sparsight.counting.observations import Observations
from sparsight.detection.candidates import Spotted
from sparsight.detection.options import DetectOptions
from sparsight.io.frame_table import frame_row
from sparsight.io.record import RunRecord
from sparsight.review.notebook import Shown, import_pandas
from sparsight.review.scene import Mosaic, draw_dots, legible

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, repr=False)
class Candidates(Shown):
    """What `find_candidates` returns and `link` takes. `candidates["score"]` is a column.

    Attributes:
        table: A structured array in order of frame. Among its fields are frame, x, y, score, area, width and height.
            A frame that repeats the one before has no rows of its own.
        options: Those that found them.
        run: The options, timings and warnings.
        mosaic: The views that their picture is drawn on.
    """

    table: Array
    options: DetectOptions
    run: RunRecord
    mosaic: Mosaic
    _shots: Sequence[Spotted]

    @classmethod
    def of(cls, spotted: Sequence[Spotted], options: DetectOptions, run: RunRecord, mosaic: Mosaic) -> Self:
        table = np.concatenate([each.candidates for each in spotted])
        return cls(table, options, run, mosaic, [each._replace(candidates=table[:0]) for each in spotted])

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, column: str) -> Array:
        return self.table[column]

    def where(self, keep: ArrayLike) -> Self:
        """Those for which `keep`, one truth value for each row, is true."""
        keep = np.asarray(keep)
        require(
            keep.dtype == bool and keep.shape == self.table.shape, f"give {len(self)} truth values, one for each row"
        )
        return replace(self, table=self.table[keep])

    def to_dataframe(self) -> "DataFrame":  # noqa: UP037 - inspect.signature would evaluate it.
        """The table, for pandas."""
        frame: DataFrame = import_pandas().DataFrame(self.table)
        return frame

    def spotted(self) -> Iterator[Spotted]:
        """Frame by frame, as the linking takes them."""
        starts = np.searchsorted(self["frame"], [each.shot.blanks[0].index for each in self._shots[1:]])
        return (
            each._replace(candidates=own) for each, own in zip(self._shots, np.split(self.table, starts), strict=True)
        )

    def picture(self) -> Array:
        frames = [frame_row(each.shot.blanks[0], each.shot.pose.from_previous) for each in self._shots]
        return draw_dots(*legible(*self.mosaic.picture()), self.table, Observations(self.table, frames))

    def _to_picture(self) -> Array:
        return legible(*self.mosaic.picture())[1]

    def _totals(self) -> dict[str, int]:
        return {"candidates": len(self)}
