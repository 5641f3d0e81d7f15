"""Writing CSV tables that are safe to open in a spreadsheet."""

import csv
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from .atomic import replacing

Row = Iterable[object]

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_table(
    path: str | Path, columns: Sequence[str], rows: Iterable[Row], *, digits: int = 8
) -> None:
    """Write a whole UTF-8 table or nothing. None and NaN become empty cells."""
    with table_writer(path, columns, digits=digits) as write:
        for row in rows:
            write(row)


@contextmanager
def table_writer(
    path: str | Path, columns: Sequence[str], *, digits: int = 8
) -> Iterator[Callable[[Row], object]]:
    """Give a function that writes one row. The table appears at `path` when the block ends."""
    with (
        replacing(Path(path)) as temporary,
        temporary.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(map(escaped, columns))
        yield lambda row: writer.writerow([_cell(value, digits) for value in row])


def _cell(value: object, digits: int) -> object:
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else f"{value:.{digits}g}"
    return escaped(value) if isinstance(value, str) else value


def escaped(text: str) -> str:
    """The text, with an apostrophe before it if a spreadsheet would take it for a formula."""
    return f"'{text}" if text.lstrip(" '").startswith(FORMULA_STARTS) else text


def unescaped(cell: str) -> str:
    """The text of a cell that was written with an apostrophe to keep it from being a formula."""
    is_escaped = cell.startswith("'") and cell.lstrip(" '").startswith(FORMULA_STARTS)
    return cell[1:] if is_escaped else cell
