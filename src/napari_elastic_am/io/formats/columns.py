"""The columns that long and wide tables share: names, slices, pixel sizes and metadata."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from unicodedata import normalize

import numpy as np

from ...backend.errors import InputError
from ...backend.types import Floats
from ..metadata import NAME_TITLES
from ..scan import Position
from ..sheets import MISSING, Grid, Sheet, check_distinct, find_columns, plain_title
from .landmark_set import Curve, Shape, Space
from .text import File

SIZES = ("pixel_depth", "pixel_height", "pixel_width")
SIZES_MM = tuple(f"{size}_mm" for size in SIZES)
TITLES = NAME_TITLES | {
    title: title for title in ("slice", "frame", "space", "unit", "pixel_size", *SIZES, *SIZES_MM)
}
OTHER = "\0"
"""Starts the key of a column of metadata, which may have any title."""
RENAMED = " (metadata)"
UNITS = {"µm": "um", "μm": "um", "micron": "um", "microns": "um", "inch": "in"}
SUMMARIES = ("total", "totals", "grand total", "sum", "mean", "average", "sd", "min", "max")
NUMERIC = re.compile(r"[-+−]?[.,]?\d[\d.,'’ ]*(e[-+]?\d+)?", re.IGNORECASE)


def is_numeric(cell: str) -> bool:
    return bool(NUMERIC.fullmatch(cell)) or cell.lower() in MISSING


def has_numbers_below(grid: Grid, at: int, used: Sequence[int]) -> bool:
    """Whether a row is a header, and not a title that mentions x and y above the real one."""
    for _, row in grid.top[at + 1 : at + 2]:
        if len(row) <= used[0]:
            return grid.separator != " "  # or it would be prose
        is_value = is_numeric(row[used[0]]) or _unit(row[used[0]]) is not None
        return is_value or sum(map(is_numeric, row)) > 1
    return True


def _unit(cell: str) -> str | None:
    """The length that a cell names, empty for pixels, or None if it names no unit."""
    title, unit = without_unit(plain_title(f"x {cell}"))
    return unit if title == "x" else None


def without_unit(title: str) -> tuple[str, str]:
    match = re.fullmatch(r"(.+?)(?:_|_?[(\[])(nm|[uµμ]m|microns?|mm|cm|m|inch)[)\]]?", title)
    return (match[1], UNITS.get(match[2], match[2])) if match else (title, "")


def read(
    file: File, grid: Grid, at: int, axes: Mapping[str, int], titles: Mapping[str, str]
) -> tuple[Sheet, list[str], str]:
    """The sheet below the header, the keys of its columns of metadata, and the axes' unit."""
    line, header = grid.top[at]
    if _has_row_names(header, [row for _, row in grid.top[at + 1 :]], len(axes)):
        header, axes = ["", *header], {name: index + 1 for name, index in axes.items()}
    found = find_columns(header, titles) | dict(axes)
    check_distinct(
        grid.path, header, [i for name, i in found.items() if name in (*titles.values(), *"xyz")]
    )
    used = set(found.values())
    others = {
        OTHER + title.removesuffix(RENAMED): index
        for index, title in enumerate(header)
        if index not in used and (title or not index)
    }
    sheet = grid.sheet(line, header, found | others)
    first = next(iter(axes))
    unit = without_unit(plain_title(header[axes[first]]))[1]
    if sheet.lines and _starts_with_units(sheet, first):
        unit = unit or _unit(sheet.columns[first][0]) or ""
        sheet = sheet.part(1, None)
    if footer := _footer_length(sheet, is_long=sheet.columns.keys() >= {"specimen", "landmark"}):
        file.note(f"the summary or remark from line {sheet.lines[-footer]} on is passed over.")
        sheet = sheet.part(0, -footer)
    if not sheet.lines:
        raise InputError(f"{grid.path} has no rows below its header.")
    return sheet, [key for key in others if key != OTHER], unit


def _starts_with_units(sheet: Sheet, axis: str) -> bool:
    if any(NUMERIC.fullmatch(cells[0]) for cells in sheet.columns.values()):
        return False
    if cell := sheet.columns[axis][0].strip("-"):
        return _unit(cell) is not None
    names = [
        sheet.columns[key]
        for key in ("specimen", "landmark", "label", OTHER)
        if key in sheet.columns
    ]
    return bool(names) and not any(cells[0].strip("-") for cells in names)


def _footer_length(sheet: Sheet, *, is_long: bool) -> int:
    """How many of the last rows are remarks, or totals such as ImageJ's Summarize adds."""
    seen: list[str] = []
    for row in range(len(sheet.lines) - 1, 0, -1):
        cells = [cells[row].lower() for cells in sheet.columns.values() if cells[row]]
        words = [cell.rstrip(":") for cell in cells if not is_numeric(cell)]
        is_apart = is_long or sheet.lines[row] > sheet.lines[row - 1] + 1
        is_remark = is_apart and len(cells) == len(words) == 1
        if not is_remark and not (len(words) == 1 and words[0] in SUMMARIES):
            break
        seen += words
    # A mean shape is a specimen like any other, and so are Max and whatever has several rows.
    is_specimen = seen in (["mean"], ["sd"], ["min"], ["max"]) or len(set(seen)) < len(seen)
    return 0 if is_specimen else len(seen)


def _has_row_names(header: list[str], rows: list[list[str]], coordinates: int) -> bool:
    """R gives the rows' names no title. An unquoted decimal comma adds a cell too."""
    if not rows or any(len(row) != len(header) + 1 or not row[-1] for row in rows):
        return False
    firsts = [row[0] for row in rows]
    is_counted = len(rows) > 2 and firsts == [str(number + 1) for number in range(len(rows))]
    return is_counted or (coordinates == len(header) and not any(map(is_numeric, firsts)))


def positions(sheet: Sheet, first: int = 0) -> list[Position]:
    """Each row's slice and frame, from a table that counts them from `first`."""
    slices, frames = (
        [None if at is None else max(at - first, 0) for at in sheet.counts(axis)]
        for axis in ("slice", "frame")
    )
    return list(zip(slices, frames))


def commonest(cells: Iterable[str]) -> str:
    """The commonest text that is not empty, if there is any."""
    uses = Counter(filter(None, cells))
    return max(uses, key=uses.__getitem__, default="")


class Describer:
    """Gives points what their rows say about them."""

    def __init__(
        self, sheet: Sheet, others: Sequence[str], space: Space = Space.IMAGE, unit: str = ""
    ) -> None:
        self._sheet, self._others, self._unit = sheet, others, unit
        self._space = Space.SCALED if unit and space == Space.IMAGE else space
        self._sizes = np.full((len(sheet.lines), 3), 1.0 if unit else np.nan)
        for axis, names in enumerate(zip(SIZES, SIZES_MM)):
            for name in ("pixel_size", *names):
                if name in sheet.columns and not unit:
                    self._sizes[:, axis] = sheet.numbers(name)[:, 0]
        self._sizes[self._sizes <= 0] = np.nan
        if sheet.columns.keys() & SIZES_MM:
            self._unit = unit or "mm"

    def shape(
        self,
        name: str,
        points: Floats,
        rows: Sequence[int],
        position: Position,
        landmark_names: tuple[str, ...] = (),
        curves: tuple[Curve, ...] = (),
    ) -> Shape:
        def cell(key: str) -> str:
            cells = self._sheet.columns.get(key)
            return commonest(cells[row] for row in rows) if cells else ""

        spaces = {space.lower(): space for space in Space} | {"": self._space}
        if (space := spaces.get(re.sub("[-_]", " ", cell("space").lower()))) is None:
            known = ", ".join(Space)
            raise self._sheet.error(rows[0], f"the space {cell('space')!r} is none of {known}.")
        sizes = self._sizes[rows[0], -points.shape[1] :].tolist()
        spacing = None if math.isnan(sizes[-1] * sizes[-2]) else tuple(sizes)
        unit = self._unit or UNITS.get(cell("unit").lower(), cell("unit").lower())
        metadata = {key.removeprefix(OTHER): normalize("NFC", cell(key)) for key in self._others}
        return Shape(
            name, points, space, spacing, unit, position, landmark_names, curves, (), metadata
        )


def described(
    shapes: Sequence[Shape], reserved: Collection[str]
) -> tuple[list[str], list[tuple[object, ...]]]:
    """The titles of the columns that apply to these shapes, and the cells of each."""
    cells: dict[str, Sequence[object]] = {}
    if any(shape.position != (None, None) for shape in shapes):
        cells["slice"], cells["frame"] = zip(*(shape.position for shape in shapes))
    if scaled := [shape for shape in shapes if shape.spacing]:
        is_mm = all(shape.unit == "mm" for shape in scaled)
        for axis in range(1, scaled[0].points.shape[1] + 1):
            title = (SIZES_MM if is_mm else SIZES)[-axis]
            cells[title] = [shape.spacing and shape.spacing[-axis] for shape in shapes]
        if not is_mm:
            cells["unit"] = [shape.unit for shape in shapes]
    if any(shape.space != Space.IMAGE for shape in shapes):
        cells["space"] = [shape.space.value for shape in shapes]
    taken = set(reserved) - NAME_TITLES.keys() | {"specimen"}
    for title in dict.fromkeys(title for shape in shapes for title in shape.metadata):
        key = title + RENAMED * (plain_title(title) in taken)
        cells[key] = [_typed(shape.metadata.get(title, "")) for shape in shapes]
    return list(cells), list(zip(*cells.values())) or [()] * len(shapes)


def _typed(text: str) -> object:
    """A number where that keeps the text as it is, so that a negative one gets no apostrophe."""
    is_number = re.fullmatch(r"-?\d+(\.\d+)?", text) and f"{float(text):.15g}" == text
    return float(text) if is_number else text
