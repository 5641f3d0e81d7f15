"""Arguments and options that several commands take."""

import math
from pathlib import Path
from typing import Annotated, Literal

import typer

from ..backend.errors import InputError


def _checked_depth(depth: float | None) -> float | None:
    if depth is not None and not 0 < depth < math.inf:
        raise InputError(f"--depth takes millimetres above 0, not {depth:g}.")
    return depth


Images = Annotated[
    Path,
    typer.Argument(
        exists=True,
        metavar="IMAGES",
        help="A PNG, JPEG, TIFF, NIfTI or DICOM file, a folder with them at any depth, "
        "or a project.",
    ),
]
PixelSize = Annotated[
    str | None,
    typer.Option(
        "--spacing",
        metavar="MM",
        help="Pixel size in millimetres, in place of the files' own: 0.5, or width by height "
        "as 0.5x0.8.",
    ),
]
Depth = Annotated[
    float | None,
    typer.Option(
        metavar="MM",
        callback=_checked_depth,
        help="For solids: millimetres from slice to slice, in place of the files' own.",
    ),
]
Plane = Annotated[
    Literal["axial", "coronal", "sagittal", "mid-sagittal"] | None,
    typer.Option(help="The plane to cut NIfTI and DICOM volumes in. A model remembers it."),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier results.")]


def parse_spacing(text: str | None) -> tuple[float, float] | None:
    """The (row, column) spacing that --spacing gives."""
    if text is None:
        return None
    try:
        sizes = [float(part) for part in text.lower().removesuffix("mm").split("x", 1)]
    except ValueError:
        sizes = [math.nan]
    if not all(0 < size < math.inf for size in sizes):
        raise InputError(f"--spacing takes millimetres above 0, as 0.5 or 0.5x0.8, not {text}.")
    return sizes[-1], sizes[0]
