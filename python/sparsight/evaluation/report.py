"""Writes a comparison: tables, curves, and one page."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import numpy as np

from sparsight.evaluation.comparison import Comparison, Trial, by_category, mean_roc
from sparsight.evaluation.formats import Table, measures_table
from sparsight.evaluation.panels import COLOURS
from sparsight.evaluation.targets import THRESHOLDS, Roc
from sparsight.io.results import ResultFolder
from sparsight.review import page

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_JOB_TITLES = {"detect": "Small targets", "segment": "Foreground"}
_NOTES = {
    "detect": "Pd, Fa and F are by the centroid rule, on each method's own detections. The curves and the areas are by "
    "the shooting rule, on raw score maps, before any tracking.",
    "segment": "By CDnet's rules. All but mog2, knn and dpgmm see frames from the future, which is an advantage.",
}


def write_comparison(comparison: Comparison, title: str, folder: ResultFolder) -> None:
    _write_measures(comparison, folder)
    tables = summary_tables(comparison) + [_sequence_table(trials) for trials in _by_sequence(comparison.trials)]
    folder.file("tables.md").write_bytes("".join(map(Table.markdown, tables)).encode(errors="replace"))
    folder.file("tables.tex").write_bytes("".join(map(Table.latex, tables)).encode(errors="replace"))
    jobs = [section for job in _JOB_TITLES if (section := _job_section(comparison, job, folder))]
    notes = [f"Every {comparison.every}th frame is scored."] * (comparison.every > 1) + comparison.warnings
    folder.file("report.html").write_bytes(
        page.render("comparison.html", title=title, notes=notes, jobs=jobs, colours=COLOURS).encode()
    )


def summary_tables(comparison: Comparison, jobs: Iterable[str] = _JOB_TITLES) -> list[Table]:
    tables = []
    for job in jobs:
        categories = list({trial.sequence.category: 0 for trial in comparison.trials if trial.sequence.job == job})
        for category in [None] * bool(categories) + categories * (len(categories) > 1):
            over = (
                f"of {category or 'the top folder'}"
                if category is not None
                else "within each folder, and then over them"
            )
            title = f"{_JOB_TITLES[job]}: mean {over}"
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
            table = folder.table(f"{job}.csv", ["sequence", "method", *trials[0].measures, "decision"])
            for trial in trials:
                table.write([trial.sequence.name, trial.method, *trial.measures.values(), trial.decision])
    if curves := [(trial, trial.roc) for trial in comparison.trials if trial.roc]:
        table = folder.table("roc.csv", ["sequence", "method", "threshold", "pd", "fa"])
        for trial, roc in curves:
            for point in np.column_stack([THRESHOLDS, *roc]).tolist():
                table.write([trial.sequence.name, trial.method, *point])


def _job_section(comparison: Comparison, job: str, folder: ResultFolder) -> dict[str, object] | None:
    trials = [trial for trial in comparison.trials if trial.sequence.job == job]
    if not trials:
        return None
    methods = list({trial.method: 0 for trial in trials})

    def curves(members: list[Trial], name: str) -> str | None:
        groups = by_category(members)
        rocs = {method: mean_roc(groups.get(method, [])) for method in methods}
        if not any(rocs.values()):
            return None
        import matplotlib

        figure = _roc_figure(rocs)
        with matplotlib.rc_context({"pdf.fonttype": 42}):  # Publishers refuse Type 3.
            figure.savefig(folder.file(f"curves/{name}.pdf"))
        figure.savefig(folder.file(f"curves/{name}.svg"))
        return page.inline_chart(figure)

    sequences = [
        (
            _sequence_table(members),
            curves(members, f"{position:02d}-{members[0].sequence.name.replace('/', '-')}"),
            [
                [(page.inline_picture(each.pictures[frame]), f"{each.method}, frame {frame}") for each in members]
                for frame in members[0].pictures
            ],
        )
        for position, members in enumerate(_by_sequence(trials), 1)
    ]
    return {
        "title": _JOB_TITLES[job],
        "note": _NOTES[job],
        "tables": summary_tables(comparison, [job]),
        "curves": curves(trials, "mean"),
        "sequences": sequences,
    }


def _roc_figure(curves: Mapping[str, Roc | None]) -> Figure:
    from matplotlib.figure import Figure

    figure = Figure((7, 3.4), layout="constrained")
    axes, lines = figure.subplots(), {}
    for index, (method, roc) in enumerate(curves.items()):
        if roc:
            # In steps, which end at the last that was measured: a slope would claim values that never were.
            [lines[method]] = axes.step(
                np.maximum(roc.fa[::-1], 1e-7),
                roc.pd[::-1],
                where="post",
                color=f"C{index}",
                linestyle="-" if index < 10 else "--",
            )
    axes.set(xscale="log", xlim=(1e-7, 1), ylim=(-0.02, 1.02), xlabel="Fa (0 is drawn at the left edge)", ylabel="Pd")
    # Plain labels and no minor ticks: typesetting them would take most of a small comparison's time.
    axes.set_xticks(10.0 ** np.arange(-7, 1), [*(f"1e{power}" for power in range(-7, 0)), "1"])
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    for text in figure.legend(lines.values(), lines.keys(), loc="outside right upper").get_texts():
        text.set_parse_math(False)
    return figure
