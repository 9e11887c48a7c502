"""The trials of a comparison, all scored alike."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sparsight.base.arrays import Array, Mask
from sparsight.base.errors import require
from sparsight.evaluation import panels
from sparsight.evaluation.against_truth import SequenceScorer
from sparsight.evaluation.datasets import Sequence
from sparsight.evaluation.masks import count_pixels, pool_counts
from sparsight.evaluation.targets import Roc
from sparsight.evaluation.truth import read_mask_truth
from sparsight.io.images import frame_numbers
from sparsight.review.notebook import import_pandas

if TYPE_CHECKING:
    from pandas import DataFrame

_SHOWN = 0.35, 0.7  # Where in the scored frames the pictures are taken.


class Output(NamedTuple):
    position: int
    pixels: Array
    mask: Mask
    scores: Array | None = None
    detections: list[tuple[float, float, int]] | None = None


@dataclass
class Clock:
    """The method's own time, without reading and scoring."""

    seconds: float = 0
    frames: int = 0


@dataclass
class Trial:
    """One method on one sequence."""

    sequence: Sequence
    method: str
    measures: dict[str, Any] = field(default_factory=dict)
    roc: Roc | None = None
    decision: str = ""  # If it is not the method's own.
    pictures: dict[int, Array] = field(default_factory=dict, repr=False)  # By the frame's position.


@dataclass(frozen=True)
class Comparison:
    """What `compare` returns.

    Attributes:
        trials: One for each method on each sequence, with its `measures`.
        warnings: What was left out, and why.
        every: Every so-manyth frame was scored.
    """

    trials: list[Trial]
    warnings: list[str]
    every: int

    def __repr__(self) -> str:
        methods, sequences = {trial.method for trial in self.trials}, {trial.sequence for trial in self.trials}
        return f"<Comparison: {len(methods)} methods on {len(sequences)} sequences>"

    def to_dataframe(self) -> "DataFrame":  # noqa: UP037 - inspect.signature would evaluate it.
        """The measures for pandas, with a row for each trial."""
        rows = [{"sequence": each.sequence.name, "method": each.method, **each.measures} for each in self.trials]
        frame: DataFrame = import_pandas().DataFrame(rows)
        return frame

    def means(self, job: str, category: str | None = None) -> dict[str, dict[str, float | None]]:
        """By method, for one `job`: the mean within each `category`, and then over them, as CDnet takes it."""
        return {
            method: _mean([_mean([each.measures for each in own]) for own in groups])
            for method, groups in by_category(
                [t for t in self.trials if t.sequence.job == job and category in (None, t.sequence.category)]
            ).items()
        }


def by_category(trials: list[Trial]) -> dict[str, list[list[Trial]]]:
    """By method. Every mean, of tables and of curves, is taken within these groups and then over them."""
    grouped: dict[str, dict[str, list[Trial]]] = {}
    for trial in trials:
        grouped.setdefault(trial.method, {}).setdefault(trial.sequence.category, []).append(trial)
    return {method: list(groups.values()) for method, groups in grouped.items()}


def mean_roc(groups: list[list[Trial]]) -> Roc | None:
    """Each sequence's best Pd within each Fa, as in the tables. A mean by threshold would rank methods otherwise."""
    rocs = [own for group in groups if (own := [trial.roc for trial in group if trial.roc])]
    if not rocs:
        return None
    rates = np.unique(np.concatenate([roc.fa for own in rocs for roc in own]))

    def best(roc: Roc) -> Array:
        return np.asarray(roc.pd[::-1][np.searchsorted(roc.fa[::-1], rates, "right") - 1])

    return Roc(np.mean([np.mean([best(roc) for roc in own], axis=0) for own in rocs], axis=0)[::-1], rates[::-1])


def score_trial(
    trial: Trial, run: Callable[[set[int], Clock], Iterator[Output]], sources: dict[int, str], every: int
) -> list[str]:
    """Fills in the trial, and returns the warnings. `run` gives the method's results for the positions asked."""
    clock, warnings = Clock(), []

    def outputs(scored: list[int]) -> Iterator[tuple[Output, bool]]:
        scored = scored[min(every // 2, len(scored) - 1) :: every]
        shown = {scored[int(share * len(scored))] for share in _SHOWN}
        for output in run(set(scored), clock):
            yield output, output.position in shown

    if trial.sequence.job == "detect":
        scorer = SequenceScorer(trial.sequence.truth, sources, may_overrun=True)
        for output, is_shown in outputs([at for at in sources if scorer.is_scored(at)]):
            position, pixels, mask, scores, detections = output
            points = scorer.add(position, pixels.shape, detections or [], mask, scores, pixels)
            if is_shown and points is not None:
                trial.pictures[position] = panels.with_points(pixels, detections or [], points)
        trial.measures, trial.roc = asdict(scorer.scorer.scores()), scorer.scorer.roc()
        warnings = list(trial.measures.pop("warnings"))
    else:
        truth, counts = read_mask_truth(trial.sequence.truth), []
        scored = {position: number for number, position in frame_numbers(sources).items() if number in truth.paths}
        for number in truth.paths.keys() - set(scored.values()):
            require(False, f"{truth.paths[number]} belongs to no frame of {trial.sequence.name}")
        for output, is_shown in outputs(list(scored)):
            labels, region = truth.read(scored[output.position])
            require(
                labels.shape == output.mask.shape,
                f"{truth.paths[scored[output.position]]} differs in size from its frame",
            )
            counts.append(count_pixels(output.mask, labels, region))
            if is_shown:
                trial.pictures[output.position] = panels.with_mask(output.pixels, output.mask, labels, region)
        trial.measures = asdict(pool_counts(counts))
    trial.measures["ms_per_frame"] = 1e3 * clock.seconds / clock.frames if clock.frames else None
    return warnings


def _mean(rows: list[Mapping[str, Any]]) -> dict[str, float | None]:
    known = {name: [row[name] for row in rows if row[name] is not None] for name in rows[0]}
    return {name: float(np.mean(values)) if values else None for name, values in known.items()}
