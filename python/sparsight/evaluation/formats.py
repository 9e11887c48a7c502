"""A table of measures as text: for the page, in Markdown and in LaTeX."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

COLUMNS = {
    "detect": {
        "pd": "Pd",
        "fa": "Fa",
        "false_per_frame": "False a frame",
        "f_measure": "F",
        "shooting_pd": "Shooting Pd",
        "shooting_fa": "Shooting Fa",
        "auc": "ROC area",
        "pd_at_1e4": "Pd at Fa 1e-4",
        "scrg": "SCRG",
        "bsf": "BSF",
        "iou": "IoU",
        "niou": "nIoU",
        "ms_per_frame": "ms a frame",
    },
    "segment": {
        "f_measure": "F",
        "recall": "Recall",
        "precision": "Precision",
        "specificity": "Specificity",
        "fpr": "FPR",
        "fnr": "FNR",
        "pwc": "PWC",
        "ms_per_frame": "ms a frame",
    },
}
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}", "\n": " "}
_LATEX |= {character: f"\\{character}" for character in "&%$#_{}"}


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]

    def markdown(self) -> str:
        def line(cells: Sequence[str]) -> str:
            return f"| {' | '.join(map(_markdown, cells))} |\n"

        rule = "|---" * len(self.header) + "|\n"
        return f"## {_markdown(self.title)}\n\n{line(self.header)}{rule}{''.join(map(line, self.rows))}\n"

    def latex(self) -> str:
        lines = [" & ".join(map(_latex, cells)) + " \\\\\n" for cells in (self.header, *self.rows)]
        return (
            f"\\begin{{table}}\n\\centering\n\\caption{{{_latex(self.title)}}}\n"
            f"\\begin{{tabular}}{{l{'r' * (len(self.header) - 1)}}}\n\\hline\n{lines[0]}\\hline\n{''.join(lines[1:])}"
            "\\hline\n\\end{tabular}\n\\end{table}\n\n"
        )


def measures_table(title: str, job: str, by_method: Mapping[str, Mapping[str, Any]]) -> Table:
    keys = [key for key in COLUMNS[job] if any(measures[key] is not None for measures in by_method.values())]
    rows = [[method, *(number(measures[key]) for key in keys)] for method, measures in by_method.items()]
    return Table(title, ["Method", *(COLUMNS[job][key] for key in keys)], rows)


def number(value: float | None) -> str:
    if value is None:
        return "-"
    if math.isinf(value):
        return "Inf"
    if 0 < value < 0.005:
        return f"{value:.1e}".replace("e-0", "e-")
    return f"{value:.{3 if value < 10 else 1 if value < 1000 else 0}f}"


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&#~$]", r"\\\g<0>", text).replace("\n", " ")


def _latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in text)
