"""Runs methods over labelled sequences."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path

from sparsight.base.errors import require, require_choice
from sparsight.base.threads import resolve_threads
from sparsight.evaluation.comparison import Clock, Comparison, Output, Trial, score_trial
from sparsight.evaluation.datasets import Sequence, find_sequences
from sparsight.evaluation.report import write_comparison
from sparsight.io.record import RunRecord
from sparsight.io.results import ResultFolder
from sparsight.runs.decisions import Cut, Rule, best_cut, parse_rule, tracked
from sparsight.runs.entrants import NAMES, Entry, run_entry, takes
from sparsight.runs.stream import Progress

# These two take from a third of a second to seconds for each frame, so they run only when named.
_ON_REQUEST = ("ipi", "mslstipt")


def compare(
    dataset: str | os.PathLike[str],
    methods: Iterable[str] | Mapping[str, Entry] | None = None,
    *,
    decide: Mapping[str, float | str] | None = None,
    every: int = 1,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Runs methods over labelled footage, and scores them all alike.

    Args:
        dataset: A labelled sequence, or a tree of them.
        methods: Names such as "default", "paper" and "ipi:step=20". In a mapping, a value may also be a `Path` to
            another tool's results, or a callable from a list of frames to a score map, a mask, rows of x, y or rows of
            left, top, width, height for each.
        decide: By method, how its score maps become detections: a share of each frame's maximum, "above:LEVEL",
            "best" for whichever of those suits each sequence's labels best, or "tracks" for our tracker.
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
    rules = {name: parse_rule(rule) for name, rule in (decide or {}).items()}
    for name in rules:
        require_choice("each method in decide", name, entries)
    comparison = Comparison([], [], every)
    comparison.warnings.extend(
        f"{name} has the threshold that suits each sequence's labels best, which is an advantage"
        for name, rule in rules.items()
        if rule == "best"
    )
    for name, entry in entries.items():
        require(any(takes(entry, each) for each in sequences), f"{name} can take none of the sequences in {dataset}")
    plan = [Trial(sequence, name) for sequence in sequences for name in entries if takes(entries[name], sequence)]
    sources: dict[Sequence, dict[int, str]] = {}
    for trial in plan:
        if trial.sequence not in sources:
            sources = {trial.sequence: {each.position: each.source for each in trial.sequence.open().pending(True)}}
        run = partial(run_entry, entries[trial.method], trial.sequence, sources[trial.sequence], threads)
        if trial.method in rules:
            run = partial(_decided, run, rules[trial.method], trial, sources[trial.sequence])
        warnings = score_trial(trial, run, sources[trial.sequence], every)
        comparison.warnings.extend(warning for warning in warnings if warning not in comparison.warnings)
        comparison.trials.append(trial)
        if progress:
            progress(len(comparison.trials), len(plan))
    return comparison


def _decided(
    run: Callable[[set[int], Clock], Iterator[Output]],
    rule: Rule,
    trial: Trial,
    sources: dict[int, str],
    wanted: set[int],
    clock: Clock,
) -> Iterator[Output]:
    def f_measure(outputs: Iterable[Output]) -> float:
        score_trial(tried := Trial(trial.sequence, ""), lambda *_: iter(outputs), sources, 1)
        return float(tried.measures["f_measure"] or 0)

    if rule == "tracks":
        require(not trial.sequence.are_unrelated, f"{trial.sequence.name} holds single images, which have no tracks")
        trial.decision = "tracks"
        return (each for each in tracked(list(run(set(sources), clock))) if each.position in wanted)
    outputs: Iterable[Output] = run(wanted, clock)
    cut = rule if isinstance(rule, Cut) else best_cut(outputs := list(outputs), f_measure)
    trial.decision = str(cut)
    return map(cut.apply, outputs)


def compare_to_folder(
    dataset: str | os.PathLike[str],
    output: str | os.PathLike[str],
    methods: Iterable[str] | Mapping[str, Entry] | None = None,
    *,
    overwrite: bool = False,
    decide: Mapping[str, float | str] | None = None,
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
        decide: As for `compare`.
        every: Only every so-manyth frame is scored.
        threads: By default, all cores.
        progress: Is called with the trials done, and their total.

    Returns:
        The measures of each method on each sequence.
    """
    with ResultFolder(Path(output), overwrite) as folder:
        comparison = compare(dataset, methods, decide=decide, every=every, threads=threads, progress=progress)
        write_comparison(comparison, f"Comparison on {Path(dataset).resolve().name}", folder)
        names = list({trial.method: 0 for trial in comparison.trials})
        settings = {"methods": names, "decide": dict(decide or {}), "every": every, "threads": resolve_threads(threads)}
        folder.finish(asdict(RunRecord("compare", str(dataset), settings, warnings=comparison.warnings)))
    return comparison
