"""The AAM-API's shape files, as in the IMM data sets: fractions of the image's size."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...backend.errors import InputError
from .landmark_set import Shape, Space
from .naming import short_names
from .text import File, chains, from_xy, one_line, words, write_lines, xy_lines

MARK = r"^#.*(AAM Shape File|number of model points)"
COLUMNS = 7
LARGEST_FRACTION = 2
"""Early files count pixels."""
OPEN_PATH = 4


def read(file: File) -> list[Shape]:
    lines = [each for each in file.lines if not each[1].startswith("#")]
    if not lines:
        raise file.foreign("it has nothing but comments.")
    count = file.count(lines[0][1], lines[0][0])
    rows = [(line, words(text)) for line, text in lines[1 : count + 1]]
    if len(rows) < count:
        raise file.error(f"{count} points are announced, but {len(rows)} lines follow.")
    for line, row in rows:
        if len(row) < COLUMNS:
            raise file.error(f"a point needs {COLUMNS} columns.", line)
    for line, text in lines[count + 1 : count + 2]:
        if re.fullmatch(r"[-\d.,\s]{13,}", text):
            raise file.error(f"more points follow than the {count} that are announced.", line)
    cells = [(line, word) for line, row in rows for word in row[2:4]]
    points = from_xy(file.numbers(cells).reshape(-1, 2))
    edges = [(at, file.count(row[6], line)) for at, (line, row) in enumerate(rows)]
    space = Space.IMAGE if (points > LARGEST_FRACTION).any() else Space.FRACTION
    host = short_names([text for _, text in lines[count + 1 : count + 2]]) or [file.stem]
    return [Shape(host[0], points, space, links=chains(edges, count))]


def write(path: Path, shapes: Sequence[Shape]) -> None:
    (shape,) = shapes
    if np.nanmax(shape.points, initial=0) > LARGEST_FRACTION:
        raise InputError(f"{shape.name} has landmarks far outside its image.")
    after, before = dict(shape.edges), {end: start for start, end in shape.edges}
    lines = ["# AAM Shape File", "# number of model points", str(len(shape.points))]
    lines.append(
        "# format: <path#> <type> <x rel.> <y rel.> <point#> <connects from> <connects to>"
    )
    paths = np.cumsum([before.get(at) != at - 1 for at in range(len(shape.points))]) - 1
    closed = {paths[start] for start, end in shape.edges if end < start}
    for at, point in enumerate(xy_lines(shape.points, "nan", "\t")):
        kind = 0 if paths[at] in closed else OPEN_PATH
        lines.append(
            f"{paths[at]}\t{kind}\t{point}\t{at}\t{before.get(at, at)}\t{after.get(at, at)}"
        )
    write_lines(path, [*lines, "# host image", one_line(shape.name).lstrip("#")])
