"""The Excel sheet `ShapeVectors`: a column for each vector, and a row for each component."""

from contextlib import closing
from pathlib import Path

import numpy as np

from ..backend.errors import InputError
from ..backend.types import Floats
from .scan import reading
from .sheets import Grid
from .workbooks import read_workbook, write_workbook

SHEET = "ShapeVectors"


def write_vectors(path: Path, vectors: Floats) -> None:
    """Write (m, components) vectors as bare numbers, as the AAMToolbox does."""
    first, *rest = vectors.T.tolist()
    write_workbook(path, {SHEET: (first, rest)})


def read_vectors(path: Path) -> Floats:
    """(m, components) vectors. Titles above and beside them are passed over, and a blank is 0."""
    from openpyxl import load_workbook

    sheets = read_workbook(path)
    with reading(path), closing(load_workbook(path, read_only=True)) as book:
        titles = [each.title.lower() for each in book.worksheets if each.sheet_state == "visible"]
    if SHEET.lower() not in titles:
        raise InputError(f"{path} has no sheet called {SHEET}.")
    cells = sheets[titles.index(SHEET.lower())]
    numeric = [(r, c) for r, row in enumerate(cells) for c, x in enumerate(row) if _is_numeral(x)]
    if not numeric:
        raise InputError(f"The sheet {SHEET} of {path} holds no numbers.")
    (top, left), (_, right) = np.min(numeric, axis=0), np.max(numeric, axis=0)
    columns = {f"vector {at - left + 1}": at for at in range(left, right + 1)}
    header = [f"column {at}" for at in range(max(map(len, cells)))]
    sheet = Grid(path, "", cells).sheet(top, header, columns)
    vectors = np.zeros((len(columns), sheet.lines[-1] - top))
    vectors[:, np.subtract(sheet.lines, top + 1)] = np.nan_to_num(sheet.numbers(*columns)).T
    return vectors


def _is_numeral(cell: str) -> bool:
    return cell.strip().lstrip("-−+.,")[:1].isdigit()
