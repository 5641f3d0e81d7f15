"""What figures for papers share: colours, text that stays text, and saving."""

from __future__ import annotations

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..backend.errors import InputError
from ..backend.types import Array
from ..io.atomic import replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = ("svg", "pdf", "png")
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#332288")
"""Six of Okabe and Ito's colours and Tol's indigo, which colour-blind readers tell apart."""
MARKERS = "os^Dv<>P"
GREY = "#8c8c8c"
LONGEST_NAME = 32
EDITABLE_TEXT: Any = {"svg.fonttype": "none", "pdf.fonttype": 42}


def colour_of(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def marker_of(index: int) -> str:
    """With `colour_of`, a different look for each of 56 groups."""
    return MARKERS[index % len(MARKERS)]


def checked_colour(colour: str) -> str:
    from matplotlib.colors import is_color_like

    if not is_color_like(colour):
        raise InputError(f"{colour} is not a colour such as teal or #0072b2.")
    return colour


def literal(name: str) -> str:
    """A user's text, shortened, which matplotlib does not take for mathematics."""
    name = "".join(letter if letter.isprintable() else "?" for letter in name)
    name = name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…"
    return name.replace("$", r"\$")


def blank(width: float, height: float) -> Figure:
    from matplotlib.figure import Figure  # Slow to import, and a result may never be drawn.

    return Figure((width, height), layout="constrained")


def panels(rows: int, columns: int, inches: tuple[float, float]) -> tuple[Figure, Any]:
    """A figure, and its (rows, columns) axes of this size each."""
    figure = blank(inches[0] * columns, inches[1] * rows)
    grid = figure.subplots(rows, columns, squeeze=False)
    for axes in grid.flat:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, grid


def legend(figure: Figure, handles: Sequence[Any], names: Sequence[str]) -> None:
    columns = (len(names) - 1) // 24 + 1
    size = "medium" if len(names) <= 12 else "x-small"
    labels = [*map(literal, names)]
    figure.legend(handles, labels, loc="outside right upper", ncols=columns, fontsize=size).set(
        frame_on=False
    )


@contextmanager
def any_script() -> Iterator[None]:
    """Names may have letters that the font lacks. SVG keeps them all the same."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def save_figure(figure: Figure, *paths: Path) -> None:
    """Write SVG, PDF or PNG files, by their suffixes."""
    from matplotlib import rc_context

    for path in paths:
        if (kind := path.suffix.lower()[1:]) not in FORMATS:
            raise InputError(f"{path} is no name for a figure, which ends in .svg, .pdf or .png.")
        with replacing(path) as temporary, rc_context(EDITABLE_TEXT), any_script():
            figure.savefig(temporary, format=kind, dpi=300)


def frame_of(figure: Figure) -> Array:
    """The figure as RGBA pixels, for a movie."""
    stream = io.BytesIO()
    with any_script():
        figure.savefig(stream, format="rgba", dpi=figure.dpi)
    return np.frombuffer(stream.getvalue(), np.uint8).reshape(-1, int(figure.bbox.width), 4)
