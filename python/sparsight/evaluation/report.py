"""Writes a comparison: tables, curves, and one page."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from sparsight.evaluation.comparison import Comparison, Trial
from sparsight.evaluation.formats import Table, measures_table
from sparsight.evaluation.panels import COLOURS
from sparsight.evaluation.targets import THRESHOLDS, Roc
from sparsight.io.results import ResultFolder
from sparsight.review import page
from sparsight.review.page import Markup, tag

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_JOB_TITLES = {"detect": "Small targets", "segment": "Foreground"}
_NOTES = {
    "detect": "Pd, Fa and F are by the centroid rule, on each method's own detections. The curves and the areas are by "
    "the shooting rule, on raw score maps, before any tracking.",
    "segment": "By CDnet's rules. All but mog2 and knn see frames from the future, which is an advantage.",
}


def write_comparison(comparison: Comparison, title: str, folder: ResultFolder) -> None:
    _write_measures(comparison, folder)
    tables = summary_tables(comparison) + [_sequence_table(trials) for trials in _by_sequence(comparison.trials)]
    folder.file("tables.md").write_bytes("".join(map(Table.markdown, tables)).encode(errors="replace"))
    folder.file("tables.tex").write_bytes("".join(map(Table.latex, tables)).encode(errors="replace"))
    body = [part for job in _JOB_TITLES for part in _job_section(comparison, job, folder)]
    notes = [f"Every {comparison.every}th frame is scored."] * (comparison.every > 1) + comparison.warnings
    folder.file("report.html").write_bytes(page.document(title, tag("ul", *(tag("li", note) for note in notes)), *body))


def summary_tables(comparison: Comparison, jobs: Iterable[str] = _JOB_TITLES) -> list[Table]:
    tables = []
    for job in jobs:
        categories = list({trial.sequence.category: 0 for trial in comparison.trials if trial.sequence.job == job})
        for category in [None] * bool(categories) + categories * (len(categories) > 1):
            title = f"{_JOB_TITLES[job]}: mean" + ("" if category is None else f" of {category or 'the top folder'}")
            tables.append(measures_table(title, job, comparison.means(job, category)))
    return tables


def _by_sequence(trials: Iterable[Trial]) -> list[list[Trial]]:
    grouped: dict[str, list[Trial]] = {}
    for trial in trials:
        grouped.setdefault(trial.sequence.name, []).append(trial)
    return list(grouped.values())


def _sequence_table(trials: list[Trial]) -> Table:
    sequence = trials[0].sequence
    return measures_table(sequence.name, sequence.job, {trial.method: trial.measures for trial in trials})


def _write_measures(comparison: Comparison, folder: ResultFolder) -> None:
    for job in _JOB_TITLES:
        if trials := [trial for trial in comparison.trials if trial.sequence.job == job]:
            table = folder.table(f"{job}.csv", ["sequence", "method", *trials[0].measures])
            for trial in trials:
                table.write([trial.sequence.name, trial.method, *trial.measures.values()])
    if curves := [(trial, trial.roc) for trial in comparison.trials if trial.roc]:
        table = folder.table("roc.csv", ["sequence", "method", "threshold", "pd", "fa"])
        for trial, roc in curves:
            for point in np.column_stack([THRESHOLDS, *roc]).tolist():
                table.write([trial.sequence.name, trial.method, *point])


def _job_section(comparison: Comparison, job: str, folder: ResultFolder) -> Iterator[Markup]:
    trials = [trial for trial in comparison.trials if trial.sequence.job == job]
    if not trials:
        return
    methods = list({trial.method: 0 for trial in trials})

    def curves(members: list[Trial], name: str) -> Iterator[Markup]:
        rocs = {method: [trial.roc for trial in members if trial.method == method and trial.roc] for method in methods}
        if any(rocs.values()):
            figure = _roc_figure(
                {method: Roc(*np.mean(each, axis=0)) if each else None for method, each in rocs.items()}
            )
            figure.savefig(folder.file(f"curves/{name}.pdf"))
            figure.savefig(folder.file(f"curves/{name}.svg"))
            yield page.chart(figure, "ROC curves")

    yield from (tag("h2", _JOB_TITLES[job]), tag("p", _NOTES[job]))
    for table in summary_tables(comparison, [job]):
        yield from (tag("h3", table.title), page.table(table.header, table.rows))
    yield from curves(trials, "mean")
    legend = (tag("b", f"{name} ", style=f"color: rgb{colour}") for name, colour in COLOURS.items())
    yield from (tag("h3", "By sequence"), tag("p", "In the pictures: ", *legend))
    for position, members in enumerate(_by_sequence(trials), 1):
        table, name = _sequence_table(members), members[0].sequence.name.replace("/", "-")
        rows = (
            tag(
                "div",
                *(page.picture(page.encode_jpeg(t.pictures[frame]), f"{t.method}, frame {frame}") for t in members),
                class_="row",
            )
            for frame in members[0].pictures
        )
        parts = page.table(table.header, table.rows), *curves(members, f"{position:02d}-{name}"), *rows
        yield tag("details", tag("summary", table.title), *parts, **({"open": ""} if position == 1 else {}))


def _roc_figure(curves: Mapping[str, Roc | None]) -> "Figure":
    from matplotlib.figure import Figure

    figure = Figure((7, 3.4), layout="constrained")
    axes, lines = figure.subplots(), {}
    for index, (method, roc) in enumerate(curves.items()):
        if roc:
            [lines[method]] = axes.plot(
                np.maximum(roc.fa, 1e-7), roc.pd, color=f"C{index}", linestyle="-" if index < 10 else "--"
            )
    axes.set(xscale="log", xlim=(1e-7, 1), ylim=(-0.02, 1.02), xlabel="Fa (0 is drawn at the left edge)", ylabel="Pd")
    # Plain labels and no minor ticks: typesetting them would take most of a small comparison's time.
    axes.set_xticks(10.0 ** np.arange(-7, 1), [*(f"1e{power}" for power in range(-7, 0)), "1"])
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    for text in figure.legend(lines.values(), lines.keys(), loc="outside right upper").get_texts():
        text.set_parse_math(False)
    return figure
