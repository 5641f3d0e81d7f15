"""Tables with a row for each specimen, such as MorphoJ's."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..sheets import Grid, Sheet, plain_title
from ..tables import escaped
from . import columns
from .landmark_set import Shape
from .matrix import MISSING_CODE, as_points, without_codes
from .naming import natural
from .text import File, one_line, write_lines, xy_lines

AXIS_LAST = re.compile(r"(?P<key>.*\d|.+(?=[_-]))[_-]?(?P<axis>[xyz])")
AXIS_FIRST = re.compile(r"(?P<axis>[xyz])[_-]?(?P<key>\d.*|(?<=[_-]).+|)")
NUMBERED = re.compile(r"([a-z_]*coord(?:inate)?)_?(\d+)")


def read(file: File, grid: Grid, at: int) -> list[Shape] | None:
    """The shapes below the row `at` of the grid's top, if that is this layout's header."""
    header = grid.top[at][1]
    landmarks = _by_axis(file, grid, at)
    used = [index for indices in landmarks.values() for index in indices] or _numbered(header)
    if not used or not columns.has_numbers_below(grid, at, used):
        return None
    keys = [f"coordinate {n} ({header[index]})" for n, index in enumerate(used, start=1)]
    sheet, others, unit = columns.read(file, grid, at, dict(zip(keys, used)), columns.TITLES)
    axes = len(used) // len(landmarks) if landmarks else None
    points = without_codes(as_points(file, sheet.numbers(*keys), axes))
    names = _names(file, sheet, others)
    is_named = len({re.sub(r"\d+", "", key) for key in landmarks}) > 1
    describer = columns.Describer(sheet, others, unit=unit)
    return [
        describer.shape(names[row], points[row], [row], position, tuple(landmarks) * is_named)
        for row, position in enumerate(columns.positions(sheet))
    ]


def _by_axis(file: File, grid: Grid, at: int) -> dict[str, list[int]]:
    """The columns of x, y and any z for each landmark, from titles such as x1, LM1x or tip_x."""
    header = grid.top[at][1]
    found: dict[str, dict[str, int]] = defaultdict(dict)
    uses: Counter[str] = Counter()
    for index, cell in enumerate(header):
        title = columns.without_unit(plain_title(re.sub(r"(?<=[a-z])(?=[XYZ]$)", "_", cell)))[0]
        if match := AXIS_LAST.fullmatch(title) or AXIS_FIRST.fullmatch(title):
            key, axis = match["key"], match["axis"]
            uses[axis] += not key
            key = key or "#" * uses[axis]
            if found[key].setdefault(axis, index) != index:
                raise file.error(f"two columns are called {cell}.", grid.top[at][0])
    whole = {key: axes for key, axes in found.items() if axes.keys() >= {"x", "y"}}
    has_plain_axes = uses["x"] == 1 and not all(key.isdecimal() for key in whole.keys() - {"#"})
    if len(whole) < 2 - (not uses["x"] and "1" in whole) or has_plain_axes:
        return {}
    wanted = "xyz" if any("z" in axes for axes in whole.values()) else "xy"
    for key, axes in found.items():
        if (key in whole or re.search(r"\d", key)) and (absent := set(wanted) - axes.keys()):
            cell = header[min(axes.values())]
            raise file.error(f"{cell} has no column for its {min(absent)}.", grid.top[at][0])
    if uses["x"] > 1:  # x y x y, perhaps below the landmarks' names
        above = grid.top[at - 1][1] if at else []
        names = [above[axes["x"]] for axes in whole.values() if axes["x"] < len(above)]
        is_named = len(set(names) - {""}) == len(whole)
        whole = dict(zip(names if is_named else map(str, range(len(whole))), whole.values()))
    whole = {key.replace("#", "0"): axes for key, axes in whole.items()}
    is_counted = len({re.sub(r"\d+", "", key) for key in whole}) == 1
    order = sorted(whole, key=natural) if is_counted else whole
    return {key: [whole[key][axis] for axis in wanted] for key in order}


def _numbered(header: list[str]) -> list[int]:
    """The columns called ProcCoord1, ProcCoord2 and so on, as MorphoJ exports them."""
    runs: dict[str, dict[int, int]] = defaultdict(dict)
    for index, cell in enumerate(header):
        if match := NUMBERED.fullmatch(plain_title(cell)):
            runs[match[1]][int(match[2])] = index
    runs = {key: run for key, run in runs.items() if len(run) > 3}
    run = runs.get("rawcoord") or max(runs.values(), key=len, default={})
    return [run[number] for number in sorted(run)]


def _names(file: File, sheet: Sheet, others: list[str]) -> list[str]:
    """From the column of names, or else the first of distinct texts, or else the first of texts."""
    count = len(sheet.lines)
    texts = [
        key
        for key in (columns.OTHER, *others)
        if key in sheet.columns and not all(map(columns.is_numeric, sheet.columns[key]))
    ]
    distinct = [key for key in texts if len(set(sheet.columns[key])) == count]
    firsts = [
        k for k in (columns.OTHER, *others[:1]) if len(set(sheet.columns.get(k, ()))) == count
    ]
    if (
        key := next(iter([*{"specimen"} & sheet.columns.keys(), *distinct, *firsts, *texts]), None)
    ) is None:
        return [file.unnamed(row, count) for row in range(count)]
    if key in others and len(set(sheet.columns[key])) == count:
        others.remove(key)
    return [name or file.unnamed(row, count) for row, name in enumerate(sheet.columns[key])]


def rows(shapes: Sequence[Shape]) -> tuple[list[str], list[list[object]]]:
    titles, cells = columns.described(shapes, reserved=columns.TITLES)
    return ["specimen", *titles, *_titles(shapes[0])], [
        [shape.name, *own, *np.ravel(shape.points[:, ::-1] + 0.0).tolist()]
        for shape, own in zip(shapes, cells)
    ]


def write_morphoj(path: Path, shapes: Sequence[Shape]) -> None:
    """MorphoJ takes nothing but a name before the coordinates."""
    lines = ["\t".join(["Id", *_titles(shapes[0])])]
    for shape in shapes:
        name = escaped(one_line(shape.name))
        name = '"{}"'.format(name.replace('"', '""')) if name.startswith('"') else name
        lines.append("\t".join([name, *xy_lines(shape.points, str(MISSING_CODE), "\t")]))
    write_lines(path, lines)


def _titles(shape: Shape) -> list[str]:
    count, axes = shape.points.shape
    return [f"{axis}{number + 1}" for number in range(count) for axis in "xyz"[:axes]]
