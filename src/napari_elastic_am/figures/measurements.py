"""Plots of measurements. They never touch pyplot, so any thread can draw them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Rows = Sequence[Mapping[str, Any]]
MOST_LINES = 60


def plots(tables: Mapping[str, Rows]) -> dict[str, Figure]:
    """The plots that one specimen's tables give, by title."""
    figures = {}
    regions, sectors = tables.get("regions", ()), tables.get("sectors", ())
    unit = regions[0]["unit"] if regions else ""
    axis = next((name for name in ("frame", "slice") if regions and name in regions[0]), None)
    if axis == "frame" and "volumes" in tables:
        figure, (axes,) = _panels(1)
        scale, name = (1e-3, "ml") if unit == "mm" else (1, f"{unit}³")
        _means(axes, tables["volumes"], axis, "volume", "label", f"Volume ({name})", scale)
        figures["Volume"] = figure
    elif axis:
        figure, (axes,) = _panels(1)
        _means(axes, regions, axis, "area", "label", f"Area ({unit}²)")
        figures["Area"] = figure
    if strained := [row for row in sectors if "radial_strain" in row]:
        figures["Strain"], panels = _panels(2)
        for axes, kind in zip(panels, ("radial", "circumferential")):
            _means(axes, strained, "frame", f"{kind}_strain", "sector", f"{kind.title()} strain")
        panels[0].get_legend().remove()
    if sectors:
        figures["Wall"], (axes,) = _panels(1)
        title = f"Wall thickness ({unit})"
        if axis:
            _means(axes, sectors, axis, "thickness", "sector", title)
        else:
            axes.bar(*zip(*((str(row["sector"]), row["thickness"]) for row in sectors)))
            axes.set(xlabel="Sector", ylabel=title)
    if "profiles" in tables:
        figures["Profile"], (axes,) = _panels(1)
        lines = [*_grouped(tables["profiles"], "frame", "slice", "label").values()]
        for rows in lines[:: len(lines) // MOST_LINES + 1]:
            axes.plot(*zip(*((r["station"], r["thickness"]) for r in rows)), color="0.8", lw=0.6)
        _means(axes, tables["profiles"], "station", "thickness", "label", f"Thickness ({unit})")
    return figures


def _means(axes: Any, rows: Rows, x: str, y: str, by: str, title: str, scale: float = 1.0) -> None:
    """A line for each value of `by`, through the means of the rows that share an `x`."""
    for (key,), own in _grouped(rows, by).items():
        groups = sorted(_grouped(own, x).items())
        means = [scale * np.mean([row[y] for row in same]) for _, same in groups]
        style = {"color": "black", "lw": 2.5, "zorder": 3} if key == "all" else {}
        axes.plot([at for (at,), _ in groups], means, ".-", ms=4, label=str(key), **style)
    axes.set(xlabel=x.title(), ylabel=title)
    axes.locator_params(axis="x", integer=True)
    axes.legend(title=by.title(), frameon=False, loc="upper left", bbox_to_anchor=(1, 1))


def _grouped(rows: Iterable[Mapping[str, Any]], *names: str) -> dict[tuple[Any, ...], list[Any]]:
    groups: dict[tuple[Any, ...], list[Any]] = {}
    for row in rows:
        groups.setdefault(tuple(map(row.get, names)), []).append(row)
    return groups


def _panels(count: int) -> tuple[Figure, list[Any]]:
    from matplotlib.figure import Figure  # Slow to import.

    figure = Figure((7.5, 3.6), layout="constrained")
    panels = [figure.add_subplot(1, count, number + 1) for number in range(count)]
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels
