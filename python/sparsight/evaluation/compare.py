"""Runs methods over labelled sequences, and scores them all alike."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from sparsight.arrays import Array
from sparsight.errors import require
from sparsight.evaluation import panels
from sparsight.evaluation.against_truth import SequenceScorer
from sparsight.evaluation.datasets import Sequence, find_sequences
from sparsight.evaluation.entrants import NAMES, Clock, Entry, Output, run_entry, takes
from sparsight.evaluation.masks import count_pixels, pool_counts
from sparsight.evaluation.targets import Roc
from sparsight.io.images import frame_numbers
from sparsight.io.truth import read_mask_truth
from sparsight.run import Progress

# These two take from a third of a second to seconds for each frame, so they run only when named.
_ON_REQUEST = ("ipi", "mslstipt")
_SHOWN = 0.35, 0.7  # Where in the scored frames the pictures are taken.


@dataclass
class Trial:
    """One method on one sequence."""

    sequence: Sequence
    method: str
    measures: dict[str, Any] = field(default_factory=dict)
    roc: Roc | None = None
    pictures: dict[int, Array] = field(default_factory=dict, repr=False)  # By the frame's position.


@dataclass(frozen=True)
class Comparison:
    trials: list[Trial]
    warnings: list[str]
    every: int

    def means(self, job: str, category: str | None = None) -> dict[str, dict[str, float | None]]:
        """By method: the mean over the sequences of each category, and then over the categories, as CDnet takes it."""
        grouped: dict[str, dict[str, list[Mapping[str, Any]]]] = {}
        for trial in self.trials:
            if trial.sequence.job == job and category in (None, trial.sequence.category):
                grouped.setdefault(trial.method, {}).setdefault(trial.sequence.category, []).append(trial.measures)
        return {method: _mean([_mean(each) for each in groups.values()]) for method, groups in grouped.items()}


def compare(
    dataset: str | os.PathLike[str],
    methods: Iterable[str] | Mapping[str, Entry] | None = None,
    *,
    every: int = 1,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """`methods` are names such as "default", "paper" and "ipi:step=20". In a mapping, a value may also be a `Path` to
    another tool's results, or a callable from a list of frames to a score map or a mask for each.

    With `every`, only every so-manyth frame is scored, and methods that can skip the others do.
    """
    require(every >= 1, f"every must be at least 1, not {every}")
    sequences = find_sequences(Path(dataset))
    if methods is None:
        methods = [name for job in NAMES for name in NAMES[job] if name not in _ON_REQUEST]
        entries: dict[str, Entry] = {name: name for name in methods if any(takes(name, each) for each in sequences)}
    else:
        entries = dict(methods) if isinstance(methods, Mapping) else {name: name for name in methods}
    comparison = Comparison([], [], every)
    for name, entry in entries.items():
        require(any(takes(entry, each) for each in sequences), f"{name} can take none of the sequences in {dataset}")
    plan = [Trial(sequence, name) for sequence in sequences for name in entries if takes(entries[name], sequence)]
    sources: dict[Sequence, dict[int, str]] = {}
    for trial in plan:
        if trial.sequence not in sources:
            sources = {trial.sequence: {each.position: each.source for each in trial.sequence.open().pending(True)}}
        warnings = _run(trial, entries[trial.method], sources[trial.sequence], every, threads)
        comparison.warnings.extend(warning for warning in warnings if warning not in comparison.warnings)
        comparison.trials.append(trial)
        if progress:
            progress(len(comparison.trials), len(plan))
    return comparison


def _run(trial: Trial, entry: Entry, sources: dict[int, str], every: int, threads: int | None) -> list[str]:
    clock, warnings = Clock(), []

    def outputs(scored: list[int]) -> Iterator[tuple[Output, bool]]:
        scored = scored[min(every // 2, len(scored) - 1) :: every]
        shown = {scored[int(share * len(scored))] for share in _SHOWN}
        for output in run_entry(entry, trial.sequence, sources, set(scored), threads, clock):
            yield output, output.position in shown

    if trial.sequence.job == "detect":
        scorer = SequenceScorer(trial.sequence.folder, sources)
        for output, is_shown in outputs(list(sources)):
            position, pixels, mask, scores, detections = output
            points = scorer.add(position, pixels.shape, detections or [], mask, scores, pixels)
            if is_shown and points is not None:
                trial.pictures[position] = panels.with_points(pixels, detections or [], points)
        trial.measures, trial.roc = asdict(scorer.scorer.scores()), scorer.scorer.roc()
        warnings = list(trial.measures.pop("warnings"))
    else:
        truth, counts = read_mask_truth(trial.sequence.folder), []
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
