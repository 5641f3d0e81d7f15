"""A remark that carries what a format has no field for. Other programs pass over it."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt, ValidationError

from .landmark_set import Curve, Shape, Space

PREFIX = "elastic-am 1 "
Size = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Remark(BaseModel):
    name: str | None = None
    space: Space | None = None
    spacing: list[Size | None] | None = None
    unit: str | None = None
    position: tuple[NonNegativeInt | None, NonNegativeInt | None] | None = None
    curves: list[tuple[PositiveInt, bool]] | None = None
    missing: list[NonNegativeInt] | None = None
    """The landmarks that were left out, in a format that cannot mark them."""
    is_flat: bool | None = None


def remark(shape: Shape, *fields: str) -> str:
    """Those of the `Remark`'s fields that this shape has, as one line, or else nothing."""
    values = Remark(
        name=shape.name,
        space=shape.space,
        spacing=[size if size > 0 else None for size in shape.spacing] if shape.spacing else None,
        unit=shape.unit or None,
        position=None if shape.position == (None, None) else shape.position,
        curves=[(length, closed) for length, closed in shape.curves if length] or None,
        missing=np.flatnonzero(np.isnan(shape.points).any(axis=1)).tolist() or None,
        is_flat=shape.points.shape[1] == 2 or None,
    )
    text = values.model_dump_json(include=set(fields), exclude_none=True)
    return "" if text == "{}" else PREFIX + text


def restored(shape: Shape, text: str) -> Shape:
    """The shape with what a remark says, as far as that still fits after edits elsewhere."""
    if not text.startswith(PREFIX):
        return shape
    try:
        said = Remark.model_validate_json(text.removeprefix(PREFIX))
    except ValidationError:
        return shape
    points = shape.points[:, -2:] if said.is_flat else shape.points
    if said.missing and max(missing := set(said.missing)) < len(points) + len(missing):
        whole = np.full((len(points) + len(missing), points.shape[1]), np.nan)
        whole[[index not in missing for index in range(len(whole))]] = points
        points = whole
    curves = tuple(Curve(*curve) for curve in said.curves or ())
    sizes = tuple(size or np.nan for size in said.spacing or ())
    return replace(
        shape,
        name=said.name or shape.name,
        points=points,
        space=said.space or shape.space,
        spacing=sizes if len(sizes) == points.shape[1] else shape.spacing,
        unit=said.unit or shape.unit,
        position=said.position or shape.position,
        curves=curves if 0 < sum(c.length for c in curves) <= len(points) else shape.curves,
    )
