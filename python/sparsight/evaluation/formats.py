"""A table of measures as text: for the page, in Markdown and in LaTeX."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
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
        "jaccard": "J",
        "ms_per_frame": "ms a frame",
    },
}
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}", "\n": " "}
_LATEX |= {character: f"\\{character}" for character in "&%$#_{}"}


_LOWER_IS_BETTER = {"fa", "false_per_frame", "shooting_fa", "fpr", "fnr", "pwc", "ms_per_frame"}
_FEWEST_DIGITS, _MOST_DIGITS = 3, 6  # Significant ones.


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    best: set[tuple[int, int]]  # Rows and columns.

    def markdown(self) -> str:
        lines = [f"| {' | '.join(cells)} |\n" for cells in self._marked(_markdown, "**{}**")]
        return f"## {_markdown(self.title)}\n\n{lines[0]}{'|---' * len(self.header)}|\n{''.join(lines[1:])}\n"

    def latex(self) -> str:
        lines = [" & ".join(cells) + " \\\\\n" for cells in self._marked(_latex, "\\textbf{{{}}}")]
        label = "-".join(re.findall(r"[a-z0-9]+", self.title.casefold()))
        return (
            f"\\begin{{table}}\n\\centering\n\\caption{{{_latex(self.title)}. The best of each column is bold.}}\n"
            f"\\label{{tab:{label}}}\n\\begin{{tabular}}{{l{'r' * (len(self.header) - 1)}}}\n"
            f"\\hline\n{lines[0]}\\hline\n{''.join(lines[1:])}\\hline\n\\end{{tabular}}\n\\end{{table}}\n\n"
        )

    def _marked(self, escape: Callable[[str], str], bold: str) -> list[list[str]]:
        return [
            [bold.format(escape(cell)) if (row, at) in self.best else escape(cell) for at, cell in enumerate(cells)]
            for row, cells in enumerate([self.header, *self.rows], -1)
        ]


def measures_table(title: str, job: str, by_method: Mapping[str, Mapping[str, Any]]) -> Table:
    keys = [key for key in COLUMNS[job] if any(measures[key] is not None for measures in by_method.values())]
    columns, best = [list(by_method)], set()
    for at, key in enumerate(keys, 1):
        values = [measures[key] for measures in by_method.values()]
        top = (min if key in _LOWER_IS_BETTER else max)(each for each in values if each is not None)
        best |= {(row, at) for row, each in enumerate(values) if each == top and len(values) > 1}
        columns.append(_in_one_format(values))
    return Table(
        title, ["Method", *(COLUMNS[job][key] for key in keys)], [list(row) for row in zip(*columns, strict=True)], best
    )


def _in_one_format(values: Sequence[float | None]) -> list[str]:
    """With the fewest digits that tell them apart."""
    finite = {each for each in values if each is not None and math.isfinite(each)}
    largest, smallest = max(finite, default=0), min(finite - {0}, default=1)
    whole_digits = len(str(int(largest))) if largest > 1 else 0
    for digits in range(_FEWEST_DIGITS, _MOST_DIGITS + 1):
        form = f".{digits - 2}e" if smallest < 0.005 and largest < 0.5 else f".{max(digits - whole_digits, 0)}f"
        if len({format(each, form) for each in finite | {0}}) == len(finite | {0}):
            break
    return [
        format(each, form).replace("e-0", "e-").replace("e+0", "e") if each in finite else number(each)
        for each in values
    ]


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
