"""CSV, text and Excel tables, in whichever layout their header shows."""

from collections.abc import Sequence
from pathlib import Path

from ..sheets import grids
from ..tables import write_table
from ..workbooks import WORKBOOK_SUFFIXES, write_workbook
from . import long_table
from .landmark_set import Shape
from .text import File

LAYOUTS = (long_table.read,)


def read(file: File) -> list[Shape]:
    is_workbook = file.path.suffix.lower() in WORKBOOK_SUFFIXES
    readings = grids(file.path, None if is_workbook else file.text)
    for grid in readings:
        for at in range(len(grid.top)):
            for layout in LAYOUTS:
                if shapes := layout(file, grid, at):
                    return shapes
    raise file.error("no landmarks were found. A table has the columns specimen, landmark, x, y.")


def write(path: Path, shapes: Sequence[Shape]) -> None:
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        write_workbook(path, {"landmarks": long_table.rows(shapes)})
    else:
        write_table(path, *long_table.rows(shapes), digits=15)
