"""The landmark formats. A new one is a module with `read`, and a line in `FORMATS`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import table
from .landmark_set import Shape
from .text import File


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: str
    read: Callable[[File], Sequence[Shape]]
    write: Callable[[Path, Sequence[Shape]], None] | None = None


FORMATS = [Format("table", ".csv .xlsx .txt .tsv", table.read, table.write)]
