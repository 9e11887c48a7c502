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
    lines = _read_lines(path)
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


def read_bare_table(path: Path, least: int) -> Floats:
    """Rows of at least so many numbers, known by their places. Any title or header above them is passed over."""
    lines = _read_lines(path)
    found = _find_numbers(lines, least)
    if found is None:
        raise InputError(f"{path} has no rows of at least {least} numbers")
    (start, separator), rows = found, list[list[float]]()
    for number, line in enumerate(lines[start:], start + 1):
        if cells := _cells(line, separator):
            where, width = f"{path}, line {number}", len(rows[0] if rows else cells)
            require(len(cells) == width, f"{where} has {len(cells)} cells, and the first row has {width}")
            rows.append([_number(cell, separator, where, f"cell {at}") for at, cell in enumerate(cells, 1)])
    return np.array(rows)


def is_bare_table(path: Path, least: int) -> bool:
    """Whether it begins with numbers, and so has no header."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return _find_numbers([file.read(10_000).lstrip().partition("\n")[0]], least) is not None


def _read_lines(path: Path) -> list[str]:
    try:
        return io.StringIO(path.read_text(encoding="utf-8-sig")).readlines()
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from None


def _cells(line: str, separator: str) -> list[str]:
    """Without the empty ones at either end."""
    bare = line[:10_000].strip().strip(separator)
    return [cell.strip() for cell in next(csv.reader([bare], delimiter=separator, skipinitialspace=True), [])]


def _find_numbers(lines: list[str], least: int) -> tuple[int, str] | None:
    for number, line in enumerate(lines[:_HEADER_WITHIN]):
        for separator in _SEPARATORS:
            cells = _cells(line, separator)
            if len(cells) >= least and all(re.fullmatch(r"[+-]?[0-9.,]+([eE].*)?", cell) for cell in cells[:least]):
                return number, separator
    return None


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
    def __init__(self, file: TextIO, header: Sequence[str] | None) -> None:
        self._writer = csv.writer(file, lineterminator="\n")
        if header:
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
