"""Turning what a user drew, in a layer's own coordinates, into annotations of a stack's slices.

Each `matrix` is homogeneous, and takes the drawing's coordinates to the stack's array indices.
"""

from collections import defaultdict
from collections.abc import Sequence
from enum import Enum
from typing import Any

import numpy as np
from scipy import ndimage

from ..backend.errors import InputError
from ..backend.geometry.template import Template
from ..backend.types import Floats, Progress
from .annotation import Annotation, Line, Painted, Placed
from .stack import Index, Stack

Annotations = dict[Index, Annotation]

PATH_POINTS = 32
CLOSING_GAP = 0.15
"""A path is an outline if its ends are nearer than this share of its length."""


class PointsAre(Enum):
    LANDMARKS = "Free landmarks"
    OUTLINE_LANDMARKS = "Landmarks round an outline"
    OUTLINE = "An outline, any number of points"


def read_labels(
    stack: Stack, labels: Any, matrix: Floats, name: str, progress: Progress
) -> Annotations:
    """Resample the slices of a label array, which may be lazy, that are not blank."""
    if len(labels.shape) != len(stack.shape) or (
        np.allclose(matrix, np.eye(len(matrix))) and tuple(labels.shape) != stack.shape
    ):
        sizes = [" × ".join(map(str, shape)) for shape in (labels.shape, stack.shape)]
        raise InputError(f"{name} has size {sizes[0]}, but {stack.name} has size {sizes[1]}.")
    inverse = np.linalg.inv(matrix)
    if not np.allclose(inverse[np.ix_(stack.axes, stack.plane)], 0):
        raise InputError(f"{name} is tilted against the slices of {stack.name}.")
    source = Stack(None, name, labels, tuple(labels.shape), stack.plane)
    in_plane = inverse[np.ix_(stack.plane, stack.plane)]
    found: Annotations = {}
    indices = stack.indices
    for done, index in enumerate(indices):
        progress(done, len(indices))
        origin = transformed(stack.embed(index, np.zeros((1, 2))), inverse)[0]
        nearest = source.index_at(origin)
        if source.holds(nearest) and (mask := source.image(nearest)).any():
            offset = origin[list(stack.plane)]
            mask = ndimage.affine_transform(
                mask, in_plane, offset, stack.slice_shape, order=0, mode="grid-constant"
            )
            found[index] = _painted(Painted(mask), source.describe(nearest), stack)
    return found


def read_shapes(
    stack: Stack, shapes: Sequence[tuple[str, int, Floats]], matrix: Floats, name: str
) -> Annotations:
    """Read (kind, label, vertices) shapes: closed ones as masks, or one open path to a slice."""
    drawn: dict[Index, list[Line]] = defaultdict(list)
    for kind, label, vertices in shapes:
        positions = transformed(vertices, matrix)
        index = _slice_of(stack, positions, name)
        drawn[index].append(as_line(kind, label, positions[:, stack.plane]))
    opened = [index for index, lines in drawn.items() if not all(line.label for line in lines)]
    if not opened:
        return {
            index: _painted(Painted.inside(lines, stack.slice_shape), name, stack)
            for index, lines in drawn.items()
        }
    if len(opened) < len(drawn) or any(len(lines) > 1 for lines in drawn.values()):
        raise InputError(
            f"{name} has an open path on {stack.describe(opened[0])}, and other kinds of shape or "
            "several to a slice. Close the path, or draw just one path on each slice."
        )
    paths = [_evenly_spaced(lines[0].points) for lines in drawn.values()]
    heading = paths[0][-1] - paths[0][0]
    paths = [path if (path[-1] - path[0]) @ heading >= 0 else path[::-1] for path in paths]
    template = Template.path(PATH_POINTS)
    return {index: Placed(template, path, stack.slice_shape) for index, path in zip(drawn, paths)}


def read_points(
    stack: Stack, points: Floats, meaning: PointsAre, matrix: Floats, name: str
) -> Annotations:
    """Read each slice's points in the order in which they were placed."""
    drawn: dict[Index, list[Floats]] = defaultdict(list)
    for position in transformed(points, matrix):
        drawn[_slice_of(stack, position[None], name)].append(position[list(stack.plane)])
    found: Annotations = {}
    for index, placed in drawn.items():
        first, count = next(iter(drawn)), len(placed)
        where = f"{name} has {count} points on {stack.describe(index)}"
        if count < 3:
            raise InputError(f"{where}, and at least 3 are needed.")
        if meaning is PointsAre.OUTLINE:
            outline = Painted.inside([Line(1, np.array(placed))], stack.slice_shape)
            found[index] = _painted(outline, name, stack)
        elif count != len(drawn[first]):
            raise InputError(
                f"{where}, but {len(drawn[first])} on {stack.describe(first)}. "
                "Landmarks need the same count and order on every slice."
            )
        else:
            template = (Template if meaning is PointsAre.LANDMARKS else Template.outline)(count)
            found[index] = Placed(template, np.array(placed), stack.slice_shape)
    return found


def as_line(kind: str, label: int, points: Floats) -> Line:
    """The line that a polygon, rectangle, path, line or ellipse (given by its box) stands for."""
    if kind == "ellipse":
        angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)[:, None]
        across, along = (points[1] - points[0]) / 2, (points[3] - points[0]) / 2
        return Line(label, points.mean(axis=0) + np.cos(angles) * across + np.sin(angles) * along)
    if kind in ("path", "line"):
        length = np.linalg.norm(np.diff(points, axis=0), axis=1).sum()
        if np.linalg.norm(points[-1] - points[0]) >= CLOSING_GAP * length:
            return Line(0, points)
    return Line(label, points)


def transformed(points: Floats, matrix: Floats) -> Floats:
    return points @ matrix[:-1, :-1].T + matrix[:-1, -1]


def _slice_of(stack: Stack, positions: Floats, name: str) -> Index:
    index, *others = {stack.index_at(position) for position in positions}
    if others:
        raise InputError(
            f"A shape in {name} crosses several slices. Show the axes that it was drawn on."
        )
    if not stack.holds(index):
        raise InputError(f"{name} marks {stack.describe(index)}, which does not exist.")
    return index


def _painted(annotation: Painted, name: str, stack: Stack) -> Painted:
    if not annotation.areas:
        raise InputError(f"An outline in {name} covers no pixel of {stack.name}.")
    return annotation


def _evenly_spaced(points: Floats) -> Floats:
    along = np.r_[0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()]
    stations = np.linspace(0, along[-1], PATH_POINTS)
    return np.column_stack([np.interp(stations, along, values) for values in points.T])
