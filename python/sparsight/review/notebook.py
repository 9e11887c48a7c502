"""How a result shows itself: a short line, a picture with a summary, a plot, and tables for pandas."""

from abc import ABC, abstractmethod
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np

from sparsight.base.arrays import Array
from sparsight.io.record import RunRecord
from sparsight.review import page

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Shown(ABC):
    run: RunRecord

    @abstractmethod
    def picture(self) -> Array:
        """What was found, drawn over the scene, in 8-bit RGB."""

    @abstractmethod
    def _totals(self) -> dict[str, int]: ...

    def _to_picture(self) -> Array | None:
        """From the first frame's pixels, by a shift and a scale."""
        return None

    def __repr__(self) -> str:
        run, totals = self.run, "".join(f", {count} {name}" for name, count in self._totals().items())
        warnings = f", {len(run.warnings)} warnings" * bool(run.warnings)
        return f"<{type(self).__name__}: {run.frames} frames of {run.width}x{run.height}{totals}{warnings}>"

    def _repr_html_(self) -> str:
        return page.render(
            "notebook.html",
            title=f"{type(self).__name__} of {self.run.input}",
            totals={"frames": self.run.frames, **self._totals()},
            warnings=self.run.warnings,
            picture=page.inline_picture(self.picture()),
        )

    def plot(self, axes: "Axes | None" = None) -> "Axes":  # noqa: UP037 - inspect.signature would evaluate it.
        """Draws the picture, in the first frame's pixels.

        Args:
            axes: Matplotlib's. By default those of a new figure.

        Returns:
            The axes.
        """
        if axes is None:
            from matplotlib import pyplot

            axes = pyplot.subplots()[1]
        picture, to_picture = self.picture(), self._to_picture()
        scale, left, top = (1, 0, 0) if to_picture is None else (to_picture[0, 0], *to_picture[:2, 2])
        edges = np.array([-left, picture.shape[1] - left, picture.shape[0] - top, -top]) - 0.5
        axes.imshow(picture, extent=(edges[0] / scale, edges[1] / scale, edges[2] / scale, edges[3] / scale))
        axes.set(xlabel="x", ylabel="y", title=", ".join(f"{count} {name}" for name, count in self._totals().items()))
        return axes


def import_pandas() -> ModuleType:
    try:
        import pandas
    except ImportError:
        raise ImportError("to_dataframe needs pandas: pip install pandas") from None
    return pandas
