"""Plots of how raters agree."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from ...backend.analysis.checks.repeatability import limits_of_agreement
from ...backend.types import Floats
from ..paper import colour_of, literal, panels

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def bland_altman(pairs: Mapping[tuple[str, str, str], Floats]) -> Figure:
    """A panel for each measure and two raters, from their (n, 2) values."""
    columns = min(len(pairs), 3)
    figure, grid = panels(-(-len(pairs) // columns), columns, (4.6, 3.4))
    for axes, ((measure, first, second), values) in zip(grid.flat, pairs.items()):
        differences = values[:, 1] - values[:, 0]
        axes.scatter(values.mean(axis=1), differences, s=14, color=colour_of(0), alpha=0.7)
        limits = limits_of_agreement(differences)
        for level, style in zip(limits, ("-", "--", "--")):
            if np.isfinite(level):
                axes.axhline(level, color="black", linestyle=style, linewidth=1)
        title = f"bias {limits.bias:.3g}, limits {limits.low:.3g} to {limits.high:.3g}"
        axes.set_title(title, size="medium")
        axes.set(xlabel=f"Mean {measure}", ylabel=f"{literal(second)} − {literal(first)}")
    for axes in grid.flat[len(pairs) :]:
        axes.remove()
    return figure


def landmark_errors(distances: Floats, unit: str) -> Figure:
    """The median and 95th percentile of each landmark's (m, p) distances between raters."""
    figure, ((axes,),) = panels(1, 1, (7.0, 3.2))
    known = np.flatnonzero(np.isfinite(distances).any(axis=0))
    median, high = np.nanpercentile(distances[:, known], [50, 95], axis=0)
    axes.bar(known + 1, median, color=colour_of(0), label="median")
    axes.plot(known + 1, high, "_", color="black", label="95th percentile")
    axes.set(xlabel="Landmark", ylabel=f"Distance between raters ({literal(unit)})")
    axes.xaxis.get_major_locator().set_params(integer=True)
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    return figure
