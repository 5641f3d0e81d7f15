"""Reading CSV tables as people and spreadsheets save them."""

import csv
import io
import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import charset_normalizer
import numpy as np

from ..backend.errors import InputError
from ..backend.types import Floats
from .scan import reading
from .tables import unescaped

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
SEPARATORS = ",;\t| "
HEADER_DEPTH = 100
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")
# With either mark this can be a pixel coordinate in the thousands, or one with three decimals.
THOUSANDS = re.compile(r"[-+]?[1-9]\d?[.,]\d{3}")


@dataclass(frozen=True)
class Sheet:
    """The wanted columns of a table, as text, with the line that each row came from."""

    path: Path
    separator: str
    lines: list[int]
    columns: dict[str, list[str]]

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}: {problem}")

    def numbers(self, *names: str) -> Floats:
        """Columns that share a decimal mark, as (rows, columns). NaN is a missing value."""
        cells = [
            cell.lower().replace("−", "-")
            for row in zip(*(self.columns[name] for name in names))
            for cell in row
        ]
        decimal = self._decimal_mark(cells, len(names))
        grouping = re.compile(rf"(?<=\d)[{'.' if decimal == ',' else ','}\s'’](?=\d{{3}}(?!\d))")
        values = np.full(len(cells), np.nan)
        for index, cell in enumerate(cells):
            if cell in MISSING:
                continue
            text = grouping.sub("", cell).replace(",", ".")
            if not NUMBER.fullmatch(text) or math.isinf(value := float(text)):
                row, column = divmod(index, len(names))
                raise self.error(row, f"{names[column]} is {cell!r}, which is not a number.")
            values[index] = value
        return values.reshape(-1, len(names))

    def counts(self, name: str) -> list[int | None]:
        """A column of whole numbers from 0. None where a cell, or the column, is missing."""
        if name not in self.columns:
            return [None] * len(self.lines)
        values = self.numbers(name)[:, 0]
        for row in np.flatnonzero((values < 0) | (values % 1 > 0))[:1]:
            raise self.error(
                row, f"{name} is {self.columns[name][row]}, not a whole number from 0."
            )
        return [None if math.isnan(value) else int(value) for value in values.tolist()]

    def _decimal_mark(self, cells: list[str], width: int) -> str:
        marked = [(index, cell) for index, cell in enumerate(cells) if "," in cell or "." in cell]
        certain = {max(",.", key=cell.rfind) for _, cell in marked if not THOUSANDS.fullmatch(cell)}
        if len(certain) == 1:
            return certain.pop()
        for index, cell in marked:
            is_usual = "," not in cell and self.separator != ";" and not certain
            if THOUSANDS.fullmatch(cell) and not is_usual:
                raise self.error(
                    index // width,
                    f"{cell} could have decimals or thousands. Save the table with one decimal "
                    "mark, no thousands separator, and two or four decimals.",
                )
        return "."


def read_sheet(path: Path, titles: Mapping[str, str], required: Collection[str]) -> Sheet:
    """Read the columns whose lower-case titles `titles` maps to names, in order of preference."""
    with reading(path):
        readings = charset_normalizer.from_path(path, cp_isolation=ENCODINGS)
        text = str(min(readings, key=lambda each: each.encoding != "utf_8", default=""))
        text = text.replace("\N{NO-BREAK SPACE}", " ")
        for separator in SEPARATORS:
            stream = io.StringIO(text, newline=None)
            rows = csv.reader(stream, delimiter=separator, skipinitialspace=True)
            for header in islice(rows, HEADER_DEPTH):
                header = [_title(cell) for cell in header]
                found = {titles[t]: header.index(t) for t in reversed([*titles]) if t in header}
                if found.keys() >= set(required):
                    body = [(rows.line_num, [cell.strip() for cell in row]) for row in rows]
                    return _sheet(path, separator, header, found, body)
    raise InputError(f"{path} is not a CSV table with the columns {', '.join(required)}.")


def _title(cell: str) -> str:
    return re.sub(r"[ _]*[(\[]?(?<![a-z])(px|pixels?)[)\]]?$", "", cell.strip(" \t#").lower())


def _sheet(
    path: Path,
    separator: str,
    header: list[str],
    found: dict[str, int],
    body: list[tuple[int, list[str]]],
) -> Sheet:
    for index in found.values():
        if header.count(header[index]) > 1:
            raise InputError(f"{path} has two columns called {header[index]}.")
    sheet = Sheet(path, separator, [], {name: [] for name in found})
    width = max(index for index, title in enumerate(header) if title) + 1
    for line, row in body:
        cells = [row[index] if index < len(row) else "" for index in found.values()]
        is_comment = row and row[0].startswith("#") and sum(map(bool, cells)) < 2
        is_header = row and _title(row[0]) == header[0] and [*map(_title, row)] == header
        if not any(cells) or is_comment or is_header:
            continue
        sheet.lines.append(line)
        if any(row[width:]):
            raise sheet.error(-1, "there are more cells than titles. Is a decimal comma unquoted?")
        for column, cell in zip(sheet.columns.values(), cells):
            column.append(unescaped(cell))
    return sheet
