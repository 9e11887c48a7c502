"""Tables of numbers as spreadsheets save them, and tables that spreadsheets open safely."""

import csv
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np

from sparsight.base.arrays import Array, Floats
from sparsight.base.errors import InputError, require

_SEPARATORS = ",;\t| "
_HEADER_WITHIN = 100  # Lines.
_BLOCK, _LARGEST = 5000, 1e15
_DECIMAL_COMMA = re.compile(r"^([+-]?[0-9]+),([0-9]+(?:[eE][+-]?[0-9]+)?)$")
# A spreadsheet runs these as formulas: at a cell's start, and wherever its own separator would begin one.
_FORMULA = r"[\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20]"
_UNGUARDED, _GUARDED = (re.compile(rf"(?:^|(?<=[;,\t])){mark}(?={_FORMULA})") for mark in ("", "'"))


class Table:
    """The one reader of tables with a header. It takes them a block at a time, so a long one is quick and small."""

    def __init__(self, path: Path, names: Sequence[str]) -> None:
        """The first name is the key: a row that has nothing in the others is passed over."""
        self.path, self._names = path, names
        with _opened(path) as file:
            self._start, self._separator, self.header = _find_header(list(islice(file, _HEADER_WITHIN)), names, path)

    def columns(self, optional: Sequence[str] = (), texts: Sequence[str] = ()) -> dict[str, Array]:
        """The named ones as numbers. An `optional` one is NaN where it is empty or absent."""
        found: dict[str, list[Array]] = {name: [] for name in (*self._names, *optional, *texts)}
        for lines, rows in self._blocks():
            cells = dict(zip(self.header, zip(*rows, strict=False), strict=False))
            for name, blocks in found.items():
                own = cells.get(name, ("",) * len(rows))
                if name in texts:
                    plain = {each: _GUARDED.sub("", each) for each in set(own)}
                    blocks.append(np.array([plain[each] for each in own], object))
                else:
                    blocks.append(self._numbers(own, lines, name, name in optional))
        return {name: np.concatenate([np.zeros(0), *blocks]) for name, blocks in found.items()}

    def rows(self) -> Iterator[list[str]]:
        """As text, with decimal points."""
        for _, rows in self._blocks():
            for row in rows:
                yield row if self._separator == "," else [_DECIMAL_COMMA.sub(r"\1.\2", cell) for cell in row]

    def _blocks(self) -> Iterator[tuple[list[int], list[list[str]]]]:
        """Rows as long as the header, with the numbers of their lines."""
        width, values = len(self.header), [self.header.index(name) for name in self._names[1:]]
        with _opened(self.path) as file:
            reader = csv.reader(islice(file, self._start + 1, None), delimiter=self._separator, skipinitialspace=True)
            lines, rows = [], []
            try:
                for row in reader:
                    if len(row) != width:
                        where = f"{self.path}, line {self._start + 1 + reader.line_num}"
                        require(
                            not "".join(row[width:]).strip(),
                            f"{where} has more cells than the header; are its decimals commas?",
                        )
                        row = (row + [""] * width)[:width]
                    if row[values[0]].strip() or any(row[at].strip() for at in values):
                        lines.append(self._start + 1 + reader.line_num)
                        rows.append(row)
                    if len(rows) == _BLOCK:
                        yield lines, rows
                        lines, rows = [], []
            except csv.Error as error:
                raise InputError(f"{self.path}, line {self._start + 1 + reader.line_num}: {error}") from None
            yield lines, rows

    def _numbers(self, cells: Sequence[str], lines: Sequence[int], name: str, is_optional: bool) -> Floats:
        if is_optional and not any(cells):
            return np.full(len(cells), np.nan)
        with suppress(ValueError):
            if (np.abs(values := np.array(cells, float)) < _LARGEST).all():
                return values
        return np.array(
            [
                np.nan
                if is_optional and not cell.strip()
                else _number(cell.strip(), self._separator, f"{self.path}, line {line}", name)
                for cell, line in zip(cells, lines, strict=True)
            ]
        )


def read_rows(path: Path, *names: str) -> Floats:
    return np.column_stack(list(Table(path, names).columns().values()))


def read_bare_table(path: Path, least: int) -> Floats:
    """Rows of at least so many numbers, known by their places. Any title or header above them is passed over."""
    with _opened(path) as file:
        lines = file.readlines()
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


@contextmanager
def _opened(path: Path) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield file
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
            # Most, so that a first row with a fault in it is named and not taken for a header.
            if (
                len(cells) >= least
                and 2 * sum(bool(re.fullmatch(r"[+-]?[0-9.,]+([eE].*)?", cell)) for cell in cells[:least]) > least
            ):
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
    require(abs(value) < _LARGEST, f"{where}: {column} is {cell!r}, which is not a number")
    return value


class TableWriter:
    def __init__(self, file: TextIO, header: Sequence[str] | None) -> None:
        self._writer = csv.writer(file, lineterminator="\n")
        if header:
            self._writer.writerow(header)

    def write(self, row: Iterable[object]) -> None:
        self._writer.writerow(map(_cell, row))


@lru_cache(256)
def _guarded(text: str) -> str:
    return _UNGUARDED.sub("'", text.replace("\r", " ").replace("\n", " "))


def _cell(value: object) -> object:
    if isinstance(value, str):
        return _guarded(value)
    if isinstance(value, float):
        return f"{value:.9g}"
    return int(value) if isinstance(value, bool) else value
