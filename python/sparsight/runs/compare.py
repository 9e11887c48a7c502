"""Runs methods over labelled sequences."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path

from sparsight.base.errors import require
from sparsight.base.threads import resolve_threads
from sparsight.evaluation.comparison import Comparison, Trial, score_trial
from sparsight.evaluation.datasets import Sequence, find_sequences
from sparsight.evaluation.report import write_comparison
from sparsight.io.record import RunRecord
from sparsight.io.results import ResultFolder
from sparsight.runs.entrants import NAMES, Entry, run_entry, takes
from sparsight.runs.stream import Progress

# These two take from a third of a second to seconds for each frame, so they run only when named.
_ON_REQUEST = ("ipi", "mslstipt")


def compare(
    dataset: str | os.PathLike[str],
    methods: Iterable[str] | Mapping[str, Entry] | None = None,
    *,
    every: int = 1,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Runs methods over labelled footage, and scores them all alike.

    Args:
        dataset: A labelled sequence, or a tree of them.
        methods: Names such as "default", "paper" and "ipi:step=20". In a mapping, a value may also be a `Path` to
            another tool's results, or a callable from a list of frames to a score map or a mask for each.
        every: Only every so-manyth frame is scored, and methods that can skip the others do.
        threads: By default, all cores.
        progress: Is called with the trials done, and their total.

    Returns:
        The measures of each method on each sequence.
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
        run = partial(run_entry, entries[trial.method], trial.sequence, sources[trial.sequence], threads)
        warnings = score_trial(trial, run, sources[trial.sequence], every)
        comparison.warnings.extend(warning for warning in warnings if warning not in comparison.warnings)
        comparison.trials.append(trial)
        if progress:
            progress(len(comparison.trials), len(plan))
    return comparison


def compare_to_folder(
    dataset: str | os.PathLike[str],
    output: str | os.PathLike[str],
    methods: Iterable[str] | Mapping[str, Entry] | None = None,
    *,
    overwrite: bool = False,
    every: int = 1,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """What `sparsight compare` does: `compare`, with tables, curves and a page.

    Args:
        dataset: A labelled sequence, or a tree of them.
        output: The folder for the result.
        methods: As for `compare`.
        overwrite: Replace an earlier result in the folder.
        every: Only every so-manyth frame is scored.
        threads: By default, all cores.
        progress: Is called with the trials done, and their total.

    Returns:
        The measures of each method on each sequence.
    """
    with ResultFolder(Path(output), overwrite) as folder:
        comparison = compare(dataset, methods, every=every, threads=threads, progress=progress)
        write_comparison(comparison, f"Comparison on {Path(dataset).resolve().name}", folder)
        names = list({trial.method: 0 for trial in comparison.trials})
        settings = {"methods": names, "every": every, "threads": resolve_threads(threads)}
        folder.finish(asdict(RunRecord("compare", str(dataset), settings, warnings=comparison.warnings)))
    return comparison
