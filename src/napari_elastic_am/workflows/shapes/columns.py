"""What is known about each specimen: a sheet's or a caller's columns, joined by name."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np

from ...backend.errors import InputError
from ...backend.types import Array, Floats, Indices
from ...io.formats.assembly import some
from ...io.landmarks import describe
from ...io.metadata import NAME_TITLES, Metadata, read_metadata
from ...io.names import ImageIndex
from ...io.scan import Position
from ...io.sheets import Sheet, check_distinct, find_columns, grids

Key = tuple[str, Position]
BLANKS = {"", "na", "n/a", "#n/a", "nan", "<na>"}
"""No value. `none` and `-` are not among them, since a treatment can be called that."""
NUMERAL = re.compile(r"[-+−]?[\d.,]+")
KEYS = NAME_TITLES | {"slice": "slice", "frame": "frame"}


@dataclass(frozen=True, eq=False)
class Column:
    """Texts, empty where there is no value, and the numbers that they spell.

    `problem` says why a column that is mostly numbers has none.
    """

    cells: Array
    numbers: Floats | None = None
    problem: str = ""

    @classmethod
    def of(cls, title: str, values: Iterable[Any], origin: str = "The table") -> Column:
        texts = ["" if value is None else str(value).strip() for value in values]
        cells = ["" if text.lower() in BLANKS else text for text in texts]
        sheet = Sheet(Path(origin), ",", list(range(1, len(cells) + 1)), {title: cells})
        return cls.in_sheet(sheet, title)

    @classmethod
    def in_sheet(cls, sheet: Sheet | Metadata, title: str) -> Column:
        texts = ["" if c.lower() in BLANKS else normalize("NFC", c) for c in sheet.columns[title]]
        cells, distinct = np.array(texts, object), set(texts) - {""}
        try:
            return cls(cells, sheet.numbers(title).ravel())
        except InputError as error:
            numerals = sum(bool(NUMERAL.fullmatch(cell)) for cell in distinct)
            return cls(cells, None, str(error) if 2 * numerals > len(distinct) else "")

    def take(self, rows: Indices) -> Column:
        """The cells of these rows. Row -1 is blank."""
        numbers = None if self.numbers is None else np.append(self.numbers, np.nan)[rows]
        return Column(np.append(self.cells, "")[rows], numbers, self.problem)


Columns = dict[str, Column]


def from_sheet(path: Path, keys: Sequence[Key]) -> tuple[Columns, list[str]]:
    """A sheet's columns and notes. With a slice or frame column, each slice has its own row."""
    if any(position != (None, None) for _, position in keys) and (sheet := keyed_sheet(path)):
        return by_key(sheet, keys), []
    found = read_metadata(path, [name for name, _ in keys])
    columns = {title: Column.in_sheet(found, title) for title in found.columns}
    cases = {"has no row for": found.without_row, "has unused rows:": found.unused_rows}
    return columns, [f"{path} {case} {some(names)}." for case, names in cases.items() if names]


def keyed_sheet(path: Path, required: str = "") -> Sheet | None:
    """A table with a specimen column, and with a slice or a frame unless another is `required`."""
    for grid in grids(path):
        for line, header in grid.top:
            found = find_columns(header, KEYS)
            if "specimen" in found and (required in header if required else len(found) > 1):
                others = {t: at for at, t in enumerate(header) if t and at not in found.values()}
                check_distinct(path, header, [*found.values(), *others.values()])
                return grid.sheet(line, header, others | found)
    return None


def sheet_keys(sheet: Sheet) -> list[Key]:
    return list(zip(sheet.columns["specimen"], zip(sheet.counts("slice"), sheet.counts("frame"))))


def by_key(sheet: Sheet, keys: Sequence[Key]) -> Columns:
    index, rows = ImageIndex(name for name, _ in keys), dict[Key, int]()
    has_slices, has_frames = (axis in sheet.columns for axis in ("slice", "frame"))
    for row, (given, position) in enumerate(sheet_keys(sheet)):
        if (name := index.for_specimen(given)) and rows.setdefault((name, position), row) != row:
            raise sheet.error(row, f"{describe(name, position)} already has a row.")
    order = [
        rows.get((name, (slice_ if has_slices else None, frame if has_frames else None)), -1)
        for name, (slice_, frame) in keys
    ]
    titles = [title for title in sheet.columns if title not in ("specimen", "slice", "frame")]
    return {title: Column.in_sheet(sheet, title).take(np.array(order)) for title in titles}


def from_mapping(table: Mapping[str, Any], names: Sequence[str]) -> Columns:
    """A caller's columns: by name if a `specimen` column or their own keys give names."""
    given = dict(table.items())
    if "specimen" in given:
        own = [str(name) for name in given.pop("specimen")]
        for name, count in Counter(own).most_common(1):
            if count > 1:
                raise InputError(f"The table has {count} rows for {name}.")
        given = {title: dict(zip(own, values, strict=True)) for title, values in given.items()}
    columns = {}
    for title, values in given.items():
        if hasattr(values, "keys") and all(isinstance(key, str) for key in values.keys()):  # noqa: SIM118
            values = [values.get(name) for name in names]
        if len(values) != len(names):
            raise InputError(f"{title} has {len(values)} values for {len(names)} specimens.")
        columns[title] = Column.of(title, values)
    return columns
