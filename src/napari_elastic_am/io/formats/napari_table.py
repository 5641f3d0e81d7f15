"""The CSV files that napari saves of Points and Shapes layers. Axes are in array order."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...backend.types import Floats
from ..scan import Position
from ..sheets import Grid, Sheet, plain_title
from ..tables import write_table
from . import long_table
from .landmark_set import Curve, Shape
from .text import File

AXES = ("frame", "z", "y", "x")
CLOSED = ("polygon", "rectangle")


def read(file: File, grid: Grid, at: int) -> list[Shape] | None:
    """The shapes below the row `at` of the grid's top, if that is this layout's header."""
    line, header = grid.top[at]
    titles = [plain_title(cell).replace("_", "-") for cell in header]
    axes = sorted(title for title in titles if title.startswith("axis-"))
    if axes[:2] != ["axis-0", "axis-1"]:
        return None
    if len(axes) > len(AXES):
        raise file.error(f"{len(axes)} axes are more than frame, slice, row and column.")
    if "shape-type" in titles and "index" in titles:
        found = {title: titles.index(title) for title in ("index", "shape-type", *axes)}
        return _from_shapes(file, grid.sheet(line, header, found), axes)
    names = dict(zip(axes, AXES[-len(axes) :]))
    names["index"] = "landmark" if {"landmark", "specimen"}.isdisjoint(titles) else "index"
    header = [names.get(title, cell) for title, cell in zip(titles, header)]
    rows = [header, *([] for _ in range(line)), *(row for n, row in grid.rows() if n > line)]
    return long_table.read(file, replace(grid, content=rows, first_line=0), 0, has_gaps=True)


def _from_shapes(file: File, sheet: Sheet, axes: list[str]) -> list[Shape]:
    """A specimen for each slice, with a curve for each shape on it."""
    vertices, rows = sheet.numbers(*axes), defaultdict[int | None, list[int]](list)
    for row, index in enumerate(sheet.counts("index")):
        rows[index].append(row)
    found: dict[Position, list[tuple[Floats, Curve]]] = defaultdict(list)
    for own in rows.values():
        if (kind := sheet.columns["shape-type"][own[0]].lower()) == "ellipse":
            file.note("ellipses have no vertices, and are passed over.")
            continue
        points = vertices[own]
        kept = 2 if (points[:, :-2] == points[0, :-2]).all() else 3
        frame, slice_ = [None, None, *map(round, points[0, :-kept]), *[None] * (kept - 2)][-2:]
        found[slice_, frame].append((points[:, -kept:], Curve(len(own), kind in CLOSED)))
    return [
        Shape(
            file.stem,
            np.vstack([points for points, _ in parts]),
            position=position,
            curves=tuple(curve for _, curve in parts),
        )
        for position, parts in found.items()
    ]


def write(path: Path, shapes: Sequence[Shape]) -> None:
    """A Points layer, without the missing landmarks, which napari cannot show."""
    axes = [f"axis-{axis}" for axis in range(shapes[0].points.shape[1])]
    present = [
        [*point, shape.name, number]
        for shape in shapes
        for number, point in enumerate(shape.points.tolist(), start=1)
        if not np.isnan(point).any()
    ]
    rows = ([index, *row] for index, row in enumerate(present))
    write_table(path, ["index", *axes, "specimen", "landmark"], rows, digits=15)
