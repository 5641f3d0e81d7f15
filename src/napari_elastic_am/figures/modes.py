"""What Modes shows, as plain arrays and as figures. A 3D shape is seen along each of its axes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..backend.types import Array, Floats, Indices
from .paper import PALETTE, blank, colour_of, frame_of, literal, marker_of, panels
from .shapes import VIEWS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

OUTLINE, LINES = PALETTE[4], PALETTE[1]
HEAD = 0.3
"""An arrow head's share of the arrow."""


class Scale(NamedTuple):
    title: str
    colours: tuple[str, ...]
    limits: tuple[float, float]


SCALES = {
    "strain": Scale("Strain", ("#440154", "#31688e", "#35b779", "#fde725"), (0, 0.6)),
    "area": Scale("Doublings of area", ("#542788", "#f7f7f7", "#b35806"), (-1, 1)),
    "folds": Scale("", ("#ff2020", "#ff2020"), (0, 1)),
}


@dataclass(frozen=True, eq=False)
class Drawing:
    """All in the pixels of a picture of `size`, which has a third number for a 3D shape.

    Attributes
    ----------
    picture
        8-bit RGBA, or None.
    dots, outline, lines
        (m, d) landmarks that nothing joins, the (e, 2, d) edges of the others, and further lines.
    faces, values, scale
        (t, 3, d) triangles, coloured by a value each on one of the `SCALES`.
    """

    size: tuple[int, ...]
    picture: Array | None
    dots: Floats
    outline: Floats
    lines: Floats
    faces: Floats
    values: Floats
    scale: str = "folds"
    title: str = ""


def arrows(starts: Floats, ends: Floats) -> Floats:
    """The (m, 2, d) lines of an arrow between each pair of points."""
    back = HEAD * (starts - ends)
    aside = np.zeros_like(back)
    aside[:, -2:] = back[:, :-3:-1] * (0.5, -0.5)
    tails = np.concatenate([starts, ends + back + aside, ends + back - aside])
    return np.stack([tails, np.tile(ends, (3, 1))], axis=1)


def parts_of(simplices: Indices, corners: int) -> Indices:
    """(t, parts, corners): the edges or the triangles of each simplex."""
    return simplices[:, list(combinations(range(simplices.shape[1]), corners))]


def tiled(rows: Sequence[Sequence[Drawing]], title: str) -> Drawing:
    """Drawings of one size as one."""
    first = rows[0][0]
    pitch = np.rint(np.multiply(first.size[-2:], 1.15)).astype(int)
    height, width = (pitch * (len(rows) - 1, len(rows[0]) - 1) + first.size[-2:]).tolist()
    places = [(own, pitch * (i, j)) for i, row in enumerate(rows) for j, own in enumerate(row)]
    picture = None
    if first.picture is not None:
        picture = np.zeros((height, width, 4), np.uint8)
        for own, (top, left) in places:
            picture[top : top + first.size[0], left : left + first.size[1]] = own.picture
    depth = len(first.size) - 2
    dots, outline, lines, faces = (
        np.concatenate([getattr(own, part) + np.pad(corner, (depth, 0)) for own, corner in places])
        for part in ("dots", "outline", "lines", "faces")
    )
    values, size = np.concatenate([own.values for own, _ in places]), first.size[:depth]
    size += height, width
    return Drawing(size, picture, dots, outline, lines, faces, values, first.scale, title)


def drawing_figure(drawing: Drawing) -> Figure:
    """A figure with a pixel for each of the drawing's, at 100 to the inch."""
    figure, views = _canvas(drawing)
    _draw(figure, views, drawing)
    return figure


def drawing_frames(drawings: Iterable[Drawing]) -> Iterator[Array]:
    canvas = None
    for drawing in drawings:
        canvas = canvas or _canvas(drawing)
        drawn = _draw(*canvas, drawing)
        yield frame_of(canvas[0])
        for artist in drawn:
            artist.remove()


def _canvas(drawing: Drawing) -> tuple[Figure, list[tuple[Any, list[int]]]]:
    from matplotlib.cm import ScalarMappable

    size, views = np.array(drawing.size), list(VIEWS[len(drawing.size)].values())
    label = SCALES[drawing.scale].title
    foot, tallest = 48 * bool(label), max(size[y] for y, _ in views)
    width, height = sum(size[x] for _, x in views), tallest + foot + 24
    figure, left, placed = blank((width + 0.01) / 100, (height + 0.01) / 100), 0, []
    figure.set(dpi=100, layout_engine="none")
    for view in views:
        rows, columns = size[view]
        axes = figure.add_axes((left / width, foot / height, columns / width, rows / height))
        axes.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5))
        axes.set_axis_off()
        placed.append((axes, view))
        left += columns
    if label:
        bar = figure.add_axes((0.2, 38 / height, 0.6, 8 / height))
        colours = ScalarMappable(**_colours(drawing))
        figure.colorbar(colours, bar, orientation="horizontal").set_label(label, labelpad=1)
    return figure, placed


def _colours(drawing: Drawing) -> dict[str, Any]:
    from matplotlib.colors import LinearSegmentedColormap, Normalize

    _, colours, limits = SCALES[drawing.scale]
    return {"cmap": LinearSegmentedColormap.from_list("", colours), "norm": Normalize(*limits)}


def _draw(figure: Figure, views: list[tuple[Any, list[int]]], drawing: Drawing) -> list[Any]:
    from matplotlib.collections import LineCollection, PolyCollection

    drawn: list[Any] = [figure.text(0.5, 0.995, drawing.title, ha="center", va="top")]
    colours = _colours(drawing)
    for axes, (y, x) in views:
        if drawing.picture is not None:
            drawn.append(axes.imshow(drawing.picture, aspect="auto", interpolation="none"))
        faces = PolyCollection(
            list(drawing.faces[..., [x, y]]),
            facecolors=colours["cmap"](colours["norm"](drawing.values)),
            edgecolors="face",
            linewidths=1.5 * (drawing.scale == "folds"),
            alpha=0.7 if len(views) == 1 else 0.3,
        )
        lines = LineCollection(list(drawing.lines[..., [x, y]]), colors=LINES, linewidths=0.7)
        outline = LineCollection(list(drawing.outline[..., [x, y]]), colors=PALETTE[0])
        for each in lines, outline, faces:
            each.set_clip_on(False)
            drawn.append(axes.add_collection(each, autolim=False))
        drawn += axes.plot(*drawing.dots[:, [x, y]].T, "o", color=PALETTE[0], ms=4, mew=0)
    return drawn


def curves_figure(
    groups: Mapping[str, Sequence[Mapping[str, Any]]],
    plots: Sequence[tuple[str, str]],
    labels: Mapping[str, str],
    *,
    is_logarithmic: bool = False,
) -> Figure:
    """A panel for each pair of columns, with a line for each group's rows."""
    from matplotlib.ticker import MaxNLocator

    figure, grid = panels(1, len(plots), (3.6, 3.2))
    for axes, (x, y) in zip(grid[0], plots):
        for at, (name, rows) in enumerate(groups.items()):
            points = np.array([[row[x], row[y]] for row in rows], float)
            axes.plot(
                *points.T, color=colour_of(at), marker=marker_of(at), ms=3, label=literal(name)
            )
        axes.set(xlabel=labels[x], ylabel=labels[y], ylim=(0, None))
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        if is_logarithmic:
            axes.set_xscale("log")
    grid[0, 0].legend(frameon=False)
    return figure
