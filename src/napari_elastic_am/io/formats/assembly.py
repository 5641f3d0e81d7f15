"""From the shapes in a file, which may differ in any way, to a set with common landmarks."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...backend.errors import InputError
from ...backend.types import Floats
from ..landmarks import describe
from ..scan import Position
from .landmark_set import HALF_TURN, Curve, LandmarkSet, Shape, Space

MOST_POINTS = 50_000_000
LISTED = 5


def assemble(shapes: Sequence[Shape], path: Path, notes: Sequence[str] = ()) -> LandmarkSet:
    """Take the commonest layout. Curves are resampled to it, and other misfits become blank."""
    if not any(len(shape.points) for shape in shapes):
        raise InputError(f"{path} holds no landmarks.")
    shapes = _in_one_space(shapes, path)
    model = _commonest([shape for shape in shapes if len(shape.points)])
    if len(shapes) * len(model.points) > MOST_POINTS:
        raise InputError(f"{path} is over the limit of {MOST_POINTS:,} points.")
    points = np.full((len(shapes), *model.points.shape), np.nan)
    spacing = np.full((len(shapes), points.shape[2]), np.nan)
    originals: dict[tuple[str, Position], Shape] = {}
    remarks: dict[str, list[str]] = {}
    for row, shape in enumerate(shapes):
        if shape.spacing:
            spacing[row, -len(shape.spacing) :] = shape.spacing
        shape = _by_name(shape, model)
        if fault := _fault(shape, model):
            remark = f"{fault}, so the points count as missing"
        elif _layout(shape) != _layout(model):
            points[row, : model.fixed_count] = shape.parts[0]
            remark = (
                f"{len(shape.curves)} curves that are not like the {len(model.curves)} of others, "
                "so only the fixed landmarks count"
            )
        elif shape.curves != model.curves:
            fixed, *curves = shape.parts
            points[row] = np.vstack([fixed, *map(_resampled, curves, model.curves)])
            remark = "curves of another length are resampled for analysis"
        else:
            points[row] = shape.points
            continue
        originals[shape.name, shape.position] = shape
        remarks.setdefault(remark, []).append(describe(shape.name, shape.position))
    for remark, rows in _shapeless(points).items():
        for shape in (shapes[row] for row in np.flatnonzero(rows).tolist()):
            if (shape.name, shape.position) not in originals:
                remarks.setdefault(remark, []).append(describe(shape.name, shape.position))
    titles = dict.fromkeys(title for shape in shapes for title in shape.metadata)
    return LandmarkSet(
        [shape.name for shape in shapes],
        points,
        model.space,
        spacing,
        [shape.unit if shape.spacing else "" for shape in shapes],
        [shape.position for shape in shapes],
        model.landmark_names,
        model.curves,
        model.links,
        {title: tuple(shape.metadata.get(title, "") for shape in shapes) for title in titles},
        (*notes, *(f"{path}: {some(names)}: {remark}." for remark, names in remarks.items())),
        originals=originals,
    )


def distinctly_named(shapes: Sequence[Shape]) -> Iterator[Shape]:
    """The shapes, with `#2`, `#3` and so on after a name that comes again."""
    taken = {(shape.name, shape.position) for shape in shapes}
    uses: Counter[tuple[str, Position]] = Counter()
    for shape in shapes:
        key = shape.name, shape.position
        uses[key] += 1
        while uses[key] > 1 and (f"{shape.name}#{uses[key]}", shape.position) in taken:
            uses[key] += 1
        yield shape if uses[key] == 1 else replace(shape, name=f"{shape.name}#{uses[key]}")


def some(names: Sequence[str]) -> str:
    """The first few names, and how many more there are."""
    return ", ".join(names[:LISTED]) + f" and {len(names) - LISTED} more" * (len(names) > LISTED)


def _in_one_space(shapes: Sequence[Shape], path: Path) -> Sequence[Shape]:
    kinds = {(each.space, each.points.shape[1]): each.name for each in shapes if len(each.points)}
    if kinds.keys() == {(Space.RAS, 3), (Space.LPS, 3)}:
        return [
            replace(each, points=each.points * HALF_TURN, space=Space.LPS)
            if each.space == Space.RAS
            else each
            for each in shapes
        ]
    if len(kinds) > 1:
        cases = (f"{name} is {axes}D in '{space}'" for (space, axes), name in kinds.items())
        raise InputError(f"{path} mixes kinds of coordinates: {', but '.join(cases)}.")
    return shapes


def _layout(shape: Shape) -> tuple[int, tuple[bool, ...]]:
    return shape.fixed_count, tuple(curve.closed for curve in shape.curves)


def _commonest(shapes: Sequence[Shape]) -> Shape:
    layouts = Counter(map(_layout, shapes))
    layout = max(layouts, key=lambda each: (layouts[each], each))
    alike = [shape for shape in shapes if _layout(shape) == layout]
    lengths = Counter(shape.curves for shape in alike)
    return max(alike, key=lambda shape: (lengths[shape.curves], len(shape.points)))


def _fault(shape: Shape, model: Shape) -> str:
    if shape.fixed_count != model.fixed_count:
        return f"{shape.fixed_count} landmarks where others have {model.fixed_count}"
    if len(shape.points) > 1 and not shape.points.any():
        return "not digitised, with every coordinate 0"
    return ""


def _shapeless(points: Floats) -> dict[str, NDArray[np.bool_]]:
    """Which rows of (n, p, d) points have no shape, by cause."""
    counts = (~np.isnan(points[..., 0])).sum(axis=1)
    is_spot = (np.fmin.reduce(points, axis=1) == np.fmax.reduce(points, axis=1)).all(axis=1)
    return {
        "every landmark is missing": counts == 0,
        "all landmarks lie in one place": is_spot & (counts > 1),
    }


def _by_name(shape: Shape, model: Shape) -> Shape:
    """The shape in the model's order, if it has the model's landmark names or some of them."""
    own, wanted = shape.landmark_names, model.landmark_names
    if own == wanted or not own or shape.curves or model.curves:
        return shape
    rows = {name: row for row, name in enumerate(own)}
    is_count = own == wanted[: len(own)] and own[-1][-1:].isdecimal()
    if is_count or len(rows) < len(own) or len(set(wanted)) < len(wanted) or rows.keys() - wanted:
        return shape
    padded = np.vstack([shape.points, np.full(shape.points.shape[1], np.nan)])
    return replace(shape, points=padded[[rows.get(name, -1) for name in wanted]])


def _resampled(points: Floats, curve: Curve) -> Floats:
    if len(points) == curve.length:
        return points
    if len(points) < 2 or np.isnan(points).any():
        return np.full((curve.length, points.shape[1]), np.nan)
    line = np.vstack([points, points[:1]]) if curve.closed else points
    along = np.r_[0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum()]
    wanted = np.linspace(0, along[-1], curve.length, endpoint=not curve.closed)
    return np.column_stack([np.interp(wanted, along, axis) for axis in line.T])
