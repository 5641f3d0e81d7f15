"""Excel workbooks, in which users' text never becomes a formula."""

import math
import warnings
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from datetime import datetime
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np

from ..backend.errors import InputError
from .atomic import replacing
from .scan import reading
from .tables import Row

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
MOST_ROWS, MOST_COLUMNS, LONGEST_TITLE = 1_048_576, 16_384, 31
MOST_CELLS = 50_000_000
LARGEST_UNPACKED = 1 << 30
NOT_IN_TITLES = str.maketrans(dict.fromkeys([*"[]:*?/\\'", *map(chr, range(32))], "_"))


def write_workbook(
    path: str | Path, sheets: Mapping[str, tuple[Sequence[str], Iterable[Row]]]
) -> None:
    """Write each sheet's columns and rows, whole or not at all. None and NaN are empty cells."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    def cell(sheet: Any, value: object) -> object:
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, float) and not math.isfinite(value):
            return None if math.isnan(value) else str(value)
        if value is None or isinstance(value, int | float):
            return value
        text = str(value).encode(errors="backslashreplace").decode()
        written = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", text))
        written.data_type = "s"
        if text.startswith(("=", "+", "-", "@")):
            written.quotePrefix = True  # or editing the cell would turn it into a formula
        return written

    book = Workbook(write_only=True)
    with replacing(Path(path)) as temporary:
        try:
            for title, (columns, rows) in sheets.items():
                sheet = book.create_sheet(_free_title(title, book.sheetnames))
                sheet.freeze_panes = "A2"
                for number, row in enumerate(chain([columns], rows), start=1):
                    if number > MOST_ROWS or len(columns) > MOST_COLUMNS:
                        raise InputError(f"{path}: {title} is too large for Excel. Write CSV.")
                    sheet.append([cell(sheet, value) for value in row])
            book.save(temporary)
        finally:
            for sheet in book.worksheets:
                if not sheet.closed:
                    sheet.close()


def read_workbook(path: Path) -> list[list[list[str]]]:
    """The rows of each visible sheet, as text. A formula gives its stored result."""
    from openpyxl import load_workbook

    sheets: list[list[list[str]]] = []
    cells = 0
    with reading(path), warnings.catch_warnings(action="ignore"):
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > LARGEST_UNPACKED:
                raise InputError(f"{path} unpacks to over {LARGEST_UNPACKED >> 30} GB.")
        with closing(load_workbook(path, read_only=True, data_only=True)) as book:
            for sheet in (each for each in book.worksheets if each.sheet_state == "visible"):
                sheet.reset_dimensions()  # some programs state a wrong size
                sheets.append([])
                for row in sheet.iter_rows(values_only=True):
                    if (cells := cells + len(row) + 1) > MOST_CELLS:
                        raise InputError(f"{path} is over the limit of {MOST_CELLS:,} cells.")
                    sheets[-1].append([_text(value) for value in row])
    return sheets


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else str(value).replace("\N{NO-BREAK SPACE}", " ")


def _free_title(title: str, taken: list[str]) -> str:
    title = title.translate(NOT_IN_TITLES) or "_"
    endings = chain([""], (f" {number}" for number in count(2)))
    titles = (title[: LONGEST_TITLE - len(ending)] + ending for ending in endings)
    return next(each for each in titles if each.lower() not in map(str.lower, taken))
