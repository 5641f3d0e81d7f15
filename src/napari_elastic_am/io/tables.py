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


def write_table(path: str | Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    """Write a whole UTF-8 table or nothing. None and NaN become empty cells."""
    with table_writer(path, columns) as write:
        for row in rows:
            write(row)


@contextmanager
def table_writer(path: str | Path, columns: Sequence[str]) -> Iterator[Callable[[Row], object]]:
    """Give a function that writes one row. The table appears at `path` when the block ends."""
    with (
        replacing(Path(path)) as temporary,
        temporary.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(map(_cell, columns))
        yield lambda row: writer.writerow(map(_cell, row))


def _cell(value: object) -> object:
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else f"{value:.8g}"
    if isinstance(value, str) and value.lstrip(" '").startswith(FORMULA_STARTS):
        return f"'{value}"
    return value


def unescaped(cell: str) -> str:
    """The text of a cell that was written with an apostrophe to keep it from being a formula."""
    is_escaped = cell.startswith("'") and cell.lstrip(" '").startswith(FORMULA_STARTS)
    return cell[1:] if is_escaped else cell
