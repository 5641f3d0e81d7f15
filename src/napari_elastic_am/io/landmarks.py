"""Landmark tables: one row for each landmark of each specimen."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..backend.errors import InputError
from ..backend.types import Floats
from .scan import Position
from .sheets import read_sheet

COLUMNS = ("specimen", "landmark", "x", "y")
TITLES = {"image": "specimen"} | {name: name for name in (*COLUMNS, "z", "slice", "frame")}


def read_landmarks(path: Path, *, voxels: bool = False) -> dict[str, dict[Position, Floats]]:
    """Each specimen's (p, 2) rows and columns, by slice and frame. NaN is a missing landmark.

    With `voxels`, shapes that have a z are (p, 3), with it first.
    """
    sheet = read_sheet(path, TITLES, COLUMNS)
    if not sheet.lines:
        raise InputError(f"{path} has no rows below its header.")
    has_z = "z" in sheet.columns and np.nan_to_num(sheet.numbers("z")).any()
    depths = sheet.numbers("z") if has_z else np.full((len(sheet.lines), 1), np.nan)
    if has_z and not voxels:
        raise InputError(f"{path} has 3D landmarks. If z counts slices from 0, call it slice.")
    points = sheet.numbers("y", "x")
    for row in np.flatnonzero(np.isnan(points).sum(axis=1) == 1)[:1]:
        raise sheet.error(row, "only one of x and y is given.")

    shapes: dict[tuple[str, Position], dict[int, int]] = defaultdict(dict)
    positions = zip(sheet.counts("slice"), sheet.counts("frame"))
    records = zip(sheet.columns["specimen"], positions, sheet.counts("landmark"))
    for row, (specimen, position, number) in enumerate(records):
        if not specimen or number is None:
            raise sheet.error(row, "the specimen or the landmark's number is missing.")
        if shapes[specimen, position].setdefault(number, row) != row:
            raise sheet.error(row, f"{describe(specimen, position)} has landmark {number} twice.")

    count = Counter(map(len, shapes.values())).most_common(1)[0][0]
    first = min(1, *map(min, shapes.values()))
    numbers = range(first, first + count)
    table: dict[str, dict[Position, Floats]] = defaultdict(dict)
    for (specimen, position), rows in shapes.items():
        name = describe(specimen, position)
        if len(rows) != count:
            raise InputError(
                f"{path}: {name} has {len(rows)} landmarks where others have {count}. "
                "Give a missing landmark a row with x and y empty."
            )
        if absent := set(numbers) - rows.keys():
            raise InputError(f"{path}: {name} has no landmark {min(absent)}.")
        order = [rows[number] for number in numbers]
        is_flat = np.isnan(depths[order]).all()
        table[specimen][position] = (
            points[order] if is_flat else np.c_[depths[order], points[order]]
        )
    return dict(table)


def landmark_rows(specimen: str, landmarks: Floats) -> Iterator[tuple[object, ...]]:
    """The cells under `COLUMNS` for (p, 2) rows and columns, and under z too for (p, 3)."""
    for number, point in enumerate(landmarks.astype(float).round(3).tolist(), start=1):
        yield specimen, number, *point[::-1]


def describe(specimen: str, position: Position) -> str:
    """A slice's name in messages."""
    axes = [f"{axis} {at}" for axis, at in zip(("slice", "frame"), position) if at is not None]
    return ", ".join([specimen, *axes])
