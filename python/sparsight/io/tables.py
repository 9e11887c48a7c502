"""Tables of numbers as spreadsheets save them, and tables that spreadsheets open safely."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

import numpy as np

from sparsight.base.arrays import Floats
from sparsight.base.errors import InputError, require

_SEPARATORS = ",;\t| "
_HEADER_WITHIN = 100  # Lines.


def read_columns(path: Path, names: Sequence[str]) -> dict[str, Floats]:
    """The named columns, as numbers. The first name is the key: a row that has nothing else is passed over."""
    try:
        lines = io.StringIO(path.read_text(encoding="utf-8-sig")).readlines()
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from None
    start, separator, header = _find_header(lines, names, path)
    positions = [header.index(name) for name in names]
    reader = csv.reader(lines[start + 1 :], delimiter=separator, skipinitialspace=True)
    rows = []
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw] + [""] * (len(header) - len(raw))
            where = f"{path}, line {start + 1 + reader.line_num}"
            require(not any(cells[len(header) :]), f"{where} has more cells than the header; are its decimals commas?")
            if any(cells[position] for position in positions[1:]):
                rows.append([_number(cells[at], separator, where, header[at]) for at in positions])
    except csv.Error as error:
        raise InputError(f"{path}, line {start + 1 + reader.line_num}: {error}") from None
    return dict(zip(names, np.array(rows, float).reshape(-1, len(names)).T, strict=True))


def read_rows(path: Path, *names: str) -> Floats:
    return np.column_stack(list(read_columns(path, names).values()))


def _find_header(lines: list[str], names: Sequence[str], path: Path) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[:_HEADER_WITHIN]):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True), [])
            header = [cell.strip().casefold() for cell in cells]
            if set(names) <= set(header):
                for name in names:
                    require(header.count(name) == 1, f"{path} has two columns named {name}; remove one")
                return number, separator, header
    raise InputError(f"{path} has no header with the columns {', '.join(names)}")


def _number(cell: str, separator: str, where: str, column: str) -> float:
    # Among commas, a quoted 1,234 may be either a thousand or a fraction.
    ambiguous = separator == "," and re.fullmatch(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}", cell)
    require(not ambiguous, f"{where}: {column} is {cell!r}, which can be read in two ways; use a decimal point")
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        value = math.nan
    require(math.isfinite(value), f"{where}: {column} is {cell!r}, which is not a number")
    return value


class TableWriter:
    def __init__(self, file: TextIO, header: Sequence[str]) -> None:
        self._writer = csv.writer(file, lineterminator="\n")
        self._writer.writerow(header)

    def write(self, row: Iterable[object]) -> None:
        self._writer.writerow(map(_cell, row))


def _cell(value: object) -> object:
    if isinstance(value, str):
        # A spreadsheet would run these as formulas.
        return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) or value[:1] in ("\t", "\r") else value
    if isinstance(value, float):
        return f"{value:.9g}"
    return int(value) if isinstance(value, bool) else value
