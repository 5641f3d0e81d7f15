"""The tables that measuring gives, and writing them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from ...backend.errors import InputError
from ...backend.types import Floats
from ...io.tables import write_table
from .series import Place, Row

TABLES = ("function", "volumes", "regions", "shapes", "profiles", "sectors", "distances", "angles")
LEADING = ("specimen", "frame", "slice")


class Band(NamedTuple):
    """A strip to colour: (2, n + 1, 2) array indices along its sides, and n values by name."""

    place: Place
    sides: Floats
    values: dict[str, Floats]


@dataclass(eq=False, repr=False)
class Measurements(Mapping[str, list[Row]]):
    """The tables that apply, by name. Each is a list of rows, as `pandas.DataFrame` takes.

    Attributes
    ----------
    notes
        What was assumed or left out, for the user to read.
    """

    notes: list[str] = field(default_factory=list)
    bands: list[Band] = field(default_factory=list)
    _tables: dict[str, list[Row]] = field(default_factory=dict)

    def __getitem__(self, name: str) -> list[Row]:
        return self._tables[name]

    def __iter__(self) -> Iterator[str]:
        return (name for name in TABLES if name in self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def __repr__(self) -> str:
        return f"Measurements({', '.join(self)})"

    def add(self, table: str, row: Row) -> None:
        self._tables.setdefault(table, []).append(row)

    def extend(self, other: Measurements) -> None:
        """Take in another specimen's rows and notes."""
        for name, rows in other.items():
            self._tables.setdefault(name, []).extend(rows)
        self.notes += [note for note in other.notes if note not in self.notes]

    def summary(self) -> list[str]:
        """A line for each chamber of a heart."""
        words = {
            "edv_ml": "end-diastolic volume {:.1f} ml",
            "esv_ml": "end-systolic {:.1f} ml",
            "ejection_fraction_percent": "ejection fraction {:.1f}%",
            "area_change_percent": "area change {:.1f}%",
            "mass_g": "mass {:.0f} g",
        }
        return [
            f"{row['specimen']}, {row['chamber']}: ".removeprefix(", ")
            + ", ".join(text.format(row[name]) for name, text in words.items() if name in row)
            for row in self.get("function", ())
        ]

    def grid(self, name: str) -> tuple[list[str], list[list[object]]]:
        """A table's column names, and its cells."""
        found = dict.fromkeys(column for row in self[name] for column in row)
        columns = [*(c for c in LEADING if c in found), *(c for c in found if c not in LEADING)]
        return columns, [[row.get(column) for column in columns] for row in self[name]]

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write an Excel workbook if `path` ends in .xlsx, or else a folder of CSV tables."""
        path = Path(path)
        if not overwrite:
            check_unused(path)
        if path.suffix.lower() == ".xlsx":
            from ...io.workbooks import write_workbook

            sheets = {name: self.grid(name) for name in self}
            notes = {"notes": (["note"], [[note] for note in self.notes])} if self.notes else {}
            write_workbook(path, {**sheets, **notes})
            return
        for name in TABLES:
            if name in self:
                write_table(path / f"{name}.csv", *self.grid(name))
            elif overwrite:
                (path / f"{name}.csv").unlink(missing_ok=True)


def earlier_results(path: Path) -> list[Path]:
    """The files that saving to `path` would replace."""
    is_workbook = path.suffix.lower() == ".xlsx"
    paths = [path] if is_workbook else [path / f"{name}.csv" for name in TABLES]
    return [each for each in paths if each.exists()]


def check_unused(path: Path) -> None:
    for earlier in earlier_results(path):
        raise InputError(f"{earlier} exists. Choose another place, or add --overwrite.")
