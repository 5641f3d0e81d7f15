"""Charts of shape statistics."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..backend.types import Array, Floats, Indices
from .paper import GREY, PALETTE, legend, literal, panels
from .scatter import Cloud

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_BARS = 20


def bars_figure(series: Mapping[str, Floats], label: str, cumulative: bool = False) -> Figure:
    """A bar for each leading component, with the series stacked."""
    figure, ((axes,),) = panels(1, 1, (5.6, 3.6))
    heights = np.array([values[:MOST_BARS] for values in series.values()])
    at, bottoms = np.arange(1, heights.shape[1] + 1), heights.cumsum(axis=0) - heights
    for name, row, bottom, colour in zip(series, heights, bottoms, PALETTE):
        axes.bar(at, row, bottom=bottom, color=colour, label=name)
    if cumulative:
        axes.plot(at, heights[0].cumsum(), ".-", color="black", lw=1, label="cumulative")
    axes.set(xlabel="Principal component", ylabel=label, xticks=at)
    if cumulative or len(series) > 1:
        axes.legend(frameon=False)
    return figure


def distributions_figure(
    scores: Floats, titles: Sequence[str], groups: Sequence[Cloud], is_base: Array
) -> Figure:
    """Each group's kernel density along each component. That of the base is dashed."""
    figure, grid = panels(len(titles), 1, (6, 2))
    for axes, values, title in zip(grid[:, 0], scores.T, titles):
        margin = 0.25 * np.ptp(values)
        at = np.linspace(values.min() - margin, values.max() + margin, 200)
        handles = axes.plot(at, _density(values[is_base], at), "--", color="black")
        for group in groups:
            handles += axes.plot(at, _density(values[group.rows], at), color=group.colour)
        axes.set(xlabel=title, ylabel="Density")
    legend(figure, handles, ["base", *(group.name for group in groups)])
    return figure


def confusion_figure(counts: Indices, names: Sequence[str]) -> Figure:
    side = float(np.clip(2.5 + 0.18 * len(names), 4, 14))
    figure, ((axes,),) = panels(1, 1, (side + 1, side))
    shares, labels = 100 * counts / counts.sum(axis=1, keepdims=True), [*map(literal, names)]
    shown = axes.imshow(shares, "Blues", vmin=0, vmax=100, interpolation="none", aspect="auto")
    size = "medium" if len(names) <= 10 else "xx-small"
    for row, column in np.argwhere(counts):
        ink = "white" if shares[row, column] > 55 else "black"
        axes.text(column, row, counts[row, column], ha="center", va="center", c=ink, size=size)
    axes.set_xticks(range(len(names)), labels, rotation=90 * (len(names) > 3), size=size)
    axes.set_yticks(range(len(names)), labels, size=size)
    axes.set(xlabel="Predicted, while held out", ylabel="True group")
    figure.colorbar(shown, label="Share of the true group (%)", shrink=0.7)
    return figure


def profile_figure(
    means: Floats,
    groups: Sequence[Cloud],
    differences: Sequence[tuple[Cloud, Floats, Floats, Array]],
    base: str,
    unit: str,
) -> Figure:
    """Mean profiles, and each group's difference, its 95% margin, and where it is found."""
    figure, ((upper,), (lower,)) = panels(2, 1, (6.4, 2.6))
    at = 100 * (np.arange(means.shape[1]) + 0.5) / means.shape[1]
    handles = [upper.plot(at, mean, color=group.colour)[0] for mean, group in zip(means, groups)]
    lower.axhline(0, color=GREY, lw=0.8)
    for group, change, margin, is_found in differences:
        lower.fill_between(at, change - margin, change + margin, fc=group.colour, alpha=0.25)
        lower.plot(at, change, color=group.colour)
        lower.plot(at[is_found], change[is_found], ".", color="black", ms=4)
    upper.set(ylabel=f"Thickness{unit}", xlim=(0, 100), ylim=(0, None))
    lower.set(ylabel=f"Difference{unit}\nfrom {literal(base)}", xlim=(0, 100))
    lower.set_xlabel("Position along the midline (%)")
    lower.set_title("Bands: pointwise 95% intervals. Dots: family-wise p ≤ 0.05", size="small")
    legend(figure, handles, [group.name for group in groups])
    return figure


def _density(values: Floats, at: Floats) -> Floats:
    width = max(values.std() * len(values) ** -0.2, at[1] - at[0])
    kernels = np.exp(-np.square((at[:, None] - values) / width) / 2)
    return np.asarray(kernels.mean(axis=1) / width / np.sqrt(2 * np.pi))
