"""Drawings of shapes, as images show them. A 3D shape is seen along each of its axes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..backend.geometry.splines import thin_plate_weights
from ..backend.geometry.template import Template
from ..backend.types import Array, Floats, Indices
from .paper import GREY, PALETTE, blank, colour_of, frame_of, legend, literal, panels

if TYPE_CHECKING:
    from matplotlib.figure import Figure

VIEWS = {2: {"": [0, 1]}, 3: {"x, y": [1, 2], "x, z": [0, 2], "y, z": [0, 1]}}
MOST_NUMBERS = 100
FAINT = "#c8c8c8"


def draw_shape(
    axes: Any, shape: Floats, template: Template, colour: str, filled: bool = False, lw: float = 1.4
) -> list[Any]:
    """Draw (p, 2) landmarks as lines, and as dots where they are on none. The line comes first."""
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    gap = np.full((1, 2), np.nan)
    lines = np.vstack([gap, *(np.vstack([shape[list(c)], gap]) for c in template.chains)])
    alone = np.delete(shape, template.edges.ravel(), axis=0)
    drawn = axes.plot(*lines.T[::-1], color=colour, lw=lw)
    drawn += axes.plot(*alone.T[::-1], "o", color=colour, ms=2.5 * lw, mew=0)
    for region in template.regions if filled else ():
        loops = [shape[[*loop, loop[0]], ::-1] for loop in region.loops]
        areas = [loop[:-1, 0] @ loop[1:, 1] - loop[1:, 0] @ loop[:-1, 1] for loop in loops]
        outer = np.abs(areas).argmax()
        # A hole stays empty only if it runs the other way round.
        paths = [
            Path(loop if (area > 0) == (at == outer) else loop[::-1], closed=True)
            for at, (loop, area) in enumerate(zip(loops, areas))
        ]
        patch = PathPatch(Path.make_compound_path(*paths), fc=colour, alpha=0.3, lw=0)
        drawn.append(axes.add_patch(patch))
    return drawn


def template_figure(
    shape: Floats,
    template: Template,
    secondary: Sequence[int],
    names: Sequence[str],
    colours: Sequence[str] = (PALETTE[5], PALETTE[0], GREY),
) -> Figure:
    """`colours` are those of primary points, secondary points and lines."""
    figure, views = _views(1, shape[None], 5.5)
    primary = np.delete(np.arange(len(shape)), list(secondary))
    for axes, view in views[0]:
        points = shape[:, view]
        draw_shape(axes, points, template, colours[2], filled=True)
        axes.plot(*points[list(secondary)].T[::-1], "o", color=colours[1], ms=3.5)
        axes.plot(*points[primary].T[::-1], "o", color=colours[0], ms=5)
        for at in primary[:: len(primary) // MOST_NUMBERS + 1]:
            text = literal(names[at] if names and names[at] else str(at + 1))
            axes.annotate(text, points[at, ::-1], (3, 3), textcoords="offset points", size="small")
    return figure


def effects_figure(
    shapes: Floats,
    template: Template,
    titles: Sequence[str],
    steps: Sequence[str],
    *,
    spacing: float = 1.1,
    filled: bool = True,
) -> Figure:
    """(components, steps, p, d) shapes in rows, each over the middle one of its row in grey.

    `spacing` is the distance between steps, in widths of a shape. At 0 they lie on each other.
    """
    rows = [
        (f"{literal(title)}\n{name}".strip(), row[..., view])
        for title, row in zip(titles, shapes)
        for name, view in VIEWS[shapes.shape[-1]].items()
    ]
    height, width = np.max([np.ptp(row, axis=(0, 1)) for _, row in rows], axis=0)
    has_grid = not template.chains and shapes.shape[-1] == 2 and spacing >= 1
    if not template.chains:  # Loose points need room to be seen as one shape.
        height, width = np.array([height, width]) + 0.2 * max(height, width)
    across, down = np.arange(len(steps)) * width * spacing, np.arange(len(rows)) * height * 1.15
    inches = min(7 / (across[-1] + width), 2 / height)
    figure = blank(1.5 + inches * (across[-1] + width), 0.8 + inches * (down[-1] + 1.2 * height))
    axes, middle = figure.add_subplot(), len(steps) // 2
    handles: dict[str, Any] = {}
    for top, (_, row) in zip(down, rows):
        row = row - (row.min(axis=(0, 1)) + row.max(axis=(0, 1))) / 2
        for at, (left, shape) in enumerate(zip(across, row)):
            colour = "black" if at == middle else PALETTE[0 if at < middle else 5]
            start, shape = row[middle] + (top, left), shape + np.array([top, left])
            if at != middle:
                draw_shape(axes, start, template, FAINT, lw=0.8)
            if has_grid:
                _draw_grid(axes, start, shape)
            if not template.chains:
                axes.plot(*np.array([start, shape]).transpose(2, 0, 1)[::-1], color=colour, lw=1)
            drawn = draw_shape(axes, shape, template, colour, filled)
            handles[steps[at]] = drawn[0 if template.chains else 1]
    axes.set_yticks(down, [title for title, _ in rows])
    axes.set_xticks(across if spacing >= 0.5 else [], steps if spacing >= 0.5 else [])
    if spacing < 0.5:
        legend(figure, [handles[steps[0]], handles[steps[-1]]], [steps[0], steps[-1]])
    axes.set(aspect="equal", frame_on=False)
    axes.tick_params(length=0)
    axes.invert_yaxis()
    return figure


def _draw_grid(axes: Any, start: Floats, shape: Floats) -> None:
    """A square grid over `start`, bent onto `shape` by a thin-plate spline."""
    cell, centre = np.ptp(start, axis=0).max() / 12, start.min(axis=0) + np.ptp(start, axis=0) / 2
    reach = np.ceil(np.ptp(start, axis=0) / cell / 2 + 0.2).astype(int)
    nodes = np.mgrid[-4 * reach[0] : 4 * reach[0] + 1, -4 * reach[1] : 4 * reach[1] + 1] / 4
    weights = thin_plate_weights((start - centre) / cell, nodes.reshape(2, -1).T, 1e-9)
    y, x = (weights @ shape).T.reshape(nodes.shape)
    axes.plot(x[::4].T, y[::4].T, x[:, ::4], y[:, ::4], color=FAINT, lw=0.5, zorder=0)


def overlay_figure(
    shapes: Floats, template: Template, names: Sequence[str], colours: Sequence[str], title: str
) -> Figure:
    figure, views = _views(1, shapes, 5.5)
    for axes, view in views[0]:
        drawn = [draw_shape(axes, s[:, view], template, c) for s, c in zip(shapes, colours)]
    legend(figure, [each[0 if template.chains else 1] for each in drawn], names)
    figure.suptitle(title)
    return figure


@dataclass(frozen=True, eq=False)
class StrainMap:
    """For each simplex: the change of area in percent, the effect size, and whether it is found."""

    title: str
    area: Floats
    effect: Floats
    is_found: Array


def strain_figure(vertices: Floats, simplices: Indices, maps: Sequence[StrainMap]) -> Figure:
    """Two rows for each comparison: the change in area, and the size of the whole difference."""
    figure, views = _views(2 * len(maps), vertices[None], 6)
    is_solid = vertices.shape[1] == 3
    reach = max(float(np.percentile(np.abs(each.area), 98)) for each in maps) or 1
    label = f"{'Volume' if is_solid else 'Area'} difference (%)"
    signed = {"cmap": "PuOr_r", "vmin": -reach, "vmax": reach}
    plain = {"cmap": "Blues", "vmin": 0, "vmax": max(each.effect.max() for each in maps) or 1}
    for each, areas, effects in zip(maps, views[::2], views[1::2]):
        for row, values, title, scale in (
            (areas, each.area, label, signed),
            (effects, each.effect, "Strain difference (d)", plain),
        ):
            for axes, view in row:
                y, x = vertices[:, view].T
                if is_solid:
                    centres = [own[simplices].mean(axis=1) for own in (x, y)]
                    rims = np.where(each.is_found, "black", "#dddddd")
                    ring = simplices[:, [0, 1, 2, 3, 0, 2, 1, 3]].T
                    axes.plot(x[ring], y[ring], color=FAINT, lw=0.5, zorder=0)
                    shown = axes.scatter(*centres, c=values, edgecolors=rims, **scale)
                    continue
                shown = axes.tripcolor(
                    x, y, simplices, facecolors=values, ec="#bbb", lw=0.3, **scale
                )
                if each.is_found.any():
                    axes.triplot(x, y, simplices[each.is_found], color="black", lw=0.9)
                    centres = [own[simplices[each.is_found]].mean(axis=1) for own in (x, y)]
                    axes.plot(*centres, "o", color="white", mec="black", mew=0.4, ms=3)
            figure.colorbar(shown, ax=[axes for axes, _ in row], label=title, shrink=0.85)
        middle = areas[len(areas) // 2][0]
        middle.set_title(f"{each.title}\n{middle.get_title()}".strip())
    figure.supxlabel("Black borders: family-wise p ≤ 0.05", size="small")
    return figure


def walk_frames(
    shapes: Floats, template: Template, pictures: Iterator[tuple[Array, Floats]] | None = None
) -> Iterator[Array]:
    """A movie of (m, p, d) shapes. `pictures` gives an image and its landmarks for each instead."""
    figure, views = _views(1, shapes, 5)
    for shape in shapes:
        if pictures:
            picture, shape = next(pictures)
            views[0][0][0].imshow(np.nan_to_num(picture, nan=1), "gray", vmin=0, vmax=1)
            views[0][0][0].set(xlim=(0, picture.shape[1]), ylim=(picture.shape[0], 0))
        for axes, view in views[0]:
            draw_shape(axes, shape[:, view], template, colour_of(0), filled=not pictures)
        yield frame_of(figure)
        figure.set_layout_engine("none")
        for axes, _ in views[0]:
            for artist in [*axes.lines, *axes.patches, *axes.images]:
                artist.remove()


def _views(rows: int, shapes: Floats, inches: float) -> tuple[Figure, list[list[tuple[Any, Any]]]]:
    """For each row, axes that hold all these shapes, with the two coordinates that they show."""
    views = VIEWS[shapes.shape[-1]]
    margin = 0.06 * np.ptp(shapes, axis=(0, 1)).max()
    low, high = shapes.min(axis=(0, 1)) - margin, shapes.max(axis=(0, 1)) + margin
    aspect = max((high - low)[y] / (high - low)[x] for y, x in views.values())
    width = inches if len(views) == 1 else 3
    figure, grid = panels(rows, len(views), (width, 0.6 + 0.8 * width * np.clip(aspect, 0.35, 1)))
    for row in grid:
        for axes, (name, (y, x)) in zip(row, views.items()):
            axes.set(xlim=(low[x], high[x]), ylim=(high[y], low[y]), aspect="equal", title=name)
            axes.set_axis_off()
    return figure, [list(zip(row, views.values())) for row in grid]
