"""Tables with a row for each landmark: ours, ImageJ's results, and 3D Slicer's control points."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from string import digits
from unicodedata import normalize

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
    axes, space = _axes(header)
    if not axes or not columns.has_numbers_below(grid, at, axes):
        return None
    sheet, others, unit = columns.read(file, grid, at, dict(zip("xyz", axes)), TITLES)
    points = sheet.numbers(*"xyz"[: len(axes)])[:, ::-1]
    for row in np.flatnonzero(np.isnan(points[:, -2:]).sum(axis=1) == 1)[:1]:
        raise sheet.error(row, "only one of x and y is given.")
    if len(axes) == 3 and space == Space.IMAGE and not np.nan_to_num(points[:, 0]).any():
        points = points if "space" in sheet.columns else points[:, 1:]
    if space.is_patient:  # 3D Slicer's tables
        defined = sheet.columns.get(f"{columns.OTHER}defined", [])
        points[[row for row, cell in enumerate(defined) if cell == "0"]] = np.nan
        others = []
    is_imagej = {"specimen", "landmark"}.isdisjoint(sheet.columns) and "X" in header
    _name_columns(sheet, others)
    positions = columns.positions(sheet, first=int(is_imagej))
    names = sheet.columns.get("specimen", [file.stem] * len(points))
    if "landmark" in sheet.columns:
        groups = _numbered_groups(sheet, names, positions, others)
    else:
        if len(set(names)) == len(names) > 1:  # so they name the landmarks
            sheet.columns["landmark_name"], names = names, [file.stem] * len(names)
        points, positions = _with_slices(points, names, positions)
        groups = _groups(names, positions)
    heads = [(names[rows[0]], positions[rows[0]]) for rows in groups]
    orders = _orders(sheet, groups, heads, has_gaps)
    others = [key for key in others if _describes_specimens(file, sheet, key, groups)]
    describer = columns.Describer(sheet, others, space, unit)
    shapes = []
    for (name, position), rows, order in zip(heads, groups, orders):
        own = np.where(np.array(order)[:, None] < 0, np.nan, points[order])
        if own.shape[1] == 3 and np.isnan(own[:, 0]).all():
            own[:, 0] = position[0] or 0
        own[np.isnan(own).any(axis=1)] = np.nan
        labels, kinds = (_cells(sheet, title, order) for title in ("landmark_name", "curve"))
        shapes.append(
            describer.shape(name, own, rows, position, labels * any(labels), _curves(kinds))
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


def _axes(header: list[str]) -> tuple[list[int], Space]:
    """The columns of x, y and any z, and the space that their titles give."""
    titles, units = zip(*(columns.without_unit(plain_title(cell)) for cell in header))
    letters = [match[1] if (match := AXIS.fullmatch(title)) else title for title in titles]
    for names, space in ({(*"xyz",): Space.IMAGE, (*"xy",): Space.IMAGE} | OTHER_AXES).items():
        if set(names) <= set(letters):
            # Beside x in pixels there may be x in millimetres.
            found = [min((units[i], i) for i, t in enumerate(letters) if t == n)[1] for n in names]
            return found, space
    return [], Space.IMAGE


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


def _groups(*keys: Sequence[object]) -> list[list[int]]:
    """The rows that agree in all these columns."""
    groups: dict[object, list[int]] = defaultdict(list)
    for row, key in enumerate(zip(*keys)):
        groups[key].append(row)
    return list(groups.values())


def _numbered_groups(
    sheet: Sheet, names: list[str], positions: list[Position], others: list[str]
) -> list[list[int]]:
    """Each shape's rows. A name may be spelled in two ways, or come again for another rater."""
    numbers = sheet.columns["landmark"]

    def are_shapes(groups: list[list[int]]) -> bool:
        return all(len({numbers[row] for row in rows}) == len(rows) for rows in groups)

    folded = {name: _folded(name) for name in set(names)}
    if len(set(folded.values())) < len(folded):
        merged = _groups([folded[name] for name in names], positions)
        for rows in merged if are_shapes(merged) else ():
            spelling = columns.commonest(names[row] for row in rows)
            for row in rows:
                names[row] = spelling
    groups = _groups(names, positions)
    for key in others if others and not are_shapes(groups) else ():
        split = _groups(names, positions, sheet.columns[key])
        if are_shapes(split) and min(map(len, split)) == len(set(numbers)) > 1:
            return split
    return groups


def _folded(text: str) -> str:
    return normalize("NFKC", text).casefold()


def _describes_specimens(file: File, sheet: Sheet, key: str, groups: list[list[int]]) -> bool:
    """Whether a column has one value for a specimen, as opposed to one for each landmark."""
    cells = sheet.columns[key]
    values = (set(map(_folded, {cells[row] for row in rows} - {""})) for rows in groups)
    mixed = [rows[0] for rows, own in zip(groups, values) if len(own) > 1]
    if 2 * len(mixed) >= len(groups):
        return False
    if mixed:
        title, line = key.removeprefix(columns.OTHER), sheet.lines[mixed[0]]
        file.note(
            f"the specimen on line {line} has several values of {title}. The commonest counts."
        )
    return True


def _with_slices(
    points: Floats, names: list[str], positions: list[Position]
) -> tuple[Floats, list[Position]]:
    """Points clicked through a stack are one 3D shape, unless each slice has a shape's worth."""
    slices = [slice_ for slice_, _ in positions]
    sizes = [len(rows) for rows in _groups(names, positions)]
    is_deep = len(sizes) > len(set(names)) and (min(sizes) == 1 or min(sizes) == 2 < max(sizes))
    if points.shape[1] == 3 or None in slices or not is_deep:
        return points, positions
    return np.c_[np.array(slices, float), points], [(None, frame) for _, frame in positions]


def _orders(
    sheet: Sheet, groups: list[list[int]], heads: list[tuple[str, Position]], has_gaps: bool
) -> list[list[int]]:
    """Each shape's rows in the order of the landmarks, with -1 for one that it skips."""
    if "landmark" not in sheet.columns:
        return groups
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
        if len({cell.rstrip(digits) for cell in distinct}) == 1:
            distinct.sort(key=lambda cell: (len(cell), cell))
        ranks = {key: rank for rank, key in enumerate(distinct)}
        sheet.columns.setdefault("landmark_name", cells)
    if len(ranks) * len(groups) > MOST_CELLS:
        raise sheet.error(0, "the specimens do not share their landmarks' numbers or names.")
    orders = []
    for (name, position), rows in zip(heads, groups):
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
