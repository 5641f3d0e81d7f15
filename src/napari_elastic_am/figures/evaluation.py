"""Plots of a cross-validation. They never touch pyplot, so any thread can draw them."""

from __future__ import annotations

import io
import textwrap
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..backend.analysis.validation import percentiles
from ..backend.types import Array, Floats
from .overlay import _eight_bit

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BLUE, TRUTH, FOUND, MISSED = "#2a78b5", "#35d0ff", "#ffd500", "#c0392b"
MOST_PIXELS = 600
LONGEST_NAME = 44


@dataclass(frozen=True)
class Comparison:
    """The part of an image that holds its true and its fitted lines, which are array indices."""

    index: int
    pixels: Array
    extent: tuple[float, float, float, float]
    aspect: float
    truth: list[Floats]
    found: list[Floats]

    @classmethod
    def around(
        cls,
        index: int,
        image: Array,
        truth: list[Floats],
        found: list[Floats],
        spacing: Floats | None,
    ) -> Comparison:
        size = np.array(image.shape[:2])
        points = np.vstack([*truth, *found] or [np.zeros(2), size])
        least, most = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
        margin = 0.15 * (most - least).max() + 2
        top, left = np.clip(least - margin, 0, size - 1).astype(int)
        bottom, right = np.clip(most + margin + 1, 1, size).astype(int)
        step = max(bottom - top, right - left) // MOST_PIXELS + 1
        pixels = _eight_bit(image[top:bottom:step, left:right:step]).copy()
        rows, columns = np.multiply(pixels.shape[:2], step)
        x, y = left - step / 2, top - step / 2
        aspect = 1.0 if spacing is None else spacing[0] / spacing[1]
        return cls(index, pixels, (x, x + columns, y + rows, y), aspect, truth, found)


def histograms(scores: Mapping[str, Floats]) -> Figure:
    """One panel for each score. Infinite values have no bin, so their count is written out."""
    figure, panels = _grid(len(scores), 2, (4.0, 2.7))
    for axes, (title, values) in zip(panels, scores.items()):
        finite = values[np.isfinite(values)].round(6)  # Rounding errors are too narrow to bin.
        axes.hist(finite, int(np.clip(2 * len(finite) ** 0.5, 5, 40)), color=BLUE, rwidth=0.92)
        low, median, high = percentiles(values, [5, 50, 95])
        axes.set_title(f"median {median:.3g}; 5 to 95%: {low:.3g} to {high:.3g}", size="medium")
        if np.isfinite(median):
            axes.axvline(median, color="black", linestyle="--", linewidth=1)
        if missed := len(values) - len(finite):
            text = f"and {missed} missed altogether"
            axes.text(
                0.98, 0.95, text, color=MISSED, ha="right", va="top", transform=axes.transAxes
            )
        axes.set(xlabel=title, ylabel="Images")
        axes.locator_params(axis="x", nbins=6)
        axes.locator_params(axis="y", integer=True)
    return figure


def learning_curve(
    sizes: Sequence[float], scores: Sequence[Floats], title: str, verdict: str
) -> Figure:
    """The mean and quartiles of each size's scores."""
    figure, (axes,) = _grid(1, 1, (6.4, 4.2))
    quartiles = np.percentile(scores, [25, 75], axis=1)
    axes.fill_between(sizes, *quartiles, color=BLUE, alpha=0.2, lw=0, label="middle half of images")
    axes.plot(sizes, np.mean(scores, axis=1), "o-", color=BLUE, label="mean")
    axes.set(xscale="log", xlabel="Training images", ylabel=title)
    axes.set_xticks(sizes, [f"{size:.0f}" for size in sizes])
    axes.minorticks_off()
    axes.set_title(textwrap.fill(verdict, 70), size="medium")
    axes.legend(frameon=False)
    return figure


def comparisons(cases: Sequence[Comparison], captions: Sequence[tuple[str, str]]) -> Figure:
    """Each case under its name and result."""
    tallest = max(c.aspect * c.pixels.shape[0] / c.pixels.shape[1] for c in cases)
    figure, panels = _grid(len(cases), 3, (3.6, 3.5 * min(tallest, 1.2) + 0.7))
    for axes, case, (name, result) in zip(panels, cases, captions):
        axes.imshow(case.pixels, "gray", vmin=0, vmax=255, extent=case.extent, aspect=case.aspect)
        axes.autoscale(False)
        for lines, colour in (case.truth, TRUTH), (case.found, FOUND):
            for line in lines:
                axes.plot(*line.T[::-1], "-" if len(line) > 1 else ".", color=colour, lw=1.2, ms=4)
        name = "".join(letter if letter.isprintable() else "?" for letter in name)
        name = name if len(name) <= LONGEST_NAME else f"…{name[1 - LONGEST_NAME :]}"
        axes.set_title(f"{name}\n{result}", size="small", parse_math=False, usetex=False)
        axes.set_axis_off()
    figure.suptitle("The worst cases: annotation in blue, fit in yellow")
    return figure


def as_png(figure: Figure) -> bytes:
    stream = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # in a name from another script
        figure.savefig(stream, format="png", dpi=120)
    return stream.getvalue()


def _grid(count: int, most_columns: int, inches: tuple[float, float]) -> tuple[Figure, list[Any]]:
    from matplotlib.figure import Figure  # Slow to import, and an evaluation may never be drawn.

    columns = min(count, most_columns)
    rows = -(-count // columns)
    figure = Figure((inches[0] * columns, inches[1] * rows), layout="constrained")
    panels = [figure.add_subplot(rows, columns, number + 1) for number in range(count)]
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels
