"""CSV, text and Excel tables, in whichever layout their header shows."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ..sheets import Grid, grids
from ..tables import Row, write_table
from ..workbooks import WORKBOOK_SUFFIXES, write_workbook
from . import bare_table, long_table, napari_table, wide_table
from .landmark_set import Shape
from .text import File

LAYOUTS = (napari_table.read, wide_table.read, long_table.read)


def read(file: File) -> list[Shape]:
    is_workbook = file.path.suffix.lower() in WORKBOOK_SUFFIXES
    readings = grids(file.path, None if is_workbook else file.text)
    for at, grid in enumerate(readings):
        if shapes := _below_header(file, grid):
            if is_workbook and any(_has_numbers(other) for other in readings[at + 1 :]):
                file.note(f"sheet {at + 1} is read, and not those after it.")
            return shapes
    file.is_bare = True
    for grid in sorted(readings, key=bare_table.share_of_numbers, reverse=True)[:1]:
        if (titled := bare_table.with_header(file, grid)) and (
            shapes := _below_header(file, titled)
        ):
            return shapes
    raise file.foreign(
        "no landmarks were found. A table needs the columns specimen, landmark, x, y, "
        "or a row for each specimen below x1, y1, x2, y2 and so on. If all its numbers are "
        "coordinates with other titles, convert it with --dimensions 2 or 3."
    )


def _below_header(file: File, grid: Grid) -> list[Shape] | None:
    headers = (at for at, (_, row) in enumerate(grid.top) if len(row) > 1)
    return next(filter(None, (read(file, grid, at) for at in headers for read in LAYOUTS)), None)


def _has_numbers(grid: Grid) -> bool:
    return bare_table.share_of_numbers(grid) > 0


def write_long(path: Path, shapes: Sequence[Shape]) -> None:
    _write(path, *long_table.rows(shapes))


def write_wide(path: Path, shapes: Sequence[Shape]) -> None:
    _write(path, *wide_table.rows(shapes))


def _write(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        write_workbook(path, {"landmarks": (columns, rows)})
    else:
        write_table(path, columns, rows, digits=15)
