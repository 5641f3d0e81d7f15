"""Specimens on one, two or three axes. The widget and the saved figure are one drawing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ..backend.analysis.statistics.spread import density, ellipsoid
from ..backend.errors import InputError
from ..backend.types import Array, Floats, Indices
from .paper import GREY, blank, legend, literal, marker_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Lines = Literal["none", "range", "deviation"]
MOST_VECTOR_POINTS = 5000
"""More particles than this are saved as a picture within an SVG or PDF."""
MOST_CELLS = 100
LANE = 0.25


@dataclass(frozen=True)
class Style:
    """What a plot shows.

    Attributes
    ----------
    ellipses
        Around 95% of a normal distribution like each group's.
    density, level, cells
        The line or surface around the share `level` of each group's kernel density, on a grid
        with `cells` along each axis.
    area
        An arrow in the direction of growing area.
    deviations
        Whether axes count standard deviations.
    lines, by_mean
        On one axis: what spans each group, and whether groups are ordered by their means.
    """

    particles: bool = True
    means: bool = True
    labels: bool = False
    ellipses: bool = True
    density: bool = False
    level: float = 0.75
    cells: int = 30
    path: bool = True
    area: bool = False
    deviations: bool = False
    lines: Lines = "deviation"
    by_mean: bool = True

    def __post_init__(self) -> None:
        if not (0 < self.level < 1 and 4 <= self.cells <= MOST_CELLS):
            raise InputError(f"A density has a level within 0 to 1, and 4 to {MOST_CELLS} cells.")


@dataclass(frozen=True, eq=False)
class Cloud:
    name: str
    rows: Indices
    colour: str
    has_ellipse: bool = True


@dataclass(frozen=True, eq=False)
class Plot:
    """(n, k) points. Those that are not `is_base` are hollow. `path` is (m, k), `arrow` (k,)."""

    points: Floats
    titles: Sequence[str]
    groups: Sequence[Cloud]
    is_base: Array
    style: Style = field(default_factory=Style)
    is_equal: bool = False
    path: Floats | None = None
    arrow: Floats | None = None

    @cached_property
    def clouds(self) -> list[Cloud]:
        """The groups that have members, after the specimens that are in none."""
        groups = [cloud for cloud in self.groups if len(cloud.rows)]
        loose = np.ones(len(self.points), bool)
        for cloud in groups:
            loose[cloud.rows] = False
        name, colour = ("no group", GREY) if groups else ("specimens", "#0072b2")
        return [Cloud(name, np.flatnonzero(loose), colour, False)] * bool(loose.any()) + groups

    @cached_property
    def lanes(self) -> Indices:
        """On one axis, each cloud's height."""
        centres = [self.points[cloud.rows, 0].mean() for cloud in self.clouds]
        return np.argsort(np.argsort(centres if self.style.by_mean else -np.arange(len(centres))))

    @cached_property
    def positions(self) -> list[Floats]:
        """Where each cloud's particles are drawn."""
        if self.points.shape[1] > 1:
            return [self.points[cloud.rows] for cloud in self.clouds]
        jitter = np.random.default_rng(0).uniform(-LANE, LANE, len(self.points))
        return [
            np.column_stack([self.points[cloud.rows], lane + jitter[cloud.rows]])
            for cloud, lane in zip(self.clouds, self.lanes)
        ]


def scatter_figure(plot: Plot) -> Figure:
    count, is_line = len(plot.clouds), plot.points.shape[1] == 1
    figure = blank(6.4 + count // 24, max(2.5, 1 + 0.22 * count) if is_line else 4.8)
    _, handles = draw_plot(figure, plot)
    if count > 1 and not is_line:
        legend(figure, handles, [cloud.name for cloud in plot.clouds])
    return figure


def draw_plot(figure: Figure, plot: Plot) -> tuple[Any, list[Any]]:
    """Give the new axes, and a legend's handle for each cloud."""
    from matplotlib.lines import Line2D

    style, (count, width) = plot.style, plot.points.shape
    axes: Any = figure.add_subplot(projection="3d" if width == 3 else None)
    size, handles = float(np.clip(45 / count**0.42, 1.2, 5)), []
    numbers = {id(cloud): number for number, cloud in enumerate(plot.groups)}
    for cloud, points, lane in zip(plot.clouds, plot.positions, plot.lanes):
        look: dict[str, Any] = {"color": cloud.colour, "ls": ""}
        look["marker"] = marker_of(numbers.get(id(cloud), 0))
        handles.append(Line2D([], [], **look))
        is_base, centre = plot.is_base[cloud.rows], points.mean(axis=0)
        look |= {"rasterized": count > MOST_VECTOR_POINTS, "visible": style.particles}
        axes.plot(*points[is_base].T, ms=size, mew=0, alpha=0.75, **look)
        if not is_base.all():
            axes.plot(*points[~is_base].T, ms=size, mew=size / 5, mfc="none", **look)
        if width == 1:
            centre[1] = lane
            _draw_line(axes, points[:, 0], lane, cloud.colour, style.lines)
        if style.density and len(points) > width + 1:
            _draw_density(axes, points[:, :width], lane, cloud.colour, style)
        if id(cloud) not in numbers:
            continue
        if style.ellipses and cloud.has_ellipse and len(points) > width > 1:
            _draw_ellipsoid(axes, points, cloud.colour)
        if style.means:
            axes.plot(*centre[:, None], **look | {"visible": True}, ms=8, mec="black", zorder=4)
        if style.labels and width > 1:
            label = axes.text(*centre, f"  {literal(cloud.name)}", size="small", zorder=5)
            label.set(clip_on=True, in_layout=False)
    _draw_vectors(axes, plot)
    axes.set(**dict(zip(("xlabel", "ylabel", "zlabel"), map(literal, plot.titles))))
    axes.locator_params(nbins=5)
    if width == 1:
        axes.set_yticks(plot.lanes, [literal(cloud.name) for cloud in plot.clouds])
        axes.set_ylim(-0.7, len(plot.clouds) - 0.3)
    if width == 3:
        axes.set_box_aspect(None, zoom=0.85)
    else:
        axes.spines[["top", "right"]].set_visible(False)
    if plot.is_equal and width > 1:
        axes.set_aspect("equal", "datalim")
    return axes, handles


def _draw_line(axes: Any, values: Floats, lane: int, colour: str, lines: Lines) -> None:
    if lines != "none" and len(values) > 1:
        around = values.mean() + np.array([-1, 1]) * values.std(ddof=1)
        ends = (values.min(), values.max()) if lines == "range" else around
        axes.plot(ends, [lane, lane], "|-", color=colour, lw=2, ms=8, zorder=3)


def _draw_ellipsoid(axes: Any, points: Floats, colour: str) -> None:
    centre, radii = ellipsoid(points)
    turns = np.linspace(0, 2 * np.pi, 65)
    circle = np.column_stack([np.cos(turns), np.sin(turns)])
    for pair in ([0, 1], [0, 2], [1, 2])[: 1 if len(radii) == 2 else 3]:
        axes.plot(*(centre + circle @ radii[pair]).T, color=colour, lw=1)


def _draw_density(axes: Any, points: Floats, lane: int, colour: str, style: Style) -> None:
    grid, values, level = density(points, style.cells, style.level)
    if len(grid) == 1:
        heights = 1.8 * LANE * values / values.max()
        axes.fill_between(grid[0], lane - heights, lane + heights, color=colour, alpha=0.2, lw=0)
    elif len(grid) == 2:
        axes.contourf(*grid, values.T, [level, 2 * values.max()], colors=[colour], alpha=0.25)
    else:
        from skimage.measure import marching_cubes

        cells, faces, *_ = marching_cubes(values, level)
        corners = [np.interp(at, range(len(axis)), axis) for at, axis in zip(cells.T, grid)]
        axes.plot_trisurf(*corners, triangles=faces, color=colour, alpha=0.25, lw=0)


def _draw_vectors(axes: Any, plot: Plot) -> None:
    def placed(points: Floats) -> Floats:
        return points.T if points.shape[1] > 1 else np.array([points[:, 0], [-0.5] * len(points)])

    if plot.style.path and plot.path is not None and len(plot.path):
        axes.plot(*placed(plot.path), ".-", color="black", lw=1, zorder=6)
        for number, point in enumerate(placed(plot.path).T, 1):
            axes.text(*point, f" {number}", va="bottom", size="small", zorder=6)
    if plot.style.area and plot.arrow is not None:
        start = plot.points.mean(axis=0)
        tail, head = placed(np.array([start, start + plot.arrow])).T
        units = (
            {"angles": "xy", "scale_units": "xy", "scale": 1, "width": 0.004}
            if len(tail) == 2
            else {}
        )
        axes.quiver(*tail, *(head - tail), color="black", zorder=6, **units)
        axes.text(*head, " area", va="bottom", size="small", zorder=6)
