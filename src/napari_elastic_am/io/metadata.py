"""Sheets that describe specimens, joined to them by name and never by row order."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

from ..backend.errors import InputError
from ..backend.types import Floats
from .names import ImageIndex
from .sheets import Grid, Sheet, check_distinct, find_columns, grids

NAME_TITLES = dict.fromkeys(
    [
        *("specimen", "specimen_id", "specimen_name", "specimenid", "specimens"),
        *("image", "image_name", "image_id", "image_file", "file", "filename", "file_name"),
        *("id", "name", "individual", "ind", "sample", "sample_id"),
    ],
    "specimen",
)
"""The titles of a column that names specimens, best first."""


@dataclass(frozen=True)
class Metadata:
    """A sheet's columns, with a cell for each specimen that was asked for, in that order."""

    columns: dict[str, list[str]]
    """By title as written, without the column of names. Cells are empty where no row matches."""
    without_row: list[str]
    """Specimens that the sheet does not have."""
    unused_rows: list[str]
    """Names in the sheet that are no specimen's."""
    _sheet: Sheet

    def numbers(self, title: str) -> Floats:
        """A column as numbers with either decimal mark. NaN is a missing value."""
        return self._sheet.numbers(title)[:, 0]


def read_metadata(path: str | Path, specimens: Sequence[str]) -> Metadata:
    """Join a CSV or Excel sheet to `specimens`, which may repeat.

    Names match whatever their letter case, and with or without an image's suffix and folders.
    They stand in the column that matches the most specimens.
    """
    path, index = Path(path), _Index(specimens)
    readings = [each for grid in grids(path) if (each := _reading(grid, index))]
    if not readings:
        example = f", such as {specimens[0]}" if specimens else ""
        raise InputError(f"{path} has no column that names the specimens{example}.")
    _, grid, line, header, key = max(readings, key=lambda reading: reading[0])
    titles = {title: at for at, title in enumerate(header) if title and at != key}
    check_distinct(path, header, [key, *titles.values()])
    sheet = grid.sheet(line, header, {"": key} | titles)
    rows: dict[str, int] = {}
    unused = []
    for row, name in enumerate(sheet.columns[""]):
        if not (specimen := index.find(name)):
            unused += [name] * bool(name)
        elif (first := rows.setdefault(specimen, row)) != row:
            raise sheet.error(row, f"{specimen} already has a row, on line {sheet.lines[first]}.")
    order = [rows.get(specimen) for specimen in specimens]
    columns = {
        title: ["" if at is None else normalize("NFC", sheet.columns[title][at]) for at in order]
        for title in titles
    }
    lines = [0 if at is None else sheet.lines[at] for at in order]
    without = [specimen for specimen in dict.fromkeys(specimens) if specimen not in rows]
    return Metadata(columns, without, unused, Sheet(path, grid.separator, lines, columns))


class _Index:
    """Also finds `007` by `7`, which is what a spreadsheet makes of it."""

    def __init__(self, specimens: Sequence[str]) -> None:
        self._images = ImageIndex(specimens)
        self._by_number: dict[str, set[str]] = defaultdict(set)
        for specimen in specimens:
            if match := re.fullmatch(r"(\d+)(\.[a-z.]+)?", specimen, re.IGNORECASE):
                self._by_number[match[1].lstrip("0")].add(specimen)

    def find(self, name: str) -> str | None:
        if not name:
            return None
        same = self._by_number.get(name.lstrip("0"), set())
        return self._images.for_specimen(name) or (min(same) if len(same) == 1 else None)

    def knows(self, name: str) -> str | None:
        try:
            return self.find(name)
        except InputError:  # reported once this turns out to be the column of names
            return name


def _reading(
    grid: Grid, index: _Index
) -> tuple[tuple[bool, int, int], Grid, int, list[str], int] | None:
    """How well a grid names the specimens, its header's line and cells, and the column of names."""
    if not grid.top:
        return None
    filled = [sum(map(bool, row)) for _, row in grid.top]
    usual = max(Counter(filled).items(), key=lambda item: item[::-1])[0]
    full = [row for row, count in zip(grid.top, filled) if count >= usual - 1 and count > 1]
    titled = [row for row in full if find_columns(row[1], NAME_TITLES)]
    untitled = [row for row in full if sum(map(bool, row[1])) >= usual - (not row[1][0])]
    line, header = next(iter([*titled[:1], *untitled, *grid.top]))
    found: dict[int, set[str]] = defaultdict(set)
    try:
        for at, row in grid.rows():
            for column, cell in enumerate(row[: len(header)] if at > line else []):
                if specimen := index.knows(cell.removeprefix("'")) or index.knows(cell):
                    found[column].add(specimen)
    except InputError:  # not with this separator
        return None
    if not found:
        return None
    preferred = find_columns(header, NAME_TITLES).get("specimen")
    key = max(
        found, key=lambda at: (at == preferred and header[at].lower() != "id", len(found[at]))
    )
    if index.knows(header[key]):
        return None
    return (grid.separator != " ", len(found[key]), len(header)), grid, line, header, key
