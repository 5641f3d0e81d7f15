"""The first columns of the landmark table, for results that are written as they come."""

from collections.abc import Iterator

from ..backend.types import Floats
from .scan import Position

COLUMNS = ("specimen", "landmark", "x", "y")


def landmark_rows(specimen: str, landmarks: Floats) -> Iterator[tuple[object, ...]]:
    """The cells under `COLUMNS` for (p, 2) rows and columns, and under z too for (p, 3)."""
    for number, point in enumerate(landmarks.astype(float).round(3).tolist(), start=1):
        yield specimen, number, *point[::-1]


def describe(specimen: str, position: Position) -> str:
    """A slice's name in messages."""
    axes = [f"{axis} {at}" for axis, at in zip(("slice", "frame"), position) if at is not None]
    return ", ".join([specimen, *axes])
