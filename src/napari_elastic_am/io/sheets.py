"""Reading CSV and Excel tables as people and spreadsheets save them."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

import charset_normalizer
import numpy as np

from ..backend.errors import InputError
from ..backend.types import Floats
from .scan import reading
from .tables import unescaped
from .workbooks import WORKBOOK_SUFFIXES, read_workbook

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
OTHER_WORKBOOKS = (".xls", ".xlsb", ".ods", ".numbers")
SEPARATORS = ",;\t| "
HEADER_DEPTH = 100
LARGEST_FILE = 1 << 30
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?", "."}
NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?")
MARK = re.compile(r"\d[.,]|[.,]\d")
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

    def part(self, start: int, stop: int | None) -> "Sheet":
        columns = {name: cells[start:stop] for name, cells in self.columns.items()}
        return Sheet(self.path, self.separator, self.lines[start:stop], columns)

    def numbers(self, *names: str) -> Floats:
        """Columns that share a decimal mark, as (rows, columns). NaN is a missing value."""
        cells = list(chain.from_iterable(zip(*(self.columns[name] for name in names))))
        if self.separator != ";" and (plain := plain_numbers(cells)) is not None:
            return plain.reshape(-1, len(names))
        cells = [cell.lower().replace("−", "-") for cell in cells]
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
        marked = [(index, cell) for index, cell in enumerate(cells) if MARK.search(cell)]
        certain = {max(",.", key=cell.rfind) for _, cell in marked if not THOUSANDS.fullmatch(cell)}
        if len(certain) == 1:
            return certain.pop()
        if self.separator == ";" and not certain and all("," in cell for _, cell in marked):
            return ","  # which is why a spreadsheet takes semicolons
        for index, cell in marked:
            is_usual = "," not in cell and self.separator != ";" and not certain
            if THOUSANDS.fullmatch(cell) and not is_usual:
                raise self.error(
                    index // width,
                    f"{cell} could have decimals or thousands. Save the table with one decimal "
                    "mark, no thousands separator, and two or four decimals.",
                )
        return "."


@dataclass(frozen=True)
class Grid:
    """One reading of a file as cells: a worksheet, or its text split at one separator."""

    path: Path
    separator: str
    content: str | list[list[str]]
    first_line: int = 1

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """The line number and cells of each row that is not empty."""
        rows: Iterator[tuple[int, list[str]]]
        if isinstance(self.content, str):
            stream = io.StringIO(self.content, newline=None)
            reader = csv.reader(stream, delimiter=self.separator, skipinitialspace=True)
            rows = ((reader.line_num, row) for row in reader)
        else:
            rows = enumerate(self.content, start=self.first_line)
        with reading(self.path):
            for line, row in rows:
                if any(cells := list(map(str.strip, row))):
                    yield line, cells

    @cached_property
    def top(self) -> list[tuple[int, list[str]]]:
        """The rows among which a header is looked for."""
        try:
            return list(islice(self.rows(), HEADER_DEPTH))
        except InputError:  # with the wrong separator, a long row is one overlong cell
            return []

    def sheet(self, line: int, header: list[str], found: Mapping[str, int]) -> Sheet:
        """The columns with the indices in `found`, from the rows below the header's line."""
        header = [plain_title(cell) for cell in header]
        width = max((index + 1 for index, title in enumerate(header) if title), default=len(header))
        lines: list[int] = []
        cells: list[str] = []  # of all rows, as a million small lists would be slow to collect
        indices, initial = list(found.values()), header[width - 1][:1]
        for at, row in self.rows():
            if at <= line:
                continue
            row += [""] * (len(header) - len(row))
            own = [row[index] for index in indices]
            is_comment = row[0][:1] == "#" and sum(map(bool, own)) < 2
            is_header = row[width - 1][:1].lower() == initial and [*map(plain_title, row)] == header
            if is_comment or is_header or not any(own):
                continue
            if len(row) > width and self._is_shifted(row[width:], len(header) - width, len(lines)):
                raise InputError(
                    f"{self.path}, line {at}: there are more cells than titles. "
                    "Is a decimal comma unquoted?"
                )
            lines.append(at)
            cells += own
        cells = [unescaped(cell) if cell[:1] == "'" else cell for cell in cells]
        columns = {name: cells[at :: len(found)] for at, name in enumerate(found)}
        return Sheet(self.path, self.separator, lines, columns)

    def _is_shifted(self, extra: list[str], untitled: int, row: int) -> bool:
        """Whether cells beyond the last title are other than remarks or the row's number."""
        if any(extra[untitled:]):
            return True
        numbers = [cell for cell in extra if NUMBER.fullmatch(cell)]
        return self.separator in (",", " ") and numbers not in ([], [str(row)], [str(row + 1)])


def read_text(path: Path) -> str:
    """A file's text with its line ends as they are, or nothing if it is not text."""
    with reading(path):
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"{path} is over the limit of {LARGEST_FILE >> 30} GB.")
        readings = charset_normalizer.from_path(path, cp_isolation=ENCODINGS)
        text = str(min(readings, key=lambda each: each.encoding != "utf_8", default=""))
    return text.replace("\N{NO-BREAK SPACE}", " ")


def grids(path: Path, text: str | None = None) -> list[Grid]:
    """The ways to read a file as a table. The caller takes the one whose header it knows."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return [Grid(path, "", rows) for rows in read_workbook(path)]
    text = read_text(path) if text is None else text
    if not text and path.suffix.lower() in OTHER_WORKBOOKS:
        raise InputError(f"{path} cannot be read. Save it as .xlsx or .csv.")
    return [Grid(path, separator, text) for separator in SEPARATORS]


def read_sheet(path: Path, titles: Mapping[str, str], required: Collection[str]) -> Sheet:
    """Read the columns whose lower-case titles `titles` maps to names, in order of preference."""
    for grid in grids(path):
        for line, header in grid.top:
            if (found := find_columns(header, titles)).keys() >= set(required):
                check_distinct(path, header, found.values())
                return grid.sheet(line, header, found)
    raise InputError(f"{path} is not a table with the columns {', '.join(required)}.")


def find_columns(header: list[str], titles: Mapping[str, str]) -> dict[str, int]:
    """The index of each name that `titles` gives to a cell. Earlier titles are preferred."""
    header = [plain_title(cell) for cell in header]
    return {titles[title]: header.index(title) for title in reversed([*titles]) if title in header}


def check_distinct(path: Path, header: list[str], used: Collection[int]) -> None:
    titles = [plain_title(cell) for cell in header]
    uses = Counter(titles)
    for index in used:
        if titles[index] and uses[titles[index]] > 1:
            raise InputError(f"{path} has two columns called {titles[index]}.")


def plain_title(cell: str) -> str:
    """A title in lower case, with underscores between its words, and without `(px)`."""
    title = re.sub(r"[\s._]+", "_", cell[:200].strip(" \t#").lower())
    return re.sub(r"_?[(\[]?(?<![a-z])(px|pixels?)[)\]]?$", "", title).strip("_")


def plain_numbers(words: list[str]) -> Floats | None:
    """The quick way for words that are all numbers with a decimal point, or empty."""
    if "".join(words).encode(errors="replace").translate(None, b"-+.0123456789eE"):
        return None
    try:
        values = np.array(words if all(words) else [word or "nan" for word in words], float)
    except ValueError:
        return None
    return None if np.isinf(values).any() else values
