"""Tables with a row for each landmark: ours, ImageJ's results, and 3D Slicer's control points."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from ...backend.types import Floats
from ..landmarks import describe
from ..scan import Position
from ..sheets import Grid, Sheet, plain_title
from . import columns
from .landmark_set import Curve, Shape, Space
from .text import File

AXIS = re.compile(r"(?:(?:coord|pos|position)_?)?([xyz])(?:_?(?:coord|coordinate|pos))?")
OTHER_AXES = {
    ("r", "a", "s"): Space.RAS,
    ("l", "p", "s"): Space.LPS,
    ("xm", "ym"): Space.IMAGE,
    ("column", "row"): Space.IMAGE,
    ("col", "row"): Space.IMAGE,
}
NUMBERS = "landmark landmark_id landmark_number landmark_no landmarks lm lm_id lmk point point_id"
TITLES = (
    columns.TITLES
    | dict.fromkeys([*NUMBERS.split(), "coord_id", "keypoint", "vertex", "pt"], "landmark")
    | {"landmark_name": "landmark_name", "curve": "curve", "label": "label"}
)
MOST_CELLS = 50_000_000


def read(file: File, grid: Grid, at: int, *, has_gaps: bool = False) -> list[Shape] | None:
    """The shapes below the row `at` of the grid's top, if that is this layout's header.

    Numbers that merely stop early may be a count, which doesn't say what was skipped, unless
    the table is known to have gaps.
    """
    header = grid.top[at][1]
    axes, space, unit = _axes(header)
    if not axes or not columns.has_numbers_below(grid, at, axes):
        return None
    sheet, others = columns.read(grid, at, dict(zip("xyz", axes)), TITLES)
    points = sheet.numbers(*"xyz"[: len(axes)])[:, ::-1]
    for row in np.flatnonzero(np.isnan(points[:, -2:]).sum(axis=1) == 1)[:1]:
        raise sheet.error(row, "only one of x and y is given.")
    if len(axes) == 3 and space == Space.IMAGE and not np.nan_to_num(points[:, 0]).any():
        points = points if "space" in sheet.columns else points[:, 1:]
    if space.is_patient:  # 3D Slicer's tables
        points[[cell == "0" for cell in sheet.columns.get(f"{columns.OTHER}defined", [])] or []] = (
            np.nan
        )
        others = []
    _name_columns(sheet, others)
    is_imagej = header[0] == "" and "X" in header and "landmark" not in sheet.columns
    positions = columns.positions(sheet, first=int(is_imagej))
    groups: dict[tuple[str, Position], list[int]] = defaultdict(list)
    for row, key in enumerate(
        zip(sheet.columns.get("specimen", [file.stem] * len(points)), positions)
    ):
        groups[key].append(row)
    if (
        "landmark" not in sheet.columns
        and "specimen" in sheet.columns
        and len(groups) == len(points) > 1
    ):
        sheet.columns["landmark_name"] = sheet.columns.pop("specimen")
        groups = {(file.stem, (None, None)): list(range(len(points)))}
        points = _with_slices(points, positions)
    orders = _orders(sheet, groups, has_gaps)
    others = [
        title
        for title in others
        if all(
            len({sheet.columns[title][row] for row in rows} - {""}) < 2 for rows in groups.values()
        )
    ]
    describer = columns.Describer(sheet, others, space, unit)
    shapes = []
    for (name, position), order in zip(groups, orders):
        rows = groups[name, position]
        own = np.where(np.array(order)[:, None] < 0, np.nan, points[order])
        if own.shape[1] == 3 and np.isnan(own[:, 0]).all():
            own[:, 0] = position[0] or 0
        own[np.isnan(own).any(axis=1)] = np.nan
        names, kinds = (_cells(sheet, title, order) for title in ("landmark_name", "curve"))
        shapes.append(
            describer.shape(name, own, rows, position, names if any(names) else (), _curves(kinds))
        )
    return shapes


def rows(shapes: Sequence[Shape]) -> tuple[list[str], Iterator[list[object]]]:
    """The header and rows of our own table."""
    axes = "xyz"[: max(shape.points.shape[1] for shape in shapes)]
    titles, cells = columns.described(shapes, reserved={*TITLES, *"xyz"})
    has_names = any(shape.landmark_names for shape in shapes)
    has_curves = any(shape.curves for shape in shapes)

    def body() -> Iterator[list[object]]:
        for shape, tail in zip(shapes, cells):
            kinds = [""] * shape.fixed_count
            for number, (length, closed) in enumerate(shape.curves, start=1):
                kinds += [f"{'outline' if closed else 'curve'} {number}"] * length
            names = shape.landmark_names or [""] * len(kinds)
            for at, point in enumerate((shape.points[:, ::-1] + 0.0).tolist()):
                own = [names[at]] * has_names + [kinds[at]] * has_curves
                yield [shape.name, at + 1, *point, *own, *tail]

    own = ["landmark_name"] * has_names + ["curve"] * has_curves
    return ["specimen", "landmark", *axes, *own, *titles], body()


def _axes(header: list[str]) -> tuple[list[int], Space, str]:
    """The columns of x, y and any z, and the space and unit that their titles give."""
    titles, units = zip(*(columns.without_unit(plain_title(cell)) for cell in header))
    letters = [match[1] if (match := AXIS.fullmatch(title)) else title for title in titles]
    for names, space in ({(*"xyz",): Space.IMAGE, (*"xy",): Space.IMAGE} | OTHER_AXES).items():
        if set(names) <= set(letters):
            # Beside x in pixels there may be x in millimetres.
            found = [min((units[i], i) for i, t in enumerate(letters) if t == n)[1] for n in names]
            return found, space, units[found[0]]
    return [], Space.IMAGE, ""


def _name_columns(sheet: Sheet, others: list[str]) -> None:
    """Decide whether `label` names images, as in ImageJ, or landmarks, and fill names down."""
    cells = sheet.columns
    if labels := cells.pop("label", None):
        if "specimen" not in cells:
            is_image = len(set(labels)) < len(labels) or "landmark" in cells or ":" in labels[0]
            stems = [re.sub(r"(\.\w{3,4}):.*", r"\1", label) for label in labels]
            cells["specimen" if is_image and all(labels) else "landmark_name"] = stems
        elif not all(label.isdecimal() for label in labels if label):
            is_constant = len(set(zip(cells["specimen"], labels))) == len(set(cells["specimen"]))
            cells.setdefault(f"{columns.OTHER}label" if is_constant else "landmark_name", labels)
            others += [f"{columns.OTHER}label"] * is_constant
    numbers = cells.get("landmark", [])
    if "specimen" not in cells and len(set(numbers)) < len(numbers):
        for key in others:
            if len(set(zip(cells[key], numbers))) == len(numbers):
                cells["specimen"] = cells[others.pop(others.index(key))]
                break
    names = cells.get("specimen", [])
    for row, name in enumerate(names):
        if not name and not row:
            raise sheet.error(row, "the specimen is missing.")
        names[row] = name or names[row - 1]


def _with_slices(points: Floats, positions: list[Position]) -> Floats:
    slices = [slice_ for slice_, _ in positions]
    is_deep = points.shape[1] == 2 and None not in slices and len(set(slices)) > 1
    return np.c_[np.array(slices, float), points] if is_deep else points


def _orders(
    sheet: Sheet, groups: dict[tuple[str, Position], list[int]], has_gaps: bool
) -> list[list[int]]:
    """Each shape's rows in the order of the landmarks, with -1 for one that it skips."""
    if "landmark" not in sheet.columns:
        return list(groups.values())
    cells = sheet.columns["landmark"]
    for row in (row for row, cell in enumerate(cells) if not cell):
        raise sheet.error(row, "the landmark's number is missing.")
    keys: Sequence[object] = cells
    distinct = list(dict.fromkeys(cells))
    is_numbered = all(re.fullmatch(r"[-+\d.,]+", cell) for cell in distinct)
    if is_numbered:
        keys = numbers = [number or 0 for number in sheet.counts("landmark")]
        ranks: dict[object, int] = {key: rank for rank, key in enumerate(sorted(set(numbers)))}
        if max(numbers) - min(1, *numbers) >= len(ranks):
            sheet.columns.setdefault("landmark_name", cells)
    else:
        keys = [cell.casefold() for cell in cells]
        distinct = list(dict.fromkeys(cell.casefold() for cell in distinct))
        if len({re.sub(r"\d+$", "", cell) for cell in distinct}) == 1:
            distinct.sort(key=lambda cell: (len(cell), cell))
        ranks = {key: rank for rank, key in enumerate(distinct)}
        sheet.columns.setdefault("landmark_name", cells)
    if len(ranks) * len(groups) > MOST_CELLS:
        raise sheet.error(0, "the specimens do not share their landmarks' numbers or names.")
    orders = []
    for (name, position), rows in groups.items():
        order = [-1] * len(ranks)
        for row in rows:
            if order[ranks[keys[row]]] >= 0:
                raise sheet.error(
                    row, f"{describe(name, position)} has landmark {cells[row]} twice."
                )
            order[ranks[keys[row]]] = row
        is_count = is_numbered and not has_gaps and min(order[: len(rows)]) >= 0
        orders.append(order[: len(rows)] if is_count else order)
    return orders


def _cells(sheet: Sheet, title: str, order: list[int]) -> tuple[str, ...]:
    cells = sheet.columns.get(title)
    return tuple(cells[row] if row >= 0 else "" for row in order) if cells else ()


def _curves(kinds: Sequence[str]) -> tuple[Curve, ...]:
    runs = [(kind.lower(), len(list(run))) for kind, run in groupby(kinds)]
    runs = runs[1:] if runs and not runs[0][0] else runs
    is_valid = all(kind for kind, _ in runs)
    return tuple(Curve(length, kind.startswith("outline")) for kind, length in runs if is_valid)
